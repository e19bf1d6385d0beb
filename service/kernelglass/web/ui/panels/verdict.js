// The last step, where a threshold or a calibration takes it: from value to probability to label.
import { h } from "../display/dom.js";
import { labelText, number, signed } from "../display/format.js";

const limit = ({ on, value }) => (on === "probability" ? `${number(100 * value)}%` : signed(value));

export const thresholdRule = (card) =>
  card.threshold &&
  `${labelText(card, card.threshold.positive)} if its ${card.threshold.on} is at least ${limit(card.threshold)}`;

export function thresholdGist(card, { prediction, threshold: { positive, on } }) {
  const relation = prediction === positive ? "reaches" : "stays below";
  return `The ${on} of ${labelText(card, positive)} ${relation} this model's threshold of ${limit(card.threshold)}.`;
}

/** In place of a reading by the result's sign. `own` is a decision or a sum. */
export function turn(card, { threshold, probabilities }, own) {
  const rule = threshold ? `The answer is ${thresholdRule(card)}.` : "The most probable answer wins.";
  if (own.turns_at == null) return h("p", {}, "The answer does not go by this result alone. ", rule);
  const [below, above] = (own.reversed ? [1, 0] : [0, 1]).map((at) => labelText(card, card.classes[at]));
  const about = threshold?.positive ?? card.classes[1];
  const step =
    threshold?.on !== "score" &&
    `This result gives ${labelText(card, about)} a probability of ${number(100 * probabilities[card.classes.indexOf(about)])}%. `;
  return h("p", {}, step, rule, ` So it turns at ${signed(own.turns_at)}: ${above} above that, and ${below} below.`);
}
