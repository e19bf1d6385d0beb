// The explanation in everyday words, to stand above the server's summary.
import { count, labelText } from "../display/format.js";

// Solvers stop at a tolerance, so a case on the margin may fall just short of 1.
export const isClose = ({ value }) => Math.abs(value) < 0.995;

export const isUnusual = (novelty) => novelty?.p_value <= 0.05;

function ofNeighbors(card, { neighbors, prediction }) {
  if (!neighbors.length) return "No training example is like this case.";
  const similar = `the ${count(neighbors.length, "most similar example")}`;
  if (card.task === "regression") return `The ${card.weights === "uniform" ? "" : "weighted "}average of ${similar}.`;
  return `${neighbors.filter(({ label }) => label === prediction).length} of ${similar} had this answer.`;
}

function ofDecision(card, { prediction, decided_by: decidedBy, decisions: [decision] }) {
  if (card.task === "regression") return "A starting point, moved up and down by the training examples.";
  if (card.task === "novelty")
    return `This case lies ${prediction === 1 ? "inside" : "outside"} what the model learned as usual.`;
  if (decidedBy === "probability") return "The most probable answer.";
  if (decision.winner !== prediction) return "A contested call: this answer did not win every comparison.";
  const rival = labelText(card, decision.positive === prediction ? decision.negative : decision.positive);
  return `A ${isClose(decision) ? "close" : "clear"} call, compared with ${rival}.`;
}

export function gist(card, explanation) {
  const main = (explanation.neighbors ? ofNeighbors : ofDecision)(card, explanation);
  return isUnusual(explanation.novelty) ? `${main} Take care: the model has seen little like this case.` : main;
}
