// What stands beside an answer: whatever puts it in doubt, or would seem to contradict it.
import { h, hint } from "../display/dom.js";
import { count, labelText, sentence, sum } from "../display/format.js";
import { isVector } from "../form/vector.js";

const MOST_NOTES = 5;
const IN_THE_SUMMARY = ["no_known_words", "probability_disagrees"];
const IN_THEIR_PANELS = ["unavailable", "no_training_rows", "zero_baseline"];
const UNFAMILIAR = ["out_of_range", "unknown_category"];

export const isUnusual = (novelty) => novelty?.p_value <= 0.05;

/** One line a note. Those about a field lead to it. */
export function noteLines(notes, kind, form) {
  const lines = notes.map(({ feature, message }) => {
    if (!form.has(feature)) return h("p", { class: kind }, sentence(message));
    const field = h("button", { class: "plain", onclick: () => form.reveal(feature) }, feature);
    return h("p", { class: kind }, field, `: ${message}`);
  });
  const more = lines.splice(MOST_NOTES);
  return [lines, more.length > 0 && h("details", {}, h("summary", {}, `And ${more.length} more`), more)];
}

/** So many strays in one vector have one cause. */
function withStraysAsOne(card, warnings) {
  const strays = warnings.filter(({ code }) => code === "out_of_range");
  if (strays.length <= MOST_NOTES || !isVector(card)) return warnings;
  const message =
    `${count(strays.length, "value")} of this vector are far outside those that the model knows. ` +
    "Check that it was made and scaled as the model's rows were.";
  return [{ message }, ...warnings.filter(({ code }) => code !== "out_of_range")];
}

/** A warning about a value is said here as well as at its field, which may be far down the page. */
export function doubts({ card, answer: { explanation, warnings } }) {
  const elsewhere = [...IN_THEIR_PANELS, ...(explanation.summary ? IN_THE_SUMMARY : [])];
  const unusual = isUnusual(explanation.novelty) ? [{ message: "Take care: the model has seen little like this case." }] : [];
  return [...unusual, ...withStraysAsOne(card, warnings).filter(({ code }) => !elsewhere.includes(code))];
}

/** For a warning that concerns one panel, and not the answer. */
export function noteOn({ answer }, code) {
  const warning = answer.warnings.find((each) => each.code === code);
  return warning && h("p", { class: "warning" }, warning.message);
}

/** Those whose values the model does not know, however near the case lies to the training examples. */
export function doubtedFeatures({ answer: { explanation, warnings } }) {
  const warned = warnings.filter(({ code, feature }) => feature != null && UNFAMILIAR.includes(code));
  return [...new Set([...warned.map(({ feature }) => feature), ...(explanation.no_known_words ?? [])])];
}

/** Whether the first sum has the summary's reasons as its leading steps, each pointing the same way. */
function sumShowsReasons({ task }, { prediction, reasons, sums: [own] }) {
  const sign = task === "regression" || own.label === prediction ? 1 : -1;
  const strength = task === "regression" ? Math.abs : (effect) => effect;
  const isOf = ({ feature, word }) => (step) => step.features.includes(feature) && step.word === word;
  const stepOf = (reason) => sign * sum(own.contributions.filter(isOf(reason)).map(({ value }) => value));
  const leading = reasons.filter(({ effect }) => strength(effect) > 0).sort((a, b) => strength(b.effect) - strength(a.effect));
  const longest = Math.max(...own.contributions.map(({ value }) => strength(sign * value)));
  const agrees = (reason, at) => stepOf(reason) * reason.effect > 0 && (at > 0 || strength(stepOf(reason)) >= longest);
  return leading.slice(0, 2).every(agrees);
}

/** A large number can make the longest step of every case's sum, so the reasons come from a comparison. */
export function basisNote({ card, answer: { explanation } }) {
  const { reasons, reasons_basis: basis, sums } = explanation;
  if (!sums || !reasons || basis.arbitrary || sumShowsReasons(card, explanation)) return null;
  const compared = [
    basis.baseline !== "zero" && "this case with typical ones",
    card.classes?.length > 2 && `this answer with its rival, ${labelText(card, basis.rival)}`,
  ].filter(Boolean);
  const how = compared.length ? `, which compares ${compared.join(", and ")}` : "";
  return hint(`The reasons are from “Which features mattered”${how}. The steps of the sum differ from them.`);
}
