// Kernel smoothers: the training rows that weigh most.
import { percentBars } from "../../display/bars.js";
import { h, hint, rowNumbersHint } from "../../display/dom.js";
import { count, exampleName, number, targetDigits } from "../../display/format.js";
import { placeOf, tag } from "../../display/marks.js";
import { unmeasured } from "../../workings/unmeasured.js";

const MOST_LISTED = 10;

export const name = "Kernel smoother";

export const facts = (card) => ({
  Fit: card.local_linear ? "A local plane" : "A local average",
  Bandwidth: number(card.bandwidth),
});

export const explainOptions = () => ({ top: MOST_LISTED });

export const gist = (card) =>
  card.local_linear
    ? "The trend among the most similar training examples, followed to this case."
    : "An average of the training examples, in which the most similar count most.";

const isWithheld = (neighbors) => neighbors[0]?.weight === null;

const share = (weight) => `${number(100 * weight)}%`;

export function examples({ card, answer }) {
  const { neighbors } = answer.explanation;
  return {
    all: neighbors,
    listed: neighbors,
    measures: isWithheld(neighbors) ? {} : { Distance: ({ distance }) => number(distance), Weight: ({ weight }) => share(weight) },
    marker: ({ weight, label }) => ({ weight: Math.abs(weight ?? 1), place: placeOf(card, label) }),
    radius: 8,
  };
}

export function working({ card, answer }) {
  const { neighbors, others } = answer.explanation;
  const heading = h("h2", {}, "How the examples are weighted");
  if (answer.explanation.examples_withheld) return [heading, hint("Their values and weights are withheld.")];
  const row = (name, weight, place, kind) => ({ name, share: weight, place, kind });
  const digits = targetDigits(answer.explanation);
  const rows = neighbors.map((neighbor, at) => {
    const name = [tag(card, neighbor.label, digits), h("span", { class: "soft" }, ` · ${exampleName(neighbor, at)}`)];
    return row(name, neighbor.weight, 0);
  });
  if (others.count) rows.push(row(count(others.count, "other"), others.weight, -1, "rest"));
  return [
    heading,
    hint(
      "Each training example's value is multiplied by its weight, and these add up to the result. ",
      card.local_linear ? "To follow the trend, some weights may be negative." : "The nearer one is, the more it weighs.",
    ),
    isWithheld(neighbors) ? unmeasured(card, neighbors, digits) : percentBars(rows, { zero: card.local_linear }),
    rowNumbersHint(neighbors),
  ];
}
