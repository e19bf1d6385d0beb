// A kNN model's vote.
import { bars, shareBars } from "../display/bars.js";
import { h, hint } from "../display/dom.js";
import { count, exampleName, percent } from "../display/format.js";
import { placeOf, tag } from "../display/marks.js";

const MOST_LISTED = 10;

function voters(card, neighbors) {
  const row = (name, weight, place, kind) => ({ name, from: 0, to: weight, amount: percent(weight), place, kind });
  const rows = neighbors.slice(0, MOST_LISTED).map((neighbor, at) => {
    const name = [tag(card, neighbor.label), h("span", { class: "soft" }, ` · ${exampleName(neighbor, at)}`)];
    return row(name, neighbor.weight, card.task === "regression" ? 0 : placeOf(card, neighbor.label));
  });
  const others = neighbors.slice(MOST_LISTED);
  if (others.length)
    rows.push(
      row(
        count(others.length, "other"),
        others.reduce((sum, { weight }) => sum + weight, 0),
        -1,
        "rest",
      ),
    );
  return bars(rows, { span: [0, 1] });
}

export function votesPanel({ card, answer }) {
  const { neighbors, probabilities, tie } = answer.explanation;
  const heading = h("h2", {}, "How the neighbours voted");
  if (!neighbors.length) return [heading, h("p", {}, "No training example is near enough to vote.")];
  const equal = card.weights === "uniform";
  return [
    heading,
    hint(
      `The model found the ${count(neighbors.length, "training example")} most like this case. `,
      equal ? "Each has an equal say." : "The nearer one is, the more say it has.",
      card.task === "regression" && " The answer is the average of their values.",
    ),
    h("div", { class: "part" }, h("h3", {}, "Each vote, nearest first"), voters(card, neighbors)),
    probabilities && h("div", { class: "part" }, h("h3", {}, "The count"), shareBars(card, probabilities, 6)),
    tie.vote && h("p", { class: "warning" }, "The vote was tied, and went to the class that sorts first."),
    tie.distance && hint("Another example was just as near as the last one. The earlier row was taken."),
  ];
}
