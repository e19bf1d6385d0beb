// A drawing whose parts are read one at a time: by a tap, the pointer, the arrow keys or two buttons.
import { h } from "./dom.js";

const STEPS = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

const labelOf = (_, part) => part.getAttribute("aria-label");

/** Each part of the `drawing` has `data-part`. `describe` puts its number in words, unless it has a label of its own. */
export function inspector(drawing, noun, describe = labelOf) {
  let picked = null;

  function pick(part) {
    if (!part || part === picked) return;
    picked?.classList.remove("picked");
    part.classList.add("picked");
    picked = part;
    reading.textContent = describe(Number(part.dataset.part), part);
  }

  function step(by) {
    const parts = [...frame.querySelectorAll("[data-part]")];
    pick(parts[Math.max(0, Math.min(parts.indexOf(picked) + by, parts.length - 1))]);
    picked?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  function onkeydown(event) {
    if (!Object.hasOwn(STEPS, event.key) || event.altKey || event.metaKey) return;
    event.preventDefault();
    step(STEPS[event.key]);
  }

  const point = (event) => pick(event.target.closest("[data-part]"));
  // Only a pointer that moves picks, or scrolling under a resting one would undo each key press.
  const onpointermove = (event) => event.pointerType === "mouse" && point(event);
  const label = `The ${noun}s. The left and right arrow keys go through them.`;
  const frame = h("div", { class: "scroller", tabindex: 0, role: "group", "aria-label": label, onclick: point, onpointermove }, drawing);
  const reading = h("output", {}, h("span", { class: "soft" }, `Tap or point at a ${noun}, or use the arrows.`));
  const button = (name, sign, by) => h("button", { "aria-label": `${name} ${noun}`, onclick: () => step(by) }, sign);
  const controls = h("div", { class: "reading" }, button("Previous", "←", -1), button("Next", "→", 1), reading);
  return h("div", { class: "inspector", onkeydown }, frame, controls);
}
