// Which features mattered, as bars.
import { bars, directions } from "../display/bars.js";
import { h, hint } from "../display/dom.js";
import { folded } from "../display/folds.js";
import { count, sum } from "../display/format.js";
import { sidesOf } from "../display/marks.js";
import { addingUp } from "../display/rounding.js";
import { absence } from "./answer.js";
import { noteOn } from "./notes.js";

const MOST_LISTED = 10;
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

/** As attributions name it. */
function keyOf({ features }, { feature, word, column }) {
  if (word == null) return column ?? feature;
  return features.length > 1 ? `${feature}: ${word}` : word;
}

/** Those of one part of the working, with the classes that they lie between. */
function ofWorking({ attributions, prediction }, decision) {
  if (decision && !attributions) return decision;
  return { attributions, negative: attributions?.rival, positive: prediction };
}

/**
 * The summary names the leading `reasons`, so these are shown until the reader chooses another part of the working.
 * They may set two sums against each other, join several folds, or be turned round by a link or a calibration.
 */
function shown({ card, answer, decision: chosen }, decision) {
  const { prediction, reasons, reasons_basis: basis } = answer.explanation;
  const own = ofWorking(answer.explanation, decision);
  if (chosen > 0 || !reasons || !own.attributions || card.task === "novelty") return own;
  const effects = new Map();
  for (const reason of reasons) effects.set(keyOf(card, reason), (effects.get(keyOf(card, reason)) ?? 0) + reason.effect);
  const sign = card.task === "regression" || own.positive === prediction ? 1 : -1;
  if ([...effects].every(([key, effect]) => effect === sign * own.attributions.values[key])) return own;
  const { space, baseline } = own.attributions;
  const attributions = {
    space,
    baseline: baseline && { ...baseline, value: null },
    exact: basis.exact,
    values: Object.fromEntries(effects),
    absent: reasons.filter(({ absent }) => absent).map((reason) => keyOf(card, reason)),
  };
  return { attributions, negative: basis.rival, positive: prediction };
}

export const attributionsOf = (view, decision) => shown(view, decision).attributions;

export const attributionSides = (view, decision) => sidesOf(view.card, shown(view, decision));

/** The largest by name, and all others summed. */
function leading(entries, most, name, noun, kind) {
  const rows = entries.slice(0, most).map(([key, value]) => ({ name: name(key), value, kind }));
  const others = entries.slice(most).map(([, value]) => value);
  // No bar: the sum of hundreds would flatten the leading ones.
  return others.length ? [...rows, { name: count(others.length, noun), value: sum(others), kind: "rest figure" }] : rows;
}

function attributionBars({ form }, attributions, sides, fold) {
  const link = (name) =>
    form.has(name) ? h("button", { class: "plain", onclick: () => form.reveal(name) }, name) : name;
  const [all, absent] = [ranked(attributions), new Set(attributions.absent)];
  const present = leading(all.filter(([name]) => !absent.has(name)), fold.most, link, "other");
  const without = (name) => `without “${name}”`;
  const lacking = leading(all.filter(([name]) => absent.has(name)), fold.most / 2, without, "other absent word", "absent");
  const from = attributions.baseline?.value;
  const start = from == null ? [] : [{ name: "Measured from", value: from, kind: "figure" }];
  const parts = [...present, ...lacking, ...start];
  const { amounts, result } = addingUp(parts.map(({ value }) => value));
  const rows = parts.map(({ name, value, kind }, at) => {
    const to = kind?.includes("figure") ? 0 : value;
    return { name, from: 0, to, amount: amounts[at], place: sides[Number(value > 0)].place, kind };
  });
  if (lacking.length) rows.splice(present.length, 0, { heading: "Not in this text: these count by being absent" });
  rows.push({ name: start.length ? "Result" : "Together", from: 0, to: 0, amount: result, place: -1, kind: "total figure" });
  return bars(rows, { arrows: true, fold });
}

export function attributionsPanel(view, decision) {
  const attributions = attributionsOf(view, decision);
  const heading = h("h2", {}, "Which features mattered");
  if (!attributions) return [heading, absence(view, "attributions")];
  const sides = attributionSides(view, decision);
  const list = folded(view.card, "attributions", MOST_LISTED, (fold) => attributionBars(view, attributions, sides, fold));
  return [heading, meaning(attributions, sides), directions(sides), list, noteOn(view, "zero_baseline")];
}
