// From the transformed units that a regression works in to the user's own.
import { h, hint } from "../display/dom.js";
import { number, withParameters } from "../display/format.js";

export function stepBackPanel({ card, answer }) {
  const way = answer.explanation.step_back;
  if (!way) return null;
  const line = ({ value }, at) =>
    h("li", {}, `${withParameters(card.step_back[at]).replaceAll("_", " ")}: ${number(value, 4)}`);
  return h(
    "div",
    { class: "part", id: "step-back" },
    h("h3", {}, "The step back"),
    hint(
      "The model learned a transformed target, so the numbers above are in transformed units. ",
      `These steps take its result, ${number(way.value, 4)}, back to your own.`,
    ),
    h("ol", {}, way.steps.map(line)),
  );
}
