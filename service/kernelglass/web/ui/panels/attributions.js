// Which features mattered, as bars.
import { bars, directions } from "../display/bars.js";
import { h, hint } from "../display/dom.js";
import { count, sum } from "../display/format.js";
import { sidesOf } from "../display/marks.js";
import { addingUp } from "../display/rounding.js";
import { absence } from "./answer.js";

const MOST_LISTED = 10;
const MOST_ABSENT = 5;
const SOURCES = {
  training: "training example",
  support_vectors: "support vector",
  request: "given example",
  stored: "reference example",
};

/** [name, value] pairs, largest first. */
export const ranked = (attributions) =>
  Object.entries(attributions?.values ?? {}).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));

const POINTS = { zero: "the starting point", average: "a made-up average case" };

const origin = ({ source, rows }) => POINTS[source] ?? `the average of ${count(rows, SOURCES[source])}`;

function meaning({ baseline, exact, space }, sides) {
  return hint(
    baseline
      ? `How far each value moves the result from ${origin(baseline)}.`
      : `How much nearer each value puts this case to the ${sides[1].text} examples than to the ${sides[0].text} ones.`,
    baseline && !exact && " These shares are approximate.",
    space === "model" && " Some names are words, or columns that the model derives.",
    " This describes the model, not causes in the world.",
  );
}

export const attributionsOf = ({ answer }, decision) => answer.explanation.attributions ?? decision?.attributions;

export function attributionSides({ card, answer: { explanation } }, decision) {
  const { attributions, prediction } = explanation;
  return sidesOf(card, attributions || !decision ? { negative: attributions?.rival, positive: prediction } : decision);
}

/** The largest by name, and all others summed. */
function leading(entries, most, name, noun, kind) {
  const rows = entries.slice(0, most).map(([key, value]) => ({ name: name(key), value, kind }));
  const others = entries.slice(most).map(([, value]) => value);
  // No bar: the sum of hundreds would flatten the leading ones.
  return others.length ? [...rows, { name: count(others.length, noun), value: sum(others), kind: "figure" }] : rows;
}

export function attributionsPanel(view, decision) {
  const { form } = view;
  const attributions = attributionsOf(view, decision);
  const heading = h("h2", {}, "Which features mattered");
  if (!attributions) return [heading, absence(view, "attributions")];
  const sides = attributionSides(view, decision);
  const link = (name) =>
    form.has(name) ? h("button", { class: "plain", onclick: () => form.reveal(name) }, name) : name;
  const [all, absent] = [ranked(attributions), new Set(attributions.absent)];
  const present = leading(all.filter(([name]) => !absent.has(name)), MOST_LISTED, link, "other");
  const without = (name) => `without “${name}”`;
  const lacking = leading(all.filter(([name]) => absent.has(name)), MOST_ABSENT, without, "other absent word", "absent");
  const start = attributions.baseline ? [{ name: "Measured from", value: attributions.baseline.value, kind: "figure" }] : [];
  const parts = [...present, ...lacking, ...start];
  const { amounts, result } = addingUp(parts.map(({ value }) => value));
  const rows = parts.map(({ name, value, kind }, at) => {
    const to = kind === "figure" ? 0 : value;
    return { name, from: 0, to, amount: amounts[at], place: sides[Number(value > 0)].place, kind };
  });
  if (lacking.length) rows.splice(present.length, 0, { heading: "Not in this text: these count by being absent" });
  rows.push({ name: start.length ? "Result" : "Together", from: 0, to: 0, amount: result, place: -1, kind: "total figure" });
  return [heading, meaning(attributions, sides), directions(sides), bars(rows, { arrows: true })];
}
