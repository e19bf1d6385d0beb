// A search: the stored rows that are nearest, and what their distances are made of.
import { bars } from "../display/bars.js";
import { h, hint, menu, rowNumbersHint } from "../display/dom.js";
import { folded } from "../display/folds.js";
import { count, exampleName, number, sum } from "../display/format.js";
import { likenessFacts } from "../display/likeness.js";
import { addingUp } from "../display/rounding.js";
import { namesAmong, shortNames } from "../display/whole.js";
import { moreLikeThis } from "../form/whole_case.js";
import { hashingFacts, hashingHint } from "./hashing.js";
import { unmeasured } from "./unmeasured.js";

const SIZES = [1, 3, 5, 10, 25];
const MOST_ROWS = 25;
const MOST_PARTS = 8;

export const name = "Nearest neighbours";

export const findsRows = true;

export const facts = ({ metric, kernel, k, index }) => ({
  ...likenessFacts({ kernel, metric }),
  Neighbours: k,
  ...hashingFacts(index),
});

export function examples({ answer }) {
  const all = answer.explanation.neighbors;
  return {
    all,
    listed: all,
    measures: all[0].distance === null ? {} : { Distance: ({ distance }) => number(distance) },
  };
}

const bar = (name, value, place = 0, kind = "") => ({ name, from: 0, to: value, amount: number(value), place, kind });

function split(card, row) {
  const parts = Object.entries(row.distance_by_feature ?? {}).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  if (!parts.length || !row.distance) return hint(row.distance ? "This distance cannot be split." : "Its distance is 0.");
  const part = ([name, value]) =>
    row.absent?.includes(name) ? bar(`${name} (not in this text)`, value, 1, "absent") : bar(name, value, 1);
  const power = (card.metric.p ?? 1) === 1 ? "" : ` to the power of ${card.metric.p}`;
  return folded(card, "gaps", MOST_PARTS, (fold) => {
    const rows = parts.slice(0, fold.most).map(part);
    const others = parts.slice(fold.most).map(([, value]) => value);
    if (others.length) rows.push(bar(count(others.length, "other"), sum(others), -1, "rest"));
    const sizes = rows.map(({ to }) => to);
    const { amounts, result } = addingUp(sizes, sum(sizes), { plus: "" });
    const printed = rows.map((each, at) => ({ ...each, amount: amounts[at] }));
    return h("div", {}, hint(`The parts add up to ${result}, its distance${power}.`), bars(printed, { fold }));
  });
}

/** It starts with the nearest that differs at all, and stays with the reader's choice as long as that row is found. */
function gaps({ card, compared, actions }, listed) {
  if (!listed.some((row) => row.distance_by_feature)) return null;
  const names = listed.map(exampleName);
  const shorts = shortNames(names);
  const chosen = names.indexOf(compared);
  const place = chosen >= 0 ? chosen : Math.max(listed.findIndex(({ distance }) => distance > 0), 0);
  const choose = (at) => actions.show({ compared: names[at] });
  const chooser = menu("Row to compare", names.map((name) => shorts.get(name) ?? name), place, choose);
  return h(
    "div",
    { class: "part", id: "gaps" },
    h("div", { class: "spread" }, h("h3", {}, "Where a row differs from this case"), chooser),
    split(card, listed[place]),
  );
}

export function working(view) {
  const { card, answer, actions } = view;
  const { neighbors, tie } = answer.explanation;
  const sizes = [...new Set([...SIZES, card.k, neighbors.length])].filter((k) => k <= card.counts.training_rows).sort((a, b) => a - b);
  const chooser = menu("How many", sizes.map(String), sizes.indexOf(neighbors.length), (at) =>
    actions.askWith({ k: sizes[at] }),
  );
  const measured = neighbors[0].distance !== null;
  const listed = neighbors.slice(0, MOST_ROWS);
  const nameOf = namesAmong(neighbors);
  const result = (row) => h("span", { class: "spread" }, h("span", {}, nameOf(row)), moreLikeThis(view, row));
  const rows = listed.map((row) => bar(result(row), row.distance));
  return [
    h("div", { class: "spread" }, h("h2", {}, "The nearest rows"), chooser),
    measured && hint("Each bar is a distance. The shorter it is, the more that row is like this case."),
    h("div", { class: "part", id: "found" }, measured ? bars(rows) : unmeasured(card, neighbors)),
    rowNumbersHint(neighbors),
    hashingHint(answer.explanation),
    tie.distance && hint("Another row was just as near as the last one. The earlier row was taken."),
    gaps(view, listed),
  ];
}
