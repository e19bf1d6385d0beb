// The last step, where a threshold or a calibration takes it: one number, and the rule that it is held against.
import { h } from "../display/dom.js";
import { labelText, number, precisionApart, signed } from "../display/format.js";

const LIMIT_DIGITS = 6; // where no case stands beside it

/** A score is always the later class's, as the working's result is, so the earlier class's threshold is turned round. */
const scoreSign = ({ classes, threshold }) => (threshold.positive === classes[1] ? 1 : -1);

export function thresholdRule(card, digits = LIMIT_DIGITS) {
  if (!card.threshold) return null;
  const { positive, on, value } = card.threshold;
  const label = labelText(card, positive);
  if (on === "probability") return `${label} if its probability is at least ${number(100 * value, digits)}%`;
  const sign = scoreSign(card);
  return `${label} if the score is at ${sign > 0 ? "least" : "most"} ${signed(sign * value, digits)}`;
}

function byScore(card, own) {
  const digits = precisionApart(own.value, scoreSign(card) * card.threshold.value);
  return `This result is a score of ${signed(own.value, digits)}. The answer is ${thresholdRule(card, digits)}.`;
}

function byProbability(card, { prediction, probabilities }, own) {
  const { classes, threshold } = card;
  const about = threshold?.positive ?? prediction;
  const at = classes.indexOf(about);
  const rival = threshold?.value ?? Math.max(...probabilities.filter((_, other) => other !== at));
  const share = 100 * probabilities[at];
  const digits = precisionApart(share, 100 * rival);
  const chance = share >= 99.95 && rival < 0.999 ? "over 99.9" : number(share, digits);
  const source = own.turns_at == null ? "The answer does not go by this result alone. The whole model" : "This result";
  const rule = threshold ? `The answer is ${thresholdRule(card, digits)}.` : "The most probable answer wins.";
  return `${source} gives ${labelText(card, about)} a probability of ${chance}%. ${rule}`;
}

/** In place of a reading by the result's sign. `own` is a decision or a sum. */
export const turn = (card, explanation, own) =>
  h("p", {}, card.threshold?.on === "score" ? byScore(card, own) : byProbability(card, explanation, own));
