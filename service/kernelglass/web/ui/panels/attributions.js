// Which features mattered, as bars.
import { bars, directions } from "../display/bars.js";
import { h, hint } from "../display/dom.js";
import { count, number, signed, sum } from "../display/format.js";
import { sidesOf } from "../display/marks.js";
import { absence } from "./answer.js";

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

const origin = ({ source, rows }) =>
  source === "zero" ? "the starting point" : `the average of ${count(rows, SOURCES[source])}`;

function meaning({ baseline, exact, space }, sides) {
  return hint(
    baseline
      ? `How far each value moves the result from ${number(baseline.value)}, ${origin(baseline)}.`
      : `How much nearer each value puts this case to the ${sides[1].text} examples than to the ${sides[0].text} ones.`,
    baseline && !exact && " These shares are approximate.",
    space === "model" && " Some names are words, or columns that the model derives.",
    " This describes the model, not causes in the world.",
  );
}

export function attributionsPanel(view, decision) {
  const { card, form, answer } = view;
  const { attributions } = decision ?? answer.explanation;
  const heading = h("h2", {}, "Which features mattered");
  if (!attributions) return [heading, absence(view, "attributions")];
  const sides = sidesOf(card, decision ?? { negative: attributions.rival, positive: answer.explanation.prediction });
  const row = (name, value, kind) => ({
    name,
    from: 0,
    to: value,
    amount: signed(value),
    place: sides[Number(value > 0)].place,
    kind,
  });
  const link = (name) =>
    form.has(name) ? h("button", { class: "plain", onclick: () => form.reveal(name) }, name) : name;
  const all = ranked(attributions);
  const rows = all.slice(0, MOST_LISTED).map(([name, value]) => row(link(name), value));
  const others = all.slice(MOST_LISTED);
  // No bar: the sum of hundreds would flatten the leading ones.
  const remainder = `The ${count(others.length, "other")} add ${signed(sum(others.map(([, value]) => value)))} together.`;
  return [
    heading,
    meaning(attributions, sides),
    directions(sides),
    bars(rows, { arrows: true }),
    others.length > 0 && hint(remainder),
  ];
}
