// Kernel smoothers: the training rows that weigh most.
import { h, hint, rowNumbersHint } from "../../display/dom.js";
import { askedFold } from "../../display/folds.js";
import { number, targetDigits } from "../../display/format.js";
import { placeOf } from "../../display/marks.js";
import { average, weightText } from "../../workings/average.js";
import { unmeasured } from "../../workings/unmeasured.js";

const MOST_LISTED = 10;

export const name = "Kernel smoother";

export const facts = (card) => ({
  Fit: card.local_linear ? "A local plane" : "A local average",
  "Reach of an example (bandwidth)": number(card.bandwidth),
});

export const explainOptions = () => ({ top: MOST_LISTED });

const isWithheld = (neighbors) => neighbors[0]?.weight === null;

export function examples({ card, answer }) {
  const { neighbors } = answer.explanation;
  return {
    all: neighbors,
    listed: neighbors,
    measures: isWithheld(neighbors) ? {} : { Distance: ({ distance }) => number(distance), Weight: ({ weight }) => weightText(weight) },
    marker: ({ weight, label }) => ({ weight: Math.abs(weight ?? 1), place: placeOf(card, label) }),
    radius: 8,
  };
}

export function working(view) {
  const { card, answer } = view;
  const { neighbors } = answer.explanation;
  const heading = h("h2", {}, "How the examples are weighted");
  if (answer.explanation.examples_withheld) return [heading, hint("Their values and weights are withheld.")];
  return [
    heading,
    hint(
      "Each training example adds its weight times its value. ",
      card.local_linear ? "To follow the trend, some weights may be negative." : "The nearer one is, the more it weighs.",
    ),
    isWithheld(neighbors)
      ? unmeasured(card, neighbors, targetDigits(answer.explanation))
      : average(answer.explanation, askedFold(view, MOST_LISTED)),
    rowNumbersHint(neighbors),
  ];
}
