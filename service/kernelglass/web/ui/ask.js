// Asks about one case: for as much as the model allows and the server's limits fit.
import { call, heldTo } from "./api.js";
import { isWhatIf } from "./case.js";
import { lacks, plainWarnings } from "./display/wording.js";

// The costliest addition is given up first.
const FALLBACKS = [
  ["features", "attributions", "reasons", "counterfactual", "robustness", "novelty"],
  ["features", "attributions", "reasons", "robustness", "novelty"],
  ["features", "robustness", "novelty"],
  ["features"],
  [],
];

const CLEARANCE = 0.01; // in probability, or else in score

/** To say how familiar such a row is, the server would measure all the others anew at each click. */
export const isSearchedRow = ({ like, card }) => like != null && card.task === "search";

/** A novelty model's own answer says how familiar a case is. A second measure could only contradict it. */
function asksFor(view, part) {
  const { task } = view.card;
  if (part === "novelty") return task !== "novelty" && !isSearchedRow(view);
  return task === "classification" || !["counterfactual", "robustness"].includes(part);
}

/** How far past the boundary a suggestion must go for the figures to show it. An extreme threshold leaves less room. */
function clearance({ threshold }) {
  const room = threshold?.on === "probability" ? Math.min(threshold.value, 1 - threshold.value) : 1;
  return Math.max(Math.min(CLEARANCE, room / 10), 0);
}

/** Most additions to an explanation would give away such a row's hidden values. */
export const isRedactedRow = ({ like, card }) => like != null && card.redact.length > 0;

/** A record is replayed by the model that decided it. Anything else is a trial, which leaves no record. */
function subjectOf(view) {
  const { card, record, values, k, where } = view;
  if (record && !isWhatIf(view)) return { model: card.name, records: [record.record] };
  const asked = view.like == null ? { instances: [Object.fromEntries(values)] } : { like: [view.like] };
  return { ...heldTo(card), ...asked, ...(k && { k }), where, trial: true };
}

/** `view.fallback` remembers what was too much, so that it is not tried at each key press. */
export function requestFor(view) {
  const { card, family, fallback, target, rules } = view;
  const body = subjectOf(view);
  if (!card.explain || fallback >= FALLBACKS.length) return { path: "predict", body };
  if (isRedactedRow(view)) return { path: "explain", body: { ...body, include: ["features"] } };
  const classifies = card.task === "classification";
  body.include = FALLBACKS[fallback].filter((part) => asksFor(view, part));
  if (card.std && body.include.length) body.include.push("std");
  const hidesAll = card.redact === "*" || lacks(card, "examples");
  const showsText = ({ type, name }) => type === "text" && !hidesAll && !card.redact.includes(name);
  if (card.features.some(showsText) && body.include.length) body.include.push("words");
  Object.assign(body, family.explainOptions?.(view));
  if (view.top && body.top !== "all") body.top = view.top;
  if (view.allRivals && classifies && family.decisions) body.rivals = "all";
  const wishes = { ...rules, margin: rules.margin ?? clearance(card), ...(target != null && { target }) };
  if (body.include.includes("counterfactual")) body.counterfactual = wishes;
  return { path: "explain", body };
}

/** Where no change gets clear of the boundary, one that only just crosses it is better than none. */
async function narrowSuggestion(body, signal) {
  const narrow = { ...body, include: ["counterfactual"], counterfactual: { ...body.counterfactual, margin: 0 } };
  return (await call("explain", narrow, signal)).explanations[0].counterfactual;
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
      if (explanation.counterfactual?.found === false && view.rules.margin == null)
        explanation.counterfactual = await narrowSuggestion(body, signal);
      return { instance, explanation, warnings: plainWarnings(view, reply.warnings), included: body.include ?? null };
    } catch (error) {
      if (path === "explain" && error.status === 413) view.fallback += 1;
      else if (path === "explain" && error.status === 403) view.card.explain = false;
      else throw error;
    }
  }
}
