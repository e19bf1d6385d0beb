// Ids, texts and lists that are too long for their place. Each is shortened, and opens on a tap.
import { closer, opener } from "./bars.js";
import { h } from "./dom.js";
import { clipped, count, exampleName, number } from "./format.js";

const LONGEST_NAME = 20;
const LONGEST_TEXT = 240;

function opening(whole, lead, label, name) {
  function open() {
    shown.replaceChildren(h("span", { class: "whole" }, whole));
    shown.focus({ preventScroll: true });
  }
  const button = h("button", { class: "plain", "aria-label": name, onclick: open }, label);
  const shown = h("span", { tabindex: -1 }, lead, button);
  return shown;
}

export const longText = (text, most = LONGEST_TEXT) =>
  text.length > most ? opening(text, `${clipped(text, most)} `, "Show all") : text;

/** Under a list of `size` entries that has no sum, and so no row of others to open its `fold`. */
export function foldLine(fold, size, noun) {
  const more = size > fold.most && [`These are ${number(fold.most)} of ${count(size, noun)}.`, opener(fold, `Show more ${noun}s`)];
  return (more || fold.close) && h("p", { class: "actions hint" }, more, closer(fold));
}

/** Runs of letters and digits, and each sign between them, so that no number is cut in two. */
const wordsOf = (name) => name.match(/[\p{L}\p{N}]+|[^]/gu);

/** How many words all the lists start with. Each keeps at least one. */
function sharedStart(lists) {
  let size = 0;
  while (lists.every((list) => size + 1 < list.length && list[size] === lists[0][size])) size++;
  return size;
}

function withoutMiddle(name) {
  const [letters, half] = [[...name], LONGEST_NAME / 2];
  return letters.length > LONGEST_NAME ? [...letters.slice(0, half - 1), "…", ...letters.slice(-half)].join("") : name;
}

/** What tells each name from the others: it loses the start and the end that all share. */
function ownParts(names) {
  if (names.length < 2) return names;
  const lists = names.map(wordsOf);
  const start = sharedStart(lists);
  const end = sharedStart(lists.map((list) => list.slice(start).reverse()));
  return lists.map((list) => (start ? "…" : "") + list.slice(start, list.length - end).join("") + (end ? "…" : ""));
}

/** A map from each long name to a short one. Names that would then look alike are not in it. */
export function shortNames(names) {
  const long = [...new Set(names)].filter((name) => name.length > LONGEST_NAME);
  const shorts = ownParts(long).map(withoutMiddle);
  const uses = new Map();
  for (const short of shorts) uses.set(short, (uses.get(short) ?? 0) + 1);
  return new Map(long.map((name, at) => [name, shorts[at]]).filter(([, short]) => uses.get(short) === 1));
}

/** Returns a function that names any one of these examples. */
export function namesAmong(examples) {
  const names = new Map(examples.map((example, at) => [example, exampleName(example, at)]));
  const shorts = shortNames(names.values());
  return (example) => {
    const name = names.get(example);
    if (shorts.has(name)) return opening(name, null, shorts.get(name), `${shorts.get(name)}: show the whole id`);
    return name.length > LONGEST_NAME ? h("span", { class: "whole" }, name) : name;
  };
}
