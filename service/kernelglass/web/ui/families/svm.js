// Support vector machines: the ledger as a waterfall, from the intercept through the terms to the value.
import { bars, directions } from "../display/bars.js";
import { h, hint, menu } from "../display/dom.js";
import { count, exampleName, labelText, number, signed, withParameters } from "../display/format.js";
import { mark, sidesOf } from "../display/marks.js";

const NAMED_EACH_SIDE = 5;
const FEW_RIVALS = 5;

export const name = "Support vector machine";

export const facts = ({ kernel }) => ({ Kernel: kernel && withParameters(kernel) });

export const decisions = (explanation) => explanation.decisions;

export const explainOptions = ({ card, fallback, allRivals }) => ({
  ...(card.task === "classification" && { rivals: allRivals ? "all" : FEW_RIVALS }),
  // A small model's map shows every support vector.
  ...(fallback === 0 && card.counts.support_vectors <= 300 && card.features.length <= 12 && { top: "all" }),
});

export const mapOptions = (card) => (card.task === "novelty" || card.classes?.length === 2 ? {} : { include: [] });

export const legend = (card) =>
  card.task === "regression" && sidesOf(card).map(({ text, place }) => h("span", {}, mark(place), `pulls ${text}`));

export const lead = ({ prediction, decisions: [{ positive, value }] }) => (positive === prediction ? value : -value);

// Solvers stop at a tolerance, so a case on the margin may fall just short of 1.
const isClose = ({ value }) => Math.abs(value) < 0.995;

export function gist(card, { prediction, decided_by: decidedBy, decisions: [decision] }) {
  if (card.task === "regression") return "A starting point, moved up and down by the training examples.";
  if (card.task === "novelty")
    return `This case lies ${prediction === 1 ? "inside" : "outside"} what the model learned as usual.`;
  if (decidedBy === "probability") return "The most probable answer.";
  if (decision.winner !== prediction) return "A contested call: this answer did not win every comparison.";
  const rival = labelText(card, decision.positive === prediction ? decision.negative : decision.positive);
  return `A ${isClose(decision) ? "close" : "clear"} call, compared with ${rival}.`;
}

/** The terms of one sign: the largest by name, and all others summed. */
function sideOf(decision, sign) {
  const terms = decision.terms.filter(({ term }) => Math.sign(term) === sign);
  const folded = terms.slice(NAMED_EACH_SIDE);
  const rest = decision.rest[sign > 0 ? "positive" : "negative"];
  const sum = folded.reduce((total, { term }) => total + term, rest.sum);
  return { named: terms.slice(0, NAMED_EACH_SIDE), others: rest.count + folded.length, sum };
}

export function examples({ card }, decision) {
  const named = new Set([...sideOf(decision, 1).named, ...sideOf(decision, -1).named]);
  return {
    all: decision.terms,
    listed: decision.terms.filter((term) => named.has(term)),
    measures: { Pull: ({ term }) => signed(term) },
    marker: ({ term }) => ({ weight: Math.abs(term), place: sidesOf(card, decision)[Number(term > 0)].place }),
    radius: 11,
  };
}

function steps(card, decision) {
  const sides = sidesOf(card, decision);
  // A regression's intercept would dwarf its terms, so there the scale need not reach 0.
  const origin = (value) => (card.task === "regression" ? value : 0);
  let level = decision.intercept;
  const rows = [{ name: "Starting point", from: origin(level), to: level, amount: signed(level), place: -1 }];
  const step = (name, size, place, kind) =>
    rows.push({ name, from: level, to: (level += size), amount: signed(size), place, kind });
  for (const sign of [1, -1]) {
    const { named, others, sum } = sideOf(decision, sign);
    const { place } = sides[Number(sign > 0)];
    for (const term of named) step([mark(place), exampleName(term, decision.terms.indexOf(term))], term.term, place);
    if (others) step([mark(place), count(others, "other")], sum, place, "rest");
  }
  const { value } = decision;
  const winner = sides[Number(value > 0)];
  const total =
    card.task === "regression"
      ? { name: card.step_back ? "Result" : "Prediction", amount: number(value, 4), place: -1 }
      : { name: "Result", amount: signed(value), place: winner.place };
  return [...rows, { ...total, from: origin(value), to: value, kind: "total" }];
}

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
      { "aria-pressed": String(at === view.decision), "data-focus": `rival-${at}`, onclick: () => choose(at) },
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
        { class: "plain", "data-focus": "Rival", onclick: () => actions.askWith({ allRivals: true }) },
        "List all rivals",
      ),
  );
}

function reading(card, { decided_by: decidedBy, votes, prediction }, decision) {
  if (card.task === "regression") return null;
  const winner = sidesOf(card, decision)[Number(decision.value > 0)].text;
  const lines = [decision.value === 0 ? "The result is a tie." : `The result favours ${winner}.`];
  if (card.task === "classification") {
    lines.push(
      isClose(decision)
        ? "It lies within the margin of ±1: a close call."
        : "It reaches the margin of ±1: a clear call.",
    );
  }
  if (votes?.length > 2) {
    lines.push(
      `${labelText(card, prediction)} won ${votes[card.classes.indexOf(prediction)]} of its ${votes.length - 1} contests.`,
    );
  }
  if (decidedBy === "probability")
    lines.push("The answer goes by the probabilities, so one contest may disagree with it.");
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
    directions(sidesOf(card, decision)),
    bars(steps(card, decision), { arrows: true, zero: card.task !== "regression" }),
    reading(card, view.answer.explanation, decision),
  ];
}
