// A string, letter by letter, under a ruler of positions.
import { h } from "../display/dom.js";

const RULED_EVERY = 10;

export const noun = "letter";
export const most = 3000;

export const read = (text) => ({ labels: [...text] });

export const patternText = (pattern) => pattern;

/** Without `shade`, only the letters that carry a position get an element. */
export function draw({ labels }, shade, first = 0) {
  const letter = (label, place) => {
    const at = first + place;
    const position = place % RULED_EVERY === 0 && at + 1;
    return shade || position ? h("span", { ...shade?.attributes(at), "data-position": position }, label) : label;
  };
  return h("p", { class: "letters" }, labels.map(letter));
}
