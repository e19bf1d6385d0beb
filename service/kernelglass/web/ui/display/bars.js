// Horizontal bars on a shared scale. Each has its name and number in text, so colour is never the only cue.
import { h } from "./dom.js";
import { sum } from "./format.js";
import { colourOf, mark, placeOf, tag } from "./marks.js";
import { percents } from "./rounding.js";

/** A row is {name, from, to, amount, place, kind} or {heading}. With `arrows`, a bar points the way it pushes. */
export function bars(rows, { span, arrows = false, zero = arrows } = {}) {
  const ends = span ?? rows.flatMap(({ from = 0, to = 0 }) => [from, to]);
  const low = Math.min(...ends);
  const width = Math.max(...ends) - low || 1;
  const share = (length) => `${(100 * length) / width}%`;
  const row = ({ name, from, to, amount, place, kind = "" }) =>
    h(
      "li",
      { class: `bar-row ${kind}` },
      h("span", {}, name),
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
  return h("ul", { class: "bars" }, rows.map(line));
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
  const amounts = percents(rows.map(({ share }) => share));
  return bars(rows.map((row, at) => ({ ...row, from: 0, to: row.share, amount: amounts[at] })), options);
}

/** The classes' shares, largest first. The smallest are summed. */
export function shareBars(card, shares, most) {
  const ranked = card.classes.map((label, at) => ({ label, share: shares[at] })).sort((a, b) => b.share - a.share);
  const listed = ranked.length > most ? ranked.slice(0, most - 1) : ranked;
  const row = (name, share, place) => ({ name, share, place });
  const rows = listed.map(({ label, share }) => row(tag(card, label), share, placeOf(card, label)));
  const others = ranked.slice(listed.length);
  if (others.length) rows.push(row(`${others.length} others`, sum(others.map(({ share }) => share)), -1));
  return percentBars(rows);
}
