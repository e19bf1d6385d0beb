// Asks about one case: for as much as the model allows and the server's limits fit.
import { call, heldTo } from "./api.js";
import { lacks, plainWarnings } from "./display/wording.js";
import { isWhatIf } from "./records/what_if.js";

// The costliest addition is given up first.
const FALLBACKS = [
  ["features", "attributions", "counterfactual", "robustness", "novelty"],
  ["features", "attributions", "robustness", "novelty"],
  ["features", "robustness", "novelty"],
  ["features"],
  [],
];

/** A record is replayed by the model that decided it. Anything else is a trial, which leaves no record. */
function subjectOf(view) {
  const { card, record, values, k, where } = view;
  if (record && !isWhatIf(view)) return { model: card.name, records: [record.record] };
  return { ...heldTo(card), instances: [Object.fromEntries(values)], ...(k && { k }), where, trial: true };
}

/** `view.fallback` remembers what was too much, so that it is not tried at each key press. */
export function requestFor(view) {
  const { card, family, fallback, target, rules } = view;
  const body = subjectOf(view);
  if (!card.explain || fallback >= FALLBACKS.length) return { path: "predict", body };
  const classifies = card.task === "classification";
  body.include = FALLBACKS[fallback].filter((name) => classifies || !["counterfactual", "robustness"].includes(name));
  // A calibrated model's headline names no feature, and its reasons can double the work.
  if (body.include.includes("attributions") && !card.calibration) body.include.push("reasons");
  if (card.std && body.include.length) body.include.push("std");
  const hidesAll = card.redact === "*" || lacks(card, "examples");
  const showsText = ({ type, name }) => type === "text" && !hidesAll && !card.redact.includes(name);
  if (card.features.some(showsText) && body.include.length) body.include.push("words");
  Object.assign(body, family.explainOptions?.(view));
  if (view.top && body.top !== "all") body.top = view.top;
  if (view.allRivals && classifies && family.decisions) body.rivals = "all";
  const wishes = { ...rules, ...(target != null && { target }) };
  if (Object.keys(wishes).length && body.include.includes("counterfactual")) body.counterfactual = wishes;
  return { path: "explain", body };
}

/** A prediction alone comes back as an explanation without reasons. */
export async function ask(view, signal) {
  for (;;) {
    const { path, body } = requestFor(view);
    const instance = Object.fromEntries(view.values);
    try {
      const reply = await call(path, body, signal);
      const explanation = reply.explanations?.[0] ?? {
        prediction: reply.predictions[0],
        probabilities: reply.probabilities?.[0],
        found: reply.neighbors?.[0],
      };
      return { instance, explanation, warnings: plainWarnings(view, reply.warnings), included: body.include ?? null };
    } catch (error) {
      if (path === "explain" && error.status === 413) view.fallback += 1;
      else if (path === "explain" && error.status === 403) view.card.explain = false;
      else throw error;
    }
  }
}
