// The answer itself, or why there is none.
import { isWhatIf } from "../case.js";
import { isRedactedRow, isSearchedRow } from "../ask.js";
import { shareBars } from "../display/bars.js";
import { h, hint } from "../display/dom.js";
import { targetDigits } from "../display/format.js";
import { tag } from "../display/marks.js";
import { absenceText, lacks, problemText } from "../display/wording.js";
import { wordedSummary } from "../structures/index.js";
import { basisNote, doubts, noteLines } from "./notes.js";
import { realName } from "./what_if.js";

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
  const { card, form, answer, notice } = view;
  const { prediction, summary, probabilities, found } = answer.explanation;
  const alone = `${whyAlone(card)}, so here is the prediction alone.`;
  const notes = doubts(view);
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
        summary ? h("p", { class: "gist" }, wordedSummary(card, answer.explanation)) : h("p", { class: "soft" }, alone),
        found?.length > 1 && h("p", {}, `Nearest first: ${found.join(", ")}.`),
      ),
      probabilities?.some((share) => share > 0) && shareBars(card, probabilities, 4),
    ),
    answer.explanation.examples_withheld &&
      hint("Your key may not see training examples, so they are withheld, with every number that would give one away."),
    noteLines(notice ? [{ message: notice }, ...notes] : notes, "warning", form),
    basisNote(view),
  ];
}

export function problemPanel({ form }, problem, retry) {
  return [
    h("h2", {}, problem.status === 422 ? "The model cannot answer this case" : "There is no answer just now"),
    noteLines(problem.errors.length ? problem.errors : [{ message: problemText(problem) }], "error", form),
    problem.status !== 422 && h("button", { onclick: retry }, "Try again"),
  ];
}

/** Why a part of the explanation is absent. */
export function absence(view, part) {
  if (isRedactedRow(view)) return hint("Left out: this would give away values of the stored row that the model's owner hides.");
  if (isSearchedRow(view)) return hint("Left out: this case is one of the stored rows.");
  if (!view.answer.included.includes(part)) return hint("Left out: this is more work than the server allows.");
  return hint(absenceText(view, part));
}
