// Builds elements. Strings only ever become text nodes, so a model's words cannot turn into markup.
import { placeIn, returnTo } from "./focus.js";

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child !== false && child != null);

function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

export const h = (tag, attributes = {}, ...children) => dress(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const hint = (...children) => h("p", { class: "hint" }, children);

/** For wherever examples go by their row numbers. */
export const rowNumbersHint = (examples) =>
  examples.some(({ id, training_row: row }) => id == null && row != null) &&
  hint("Rows count from 0: Row 0 is the first row of the training data.");

/** Replaces the content, and hides an element left empty. The keyboard keeps its place. */
export function fill(element, ...children) {
  const place = placeIn(element);
  element.replaceChildren(...present(children));
  element.hidden = !element.hasChildNodes();
  if (place) returnTo(place, element);
}

/** Shuts the reader out of an element, or lets them back in where they were. */
export function setInert(element, isInert) {
  const place = placeIn(element);
  element.inert = isInert;
  if (place) returnTo(place, element);
}

/** A menu of texts, which reports the position chosen. */
export function menu(name, texts, chosen, choose) {
  const options = texts.map((text, at) => h("option", { selected: at === chosen }, text));
  const onchange = (event) => choose(event.target.selectedIndex);
  return h("select", { "aria-label": name, onchange }, options);
}
