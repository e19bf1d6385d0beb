// A string, letter by letter.
import { h } from "../display/dom.js";

export const noun = "letter";
export const most = 3000;

export const read = (text) => ({ labels: [...text] });

export function draw({ labels }, shade, first = 0) {
  const letter = (label, at) => {
    const { colour, kind, words } = shade(first + at);
    const title = `Letter ${first + at + 1}: ${words}`;
    return colour ? h("span", { class: kind, "--shade": colour, title }, label) : label;
  };
  return h("p", { class: "letters" }, labels.map(letter));
}
