// Keeps the keyboard's place when the control that has it is redrawn. No control needs a mark for that.

const CONTROLS = "a[href], button, input, select, textarea, summary, [tabindex]";

/** Ways to know a control again, the surest first. */
const LIKENESSES = [
  (control) => control.id,
  (control) => control.getAttribute("aria-label"),
  (control) => control.textContent,
];

/** For an element that is empty or inert for now: the place to return to, unless the focus has left `standIn`. */
const waiting = new WeakMap();

const controlsIn = (element, tag) => [...element.querySelectorAll(CONTROLS)].filter(({ tagName }) => tagName === tag);

/** Where in `element` the focus is, if it is there. */
export function placeIn(element) {
  const control = document.activeElement;
  const left = waiting.get(element);
  waiting.delete(element);
  if (left?.standIn === control) return left.place;
  if (control === element || !element.contains(control)) return null;
  return { control, peers: controlsIn(element, control.tagName), partId: control.parentElement.closest("[id]")?.id };
}

function successorOf({ control, peers }, element) {
  if (element.contains(control)) return control;
  const candidates = controlsIn(element, control.tagName);
  for (const likeness of LIKENESSES) {
    const isAlike = (other) => likeness(control) && likeness(other) === likeness(control);
    const alike = candidates.filter(isAlike);
    if (alike.length) return alike[peers.filter(isAlike).indexOf(control)] ?? alike.at(-1);
  }
  // Among as many controls as before, it has only changed its words.
  return candidates.length === peers.length ? candidates[peers.indexOf(control)] : null;
}

function takesFocus(element) {
  if (!element.matches(CONTROLS)) element.tabIndex = -1;
  element.focus({ preventScroll: true });
  return document.activeElement === element;
}

function unfold(successor, control) {
  const foldAround = (inner) => inner.parentElement?.closest("details");
  let [fold, before] = [foldAround(successor), foldAround(control)];
  for (; fold && before; [fold, before] = [foldAround(fold), foldAround(before)]) fold.open = before.open;
}

/** Focuses the control that stands for the one at `place` or, if none does, the nearest part of the page around it. */
export function returnTo(place, element) {
  const successor = successorOf(place, element);
  if (successor) unfold(successor, place.control);
  if (successor && !element.inert && takesFocus(successor)) return;
  const part = document.getElementById(place.partId);
  let around = element.contains(part) ? part : element;
  while (around && !takesFocus(around)) around = around.parentElement;
  if (element.hidden || element.inert) waiting.set(element, { place, standIn: document.activeElement });
}
