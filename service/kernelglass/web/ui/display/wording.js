// The API's messages advise programmers. These say the same to a reviewer, by a warning's code or by the case itself.
import { printedRange, readings, sideOfRange } from "../form/numbers.js";
import { isVector } from "../form/vector.js";
import { clipped } from "./format.js";

// A code that is not listed keeps the server's words.
const WARNINGS = new Map(
  Object.entries({
    imputed: "This value is missing, so the model filled one in, as it did in training.",
    out_of_range: "This is far outside the values that the model knows, so the answer may not hold.",
    unknown_category: "The model never saw this value in training, so the answer may not hold.",
    intercept_decides:
      "In at least one comparison, the model's starting value outweighs all training examples together, so they did not decide it.",
    probability_disagrees:
      "Another answer has a higher probability. The model works out its answer and its probabilities separately, and here they disagree.",
    no_neighbors: "No training example is near enough, so this is the answer that the model keeps for such cases.",
    imprecise: "Very large amounts cancel out in this answer, so its last digits may be off.",
    no_training_rows: "The model keeps no training examples, so a suggested change may have values that never occur.",
    zero_baseline: "The model keeps no typical case to compare with, so a feature can seem to matter just because its numbers are large.",
    few_matches: "Fewer examples match the filter than the model looks for, so all of them were used.",
    resampled: "The training data was rebalanced, so some of the examples shown may be made up.",
  }),
);

function rangeNote(feature, value) {
  const side = sideOfRange(feature, value);
  if (!side) {
    const isFraction = feature.whole && typeof value === "number" && !Number.isInteger(value);
    return isFraction && `The model knows only whole numbers here, and this is ${value}.`;
  }
  const where = `${value} is ${side < 0 ? "below" : "above"}`;
  const span = printedRange(feature).join(" to ");
  if (!feature.range) return `${where} the usual values (${span}).`;
  return `${where} the values that the model knows (${span}), so the answer may not hold.`;
}

/** The server warns only of values far outside the range. A reviewer hears of any, except in a wide vector, where some always are. */
export function plainWarnings({ card, values }, warnings) {
  const ranges = (isVector(card) ? [] : card.features)
    .map((feature) => ({
      code: "out_of_range",
      feature: feature.name,
      message: rangeNote(feature, values.get(feature.name)),
    }))
    .filter(({ message }) => message);
  const noted = new Set(ranges.map(({ feature }) => feature));
  const others = warnings.filter(({ code, feature }) => code !== "out_of_range" || !noted.has(feature));
  return [...ranges, ...others.map((each) => ({ ...each, message: WARNINGS.get(each.code) ?? each.message }))];
}

function faultText(feature, value) {
  if (!feature) return null;
  if (value === null) return "The model cannot answer without this value.";
  const quoted = `"${clipped(String(value), 40)}"`;
  if (feature.type === "category" && !feature.categories?.includes(value))
    return `The model cannot take ${quoted}. Use a category that it knows.`;
  if (feature.type !== "number") return null;
  if (typeof value === "number") return `The model cannot work with ${value} here. Try a more usual value.`;
  const meanings = readings(String(value));
  if (meanings.length > 1) return `${quoted} could mean ${meanings.join(" or ")}. Write it without the comma.`;
  return `${quoted} is not a number. Write it in digits, such as 1250 or 0.75.`;
}

/** A fault has no code, but the value that was refused shows what is wrong. */
export const plainFaults = ({ card, values }, faults) =>
  faults.map((fault) => {
    if (fault.feature === "where" && fault.row == null) return { message: fault.message };
    const feature = card.features.find(({ name }) => name === fault.feature);
    return { ...fault, message: faultText(feature, values.get(fault.feature)) ?? fault.message };
  });

const PROBLEMS = new Map(
  Object.entries({
    too_large: "This is more work than the server allows.",
    deadline_exceeded: "The model took too long, and the server stopped it.",
    overloaded: "The server is busy. Try again in a moment.",
    not_ready: "The model is still loading. Try again in a moment.",
  }),
);

/** Whether the reader's key is without this right. */
export const lacks = (card, right) => card.withheld?.includes(right) ?? false;

export const problemText = ({ code, message }) => PROBLEMS.get(code) ?? message;

const ABSENCES = {
  attributions: ({ answer }) =>
    answer.explanation.neighbors?.length === 0 && !answer.explanation.examples_withheld
      ? "No training example is near enough to compare this case with."
      : "This answer cannot be shared out among the parts of the case. The model's owner can find out why.",
  counterfactual: ({ card }) =>
    card.features.every(({ type }) => type === "text" || type === "unused")
      ? "Changes to a text are not suggested. Edit it yourself, and the answer follows."
      : "No change can be suggested for this model. Try other values yourself, and the answer follows.",
  robustness: () => "No guarantee can be given for this model. The answer may be firm all the same.",
  novelty: ({ values }) =>
    `This cannot be judged. It takes a model that keeps a fair sample of its training examples${
      [...values.values()].includes(null) ? ", and a case with no gaps left in it" : ""
    }.`,
};

/** For a part of the explanation that came with the warning `unavailable`. */
export const absenceText = (view, part) => ABSENCES[part](view);
