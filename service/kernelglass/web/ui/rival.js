// The chosen rival is kept by name, since the order of the decisions changes with the case.
import { h } from "./display/dom.js";
import { labelText } from "./display/format.js";

function labelOf({ negative, positive }, card, prediction) {
  if (!(card.classes?.length > 2)) return null;
  return positive === prediction ? (negative ?? positive) : positive;
}

/** A name for each decision of the answer: the class that sets it apart, and its member of an ensemble. */
export function rivalsOf({ card, family, answer: { explanation } }) {
  return (family.decisions?.(explanation, card) ?? []).map((decision) => ({
    label: labelOf(decision, card, explanation.prediction),
    member: decision.member ?? null,
  }));
}

/** Where the chosen rival stands in this answer, or -1. */
export const placeOfRival = (view) =>
  rivalsOf(view).findIndex((rival) => JSON.stringify(rival) === JSON.stringify(view.rival));

const isMissing = (view) => view.rival && view.answer.included && placeOfRival(view) < 0;

const isTheAnswer = ({ rival, answer }) => rival.label === answer.explanation.prediction;

/** A reply lists only the closest rivals, unless all are asked for. */
export const needsAllRivals = (view) => isMissing(view) && !view.allRivals && !isTheAnswer(view);

export function missingRivalNote(view) {
  if (!isMissing(view)) return null;
  const name = view.rival.label === null ? "a comparison" : labelText(view.card, view.rival.label);
  const why = isTheAnswer(view) ? "which is now the answer" : "which this answer does not have";
  return h("p", { class: "warning" }, `You chose ${name}, ${why}. The first comparison is shown instead.`);
}

/** Beside a menu that has only the `listed` classes. */
export function allRivalsButton({ card, actions, allRivals }, listed) {
  if (allRivals || card.classes.length <= Math.max(new Set(listed).size, 2)) return null;
  const onclick = () => actions.askWith({ allRivals: true });
  return h("button", { class: "plain", onclick }, `List all ${card.classes.length} classes`);
}
