// The answer itself, or why there is none.
import { isWhatIf } from "../case.js";
import { shareBars } from "../display/bars.js";
import { h, hint } from "../display/dom.js";
import { sentence, targetDigits } from "../display/format.js";
import { tag } from "../display/marks.js";
import { absenceText, lacks, problemText } from "../display/wording.js";
import { thresholdGist } from "./verdict.js";
import { realName } from "./what_if.js";

const MOST_NOTES = 5;

export const isUnusual = (novelty) => novelty?.p_value <= 0.05;

/** One line a note. Those about a field lead to it. */
function noteLines(notes, kind, form) {
  const lines = notes.slice(0, MOST_NOTES).map(({ feature, message }) => {
    if (!form.has(feature)) return h("p", { class: kind }, sentence(message));
    return h(
      "p",
      { class: kind },
      h("button", { class: "plain", onclick: () => form.reveal(feature) }, feature),
      `: ${message}`,
    );
  });
  return [lines, notes.length > MOST_NOTES && hint(`And ${notes.length - MOST_NOTES} more.`)];
}

const unknownText = ({ features }, name) =>
  h("p", { class: "warning" }, `The model knows none of the words in ${features.length > 1 ? name : "this text"}.`);

function whyAlone(card) {
  if (card.explain) return "An explanation is more work than this server allows";
  if (lacks(card, "explain")) return "Your key may not ask for explanations";
  if (lacks(card, "examples") && card.task === "search") return "Your key may not see the stored rows";
  return "Explanations are turned off for this model";
}

function headingOf(view) {
  if (isWhatIf(view)) return `A what-if, not ${realName(view)}`;
  return view.record ? "The recorded answer" : "The model's answer";
}

export function answerPanel(view) {
  const { card, family, form, answer, notice } = view;
  const { prediction, summary, probabilities, novelty, found } = answer.explanation;
  const gist = summary && (card.threshold ? thresholdGist : family.gist)?.(card, answer.explanation);
  const caution = isUnusual(novelty) && " Take care: the model has seen little like this case.";
  const alone = `${whyAlone(card)}, so here is the prediction alone.`;
  // A value out of range puts the answer in doubt, so that is said here as well as at its field.
  const notes = answer.warnings.filter(
    ({ code, feature }) => code === "out_of_range" || (code !== "unavailable" && !form.isShown(feature)),
  );
  return [
    h(
      "div",
      { class: "verdict" },
      h(
        "div",
        {},
        h("h2", { class: "hint" }, headingOf(view)),
        h("p", { id: "prediction" }, tag(card, prediction, targetDigits(answer.explanation))),
      ),
      h(
        "div",
        { class: "summary" },
        gist && h("p", { class: "gist" }, gist, caution),
        h("p", { class: "soft" }, summary ?? alone),
        found?.length > 1 && h("p", {}, `Nearest first: ${found.join(", ")}.`),
      ),
      probabilities?.some((share) => share > 0) && shareBars(card, probabilities, 4),
    ),
    answer.explanation.examples_withheld &&
      hint("Your key may not see training examples, so they are withheld, with every number that would give one away."),
    answer.explanation.no_known_words?.map((name) => unknownText(card, name)),
    noteLines(notice ? [{ message: notice }, ...notes] : notes, "warning", form),
  ];
}

export function problemPanel({ form }, problem, retry) {
  return [
    h("h2", {}, problem.status === 422 ? "The model cannot answer this case" : "There is no answer just now"),
    noteLines(problem.errors.length ? problem.errors : [{ message: problemText(problem) }], "error", form),
    problem.status !== 422 && h("button", { onclick: retry, "data-focus": "retry" }, "Try again"),
  ];
}

/** Why a part of the explanation is absent. */
export function absence(view, part) {
  if (!view.answer.included.includes(part)) return hint("Left out: this is more work than the server allows.");
  return hint(absenceText(view, part));
}
