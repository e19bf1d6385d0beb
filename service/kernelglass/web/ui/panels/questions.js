// What would change the answer, how firm it is, and how familiar the case is, in plain words.
import { h, hint, menu } from "../display/dom.js";
import { count, labelText, number, percent, valueText } from "../display/format.js";
import { tag } from "../display/marks.js";
import { structureOf } from "../structures/index.js";
import { absence } from "./answer.js";
import { doubtedFeatures, isUnusual, noteOn } from "./notes.js";
import { ruleOutButton, rulesControls } from "./rules.js";

const MOST_CHANGES = 6;

/** A value that was rounded could fall back over the boundary when the reader types it in. */
const inFull = (value) => (typeof value === "number" ? String(value) : valueText(value));

function counterfactual({ found, exact, prediction, changes }, view) {
  const { card, actions } = view;
  if (!found && exact) return h("p", {}, "No change that is allowed gives another answer.");
  if (!found) return h("p", {}, "No change was found that gives another answer. One may still exist.");
  if (!changes.length) return h("p", {}, "Nothing: the answer is ", tag(card, prediction), " already.");
  const line = ({ feature, from, to }) =>
    h(
      "li",
      { class: "spread" },
      h("span", { class: "change" }, `${feature}: ${inFull(from)} → `, h("strong", {}, inFull(to))),
      !view.whyFixed && ruleOutButton({ feature, from, to }, view),
    );
  return [
    h(
      "p",
      {},
      `With ${count(changes.length, "change")}, the answer ${prediction === view.answer.explanation.prediction ? "is more firmly" : "becomes"} `,
      h("strong", {}, tag(card, prediction)),
      ".",
    ),
    h("ul", { class: "choices" }, changes.slice(0, MOST_CHANGES).map(line)),
    changes.length > MOST_CHANGES &&
      h(
        "details",
        {},
        h("summary", {}, `And ${changes.length - MOST_CHANGES} more`),
        h("ul", { class: "choices" }, changes.slice(MOST_CHANGES).map(line)),
      ),
    !view.whyFixed &&
      h(
        "button",
        { id: "apply", class: "primary", disabled: view.pending, onclick: () => actions.apply(changes) },
        changes.length === 1 ? "Apply this change" : "Apply these changes",
      ),
    hint(`The model confirmed this. ${exact ? "No smaller change gets as far past the boundary." : "A smaller change may exist."}`),
  ];
}

const suggestion = (found, view) => [
  counterfactual(found, view),
  noteOn(view, "no_training_rows"),
  !view.whyFixed && rulesControls(view),
];

function targetMenu({ card, target, actions, answer, whyFixed }) {
  if (whyFixed || card.classes.length < 3 || !answer.included.includes("counterfactual")) return null;
  const texts = ["to any other answer", ...card.classes.map((label) => `to ${labelText(card, label)}`)];
  const choose = (at) => actions.askWith({ target: card.classes[at - 1] ?? null });
  return menu("Answer to reach", texts, card.classes.indexOf(target) + 1, choose);
}

function robustness({ radius, unbounded }) {
  if (unbounded) return h("p", {}, "No change at all can give another answer.");
  if (radius === 0) return h("p", {}, "Nothing can be promised: even a tiny change might give another answer.");
  return [
    h("p", {}, "No change smaller than ", h("strong", {}, number(radius)), " can give another answer. This is proven."),
    hint(
      "That is a distance over all features as the model sees them. If it standardises them, 1 is a typical spread.",
    ),
  ];
}

const MOST_DOUBTED = 5;

function familiarity(found, view) {
  if (isUnusual(found)) return "Unusual: the model has seen little like it. ";
  const doubted = doubtedFeatures(view);
  const named = doubted.length > MOST_DOUBTED ? `${doubted.length} of its values` : doubted.join(", ");
  return doubted.length ? `Near the training examples, but take care with ${named}. ` : "Familiar. ";
}

function novelty(found, view) {
  const measure = found.p_value
    ? `${percent(found.p_value)} of the training examples stand at least as far from the others.`
    : "It has a text without any word that the model knows.";
  return [
    h("p", {}, h("strong", {}, familiarity(found, view)), measure),
    hint("This is not the chance that the answer is right."),
  ];
}

export function questionsPanel(view) {
  const part = (name, heading, describe, control) => {
    const found = view.answer.explanation[name];
    const body = found ? describe(found, view) : absence(view, name);
    return h("div", { class: "part", id: name }, h("div", { class: "spread" }, h("h2", {}, heading), control), body);
  };
  return [
    view.card.task === "classification" && !structureOf(view.card) && [
      part("counterfactual", "What would change it", suggestion, targetMenu(view)),
      part("robustness", "How firm it is", robustness),
    ],
    view.card.task !== "novelty" && part("novelty", "How familiar this case is", novelty),
  ];
}
