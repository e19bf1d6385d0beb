// A search: the stored rows that are nearest, and what their distances are made of.
import { bars } from "../display/bars.js";
import { h, hint, menu, rowNumbersHint } from "../display/dom.js";
import { clipped, count, exampleName, number, sum, withParameters } from "../display/format.js";
import { addingUp } from "../display/rounding.js";
import { hashingFacts, hashingHint } from "./hashing.js";
import { unmeasured } from "./unmeasured.js";

const SIZES = [1, 3, 5, 10, 25];
const MOST_ROWS = 25;
const MOST_PARTS = 8;

export const name = "Nearest neighbours";

export const findsRows = true;

export const facts = ({ metric, kernel, k, index }) => ({
  Distance: withParameters(kernel ?? metric),
  Neighbours: k,
  ...hashingFacts(index),
});

export const gist = (card) => `The most similar of ${count(card.counts.training_rows, "stored row")}.`;

export function examples({ answer }) {
  const all = answer.explanation.neighbors;
  return {
    all,
    listed: all.slice(0, MOST_ROWS),
    measures: all[0].distance === null ? {} : { Distance: ({ distance }) => number(distance) },
    footnote: all.length > MOST_ROWS && `The nearest ${MOST_ROWS} of ${all.length}.`,
  };
}

const bar = (name, value, place = 0, kind = "") => ({ name, from: 0, to: value, amount: number(value), place, kind });

function gaps({ metric }, nearest) {
  const parts = Object.entries(nearest.distance_by_feature ?? {}).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  if (!parts.length || !nearest.distance) return null;
  const part = ([name, value]) =>
    nearest.absent?.includes(name) ? bar(`${name} (not in this text)`, value, 1, "absent") : bar(name, value, 1);
  const rows = parts.slice(0, MOST_PARTS).map(part);
  const others = parts.slice(MOST_PARTS).map(([, value]) => value);
  if (others.length) rows.push(bar(count(others.length, "other"), sum(others), -1, "rest"));
  const sizes = rows.map(({ to }) => to);
  const { amounts, result } = addingUp(sizes, sum(sizes), { plus: "" });
  return h(
    "div",
    { class: "part", id: "gaps" },
    h("h3", {}, "Where the nearest differs from this case"),
    hint(`The parts add up to ${result}, its distance${(metric.p ?? 1) === 1 ? "" : ` to the power of ${metric.p}`}.`),
    bars(rows.map((row, at) => ({ ...row, amount: amounts[at] }))),
  );
}

export function working({ card, answer, actions }) {
  const { neighbors, tie } = answer.explanation;
  const sizes = [...new Set([...SIZES, card.k, neighbors.length])].filter((k) => k <= card.counts.training_rows).sort((a, b) => a - b);
  const chooser = menu("How many", sizes.map(String), sizes.indexOf(neighbors.length), (at) =>
    actions.askWith({ k: sizes[at] }),
  );
  const measured = neighbors[0].distance !== null;
  const rows = neighbors.slice(0, MOST_ROWS).map((row, at) => bar(clipped(exampleName(row, at), 60), row.distance));
  return [
    h("div", { class: "spread" }, h("h2", {}, "The nearest rows"), chooser),
    measured && hint("Each bar is a distance. The shorter it is, the more that row is like this case."),
    h("div", { class: "part", id: "found" }, measured ? bars(rows) : unmeasured(card, neighbors)),
    rowNumbersHint(neighbors),
    hashingHint(answer.explanation),
    tie.distance && hint("Another row was just as near as the last one. The earlier row was taken."),
    gaps(card, neighbors[0]),
  ];
}
