// What would change the answer, how firm it is, and how familiar the case is, in plain words.
import { h, hint, menu } from "../display/dom.js";
import { count, labelText, number, percent, valueText } from "../display/format.js";
import { tag } from "../display/marks.js";
import { structureOf } from "../structures/index.js";
import { absence, isUnusual } from "./answer.js";
import { ruleOutButton, rulesControls } from "./rules.js";

const MOST_CHANGES = 6;

function counterfactual({ found, exact, prediction, changes }, view) {
  const { card, actions } = view;
  if (!found && exact) return h("p", {}, "No change that is allowed gives another answer.");
  if (!found) return h("p", {}, "No change was found that gives another answer. One may still exist.");
  if (!changes.length) return h("p", {}, "Nothing: the answer is ", tag(card, prediction), " already.");
  const line = ({ feature, from, to }) =>
    h(
      "li",
      { class: "spread" },
      h("span", { class: "change" }, `${feature}: ${valueText(from)} → `, h("strong", {}, valueText(to))),
      !view.whyFixed && ruleOutButton({ feature, from, to }, view),
    );
  return [
    h(
      "p",
      {},
      `With ${count(changes.length, "change")}, the answer becomes `,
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
    hint(`The model confirmed this. ${exact ? "No smaller change would do." : "A smaller change may exist."}`),
  ];
}

const suggestion = (found, view) => [counterfactual(found, view), !view.whyFixed && rulesControls(view)];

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

function novelty(found) {
  const share = found.p_value;
  const verdict = isUnusual(found) ? "Unusual: the model has seen little like it. " : "Familiar. ";
  return [
    h(
      "p",
      {},
      h("strong", {}, verdict),
      `${percent(share)} of the training examples stand at least as far from the others.`,
    ),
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
    part("novelty", "How familiar this case is", novelty),
  ];
}
