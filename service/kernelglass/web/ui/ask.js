// Asks about one case: for as much as the model allows and the server's limits fit.
import { call } from "./api.js";

const FEW_RIVALS = 5;
// The costliest addition is given up first.
const FALLBACKS = [
  ["features", "attributions", "counterfactual", "robustness", "novelty"],
  ["features", "attributions", "robustness", "novelty"],
  ["features", "robustness", "novelty"],
  ["features"],
  [],
];

export const hasFurtherRivals = (card) => (card.classes?.length ?? 0) - 1 > FEW_RIVALS;

/** `view.fallback` remembers what was too much, so that it is not tried at each key press. */
export function requestFor({ card, values, fallback, allRivals, target }) {
  const body = { model: card.name, version: card.version, instances: [Object.fromEntries(values)] };
  if (!card.explain || fallback >= FALLBACKS.length) return { path: "predict", body };
  const classifies = card.task === "classification";
  body.include = FALLBACKS[fallback].filter((name) => classifies || !["counterfactual", "robustness"].includes(name));
  if (card.kind === "svm") {
    if (classifies) body.rivals = allRivals ? "all" : FEW_RIVALS;
    // A small model's map shows every support vector.
    if (fallback === 0 && card.counts.support_vectors <= 300 && card.features.length <= 12) body.top = "all";
  }
  if (target != null && body.include.includes("counterfactual")) body.counterfactual = { target };
  return { path: "explain", body };
}

/** A prediction alone comes back as an explanation without reasons. */
export async function ask(view, signal) {
  for (;;) {
    const { path, body } = requestFor(view);
    try {
      const reply = await call(path, body, signal);
      const explanation = reply.explanations?.[0] ?? {
        prediction: reply.predictions[0],
        probabilities: reply.probabilities?.[0],
      };
      return { explanation, warnings: reply.warnings, digest: reply.digest, included: body.include ?? null };
    } catch (error) {
      if (path === "explain" && error.status === 413) view.fallback += 1;
      else if (path === "explain" && error.status === 403) view.card.explain = false;
      else throw error;
    }
  }
}
