// Support vector machines: a ledger for each contest.
import { h, hint, menu } from "../../display/dom.js";
import { labelText } from "../../display/format.js";
import { sidesOf } from "../../display/marks.js";
import { turn } from "../../panels/verdict.js";
import { ledger } from "../../workings/ledger.js";

export { likenessFacts as facts } from "../../display/likeness.js";
export { examples, legend } from "../../workings/ledger.js";

const FEW_RIVALS = 5;

export const name = "Support vector machine";

export const decisions = (explanation) => explanation.decisions;

export const explainOptions = ({ card, fallback }) => ({
  ...(card.task === "classification" && { rivals: FEW_RIVALS }),
  // A small model's map shows every support vector.
  ...(fallback === 0 && card.counts.support_vectors <= 300 && card.features.length <= 12 && { top: "all" }),
});

export const mapOptions = (card) => (card.task === "novelty" || card.classes?.length === 2 ? {} : { include: [] });

export const lead = ({ prediction, decisions: [{ positive, value }] }) => (positive === prediction ? value : -value);

// Solvers stop at a tolerance, so a case on the margin may fall just short of 1.
const isClose = ({ value }) => Math.abs(value) < 0.995;

function contest(card, prediction, decision) {
  const pair = [decision.negative, decision.positive];
  const rival = pair.find((label) => label !== prediction);
  const name = pair.includes(prediction)
    ? `against ${labelText(card, rival)}`
    : `${labelText(card, decision.positive)} against ${labelText(card, decision.negative)}`;
  return decision.member == null || decision.negative == null ? name : `${name} (SVM ${decision.member + 1})`;
}

function chooser(view) {
  const { card, actions } = view;
  const { decisions, prediction } = view.answer.explanation;
  if (decisions.length < 2) return null;
  const names = decisions.map((decision) => contest(card, prediction, decision));
  const choose = (decision) => actions.show({ decision });
  const button = (name, at) =>
    h(
      "button",
      { "aria-pressed": String(at === view.decision), onclick: () => choose(at) },
      name,
    );
  const further = card.classes?.length - 1 > FEW_RIVALS && !view.allRivals && decisions[0].negative != null;
  return h(
    "div",
    { class: "choices", role: "group", "aria-label": "Rivals, closest first" },
    names.length > 3 ? menu("Rival", names, view.decision, choose) : names.map(button),
    further &&
      h(
        "button",
        { class: "plain", onclick: () => actions.askWith({ allRivals: true }) },
        "List all rivals",
      ),
  );
}

function reading(card, explanation, decision) {
  const { decided_by: decidedBy, votes, prediction } = explanation;
  if (card.task === "regression") return null;
  if (["threshold", "probability"].includes(decidedBy)) return turn(card, explanation, decision);
  const winner = sidesOf(card, decision)[Number(decision.value > 0)].text;
  const lines = [decision.value === 0 ? "The result is a tie." : `The result favours ${winner}.`];
  if (card.task === "classification") {
    lines.push(
      isClose(decision)
        ? "It lies within the margin of ±1: a close call."
        : "It lies about on the margin of ±1, or beyond it: a clear call.",
    );
  }
  if (votes?.length > 2) {
    lines.push(
      `${labelText(card, prediction)} won ${votes[card.classes.indexOf(prediction)]} of its ${votes.length - 1} contests.`,
    );
  }
  return h("p", {}, lines.join(" "));
}

export function working(view, decision) {
  const { card } = view;
  return [
    h("h2", {}, "How it adds up"),
    hint(
      "Each training example that the model kept pulls one way. From the starting point, the pulls add up to the result.",
    ),
    chooser(view),
    ledger(view, decision),
    reading(card, view.answer.explanation, decision),
  ];
}
