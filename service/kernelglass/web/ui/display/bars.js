// Horizontal bars on a shared scale. Each has its name and number in text, so colour is never the only cue.
import { h } from "./dom.js";
import { folded } from "./folds.js";
import { count, sum } from "./format.js";
import { colourOf, mark, placeOf, tag } from "./marks.js";
import { percents, shareDecimals } from "./rounding.js";

const foldButton = (onclick, isOpen, ...name) =>
  h("button", { class: "plain fold", "aria-expanded": String(isOpen), onclick }, name);

export const opener = (fold, name) => foldButton(fold.open, false, name);

export const closer = (fold) => fold.close && foldButton(fold.close, true, "Show fewer");

/**
 * A row is {name, from, to, amount, place, kind} or {heading}. With `arrows`, a bar points the way it pushes.
 * Rows of the kind "rest" open the `fold`.
 */
export function bars(rows, { span, arrows = false, zero = arrows, fold } = {}) {
  const ends = span ?? rows.flatMap(({ from = 0, to = 0 }) => [from, to]);
  const low = Math.min(...ends);
  const width = Math.max(...ends) - low || 1;
  const share = (length) => `${(100 * length) / width}%`;
  const row = ({ name, from, to, amount, place, kind = "" }) =>
    h(
      "li",
      { class: `bar-row ${kind}` },
      h("span", {}, fold && kind.includes("rest") ? opener(fold, name) : name),
      h(
        "span",
        { class: "track", "aria-hidden": "true" },
        zero && h("span", { class: "zero", "--from": share(-low) }),
        h("span", {
          class: `bar ${arrows && kind !== "total" ? (to < from ? "leftward" : "rightward") : ""}`,
          "--from": share(Math.min(from, to) - low),
          "--size": share(Math.abs(to - from)),
          "--colour": colourOf(place),
        }),
      ),
      h("span", { class: "amount" }, amount),
    );
  const line = (each) => (each.heading ? h("li", { class: "bar-heading" }, each.heading) : row(each));
  return h("ul", { class: "bars" }, rows.map(line), fold?.close && h("li", { class: "bar-end" }, closer(fold)));
}

export const directions = ([left, right]) =>
  h(
    "p",
    { class: "spread sides" },
    h("span", {}, "← ", mark(left.place), left.text),
    h("span", {}, mark(right.place), right.text, " →"),
  );

/** Rows of {name, share, place, kind} that make a whole. */
export function percentBars(rows, options = { span: [0, 1] }) {
  const amounts = percents(rows.map(({ share }) => share), options.decimals);
  return bars(rows.map((row, at) => ({ ...row, from: 0, to: row.share, amount: amounts[at] })), options);
}

/** The classes' shares, largest first. The smallest are summed. */
export function shareBars(card, shares, most, labels = card.classes) {
  const ranked = labels.map((label, at) => ({ label, share: shares[at] })).sort((a, b) => b.share - a.share);
  const row = ({ label, share }) => ({ name: tag(card, label), share, place: placeOf(card, label) });
  const decimals = shareDecimals({ ...card, classes: labels }, shares);
  return folded(card, "classes", most, (fold) => {
    const listed = ranked.length > fold.most ? ranked.slice(0, fold.most - 1) : ranked;
    const others = ranked.slice(listed.length).map(({ share }) => share);
    const rest = { name: count(others.length, "other"), share: sum(others), place: -1, kind: "rest" };
    return percentBars([...listed.map(row), ...(others.length ? [rest] : [])], { span: [0, 1], fold, decimals });
  });
}
