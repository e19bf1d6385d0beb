// Nearest neighbours: the vote.
import { percentBars, shareBars } from "../../display/bars.js";
import { h, hint, rowNumbersHint } from "../../display/dom.js";
import { count, exampleName, labelText, number, sum, targetDigits, withParameters } from "../../display/format.js";
import { placeOf, tag } from "../../display/marks.js";
import { hashingFacts, hashingHint } from "../../workings/hashing.js";
import { unmeasured } from "../../workings/unmeasured.js";

const MOST_LISTED = 10;
const MOST_ROWS = 25;

export const name = "Nearest neighbours";

export const facts = ({ metric, kernel, k, radius, weights, index }) => ({
  Distance: withParameters(kernel ?? metric),
  Neighbours: k ?? `All within ${number(radius)}`,
  "Vote weights": weights,
  ...hashingFacts(index),
});

export const mapOptions = (card) => ({ include: card.probabilities ? ["probabilities"] : [] });

export function gist(card, { neighbors, prediction, ballots, examples_withheld }) {
  if (examples_withheld) return "The answer goes by the most similar examples.";
  if (ballots) return "The most probable answer, going by the most similar examples.";
  if (!neighbors.length) return "No training example is like this case.";
  const similar = `the ${count(neighbors.length, "most similar example")}`;
  if (card.step_back) return `An average of ${similar}, taken in transformed units.`;
  if (card.task === "regression") return `The ${card.weights === "uniform" ? "" : "weighted "}average of ${similar}.`;
  return `${neighbors.filter(({ label }) => label === prediction).length} of ${similar} had this answer.`;
}

/** The table has those `listed`, with a column for each measure. The map has `all`, up to `radius` by their weight. */
export function examples({ card, answer }) {
  const all = answer.explanation.neighbors;
  return {
    all,
    listed: all.slice(0, MOST_ROWS),
    measures: {
      ...(all[0]?.distance !== null && { Distance: ({ distance }) => number(distance) }),
      ...(all[0]?.weight !== null && { Say: ({ weight }) => `${number(100 * weight)}%` }),
    },
    footnote: all.length > MOST_ROWS && `The nearest ${MOST_ROWS} of ${all.length}.`,
    marker: ({ weight, label }) => ({ weight: weight ?? 1, place: placeOf(card, label) }),
    radius: 5,
  };
}

function voters(card, neighbors, digits) {
  if (neighbors[0]?.weight === null) return unmeasured(card, neighbors, digits);
  const row = (name, share, place, kind) => ({ name, share, place, kind });
  const rows = neighbors.slice(0, MOST_LISTED).map((neighbor, at) => {
    const name = [tag(card, neighbor.label, digits), h("span", { class: "soft" }, ` · ${exampleName(neighbor, at)}`)];
    return row(name, neighbor.weight, card.task === "regression" ? 0 : placeOf(card, neighbor.label));
  });
  const others = neighbors.slice(MOST_LISTED);
  if (others.length) rows.push(row(count(others.length, "other"), sum(others.map(({ weight }) => weight)), -1, "rest"));
  return percentBars(rows);
}

/** Inside calibration or one-vs-rest, each member holds a vote of its own. */
function ballotParts(card, { ballots, neighbors }) {
  const part = ({ member, classes }) => {
    const contest = classes[0] === null ? `: ${labelText(card, classes[1])} against the rest` : "";
    const own = neighbors.filter((neighbor) => neighbor.member === member);
    return h("div", { class: "part" }, h("h3", {}, `Vote ${member + 1}${contest}`), voters(card, own));
  };
  return [hint("The probabilities are made from these votes, and the answer goes by them."), ballots.map(part), rowNumbersHint(neighbors)];
}

export function working({ card, answer }) {
  const { neighbors, probabilities, tie, ballots } = answer.explanation;
  const heading = h("h2", {}, "How the neighbours voted");
  if (answer.explanation.examples_withheld) {
    return [heading, hint("Who voted is withheld."), probabilities && shareBars(card, probabilities, 6)];
  }
  if (ballots) return [heading, ballotParts(card, answer.explanation)];
  if (!neighbors.length) return [heading, h("p", {}, "No training example is near enough to vote.")];
  const equal = card.weights === "uniform";
  return [
    heading,
    hint(
      `The model found the ${count(neighbors.length, "training example")} most like this case. `,
      equal ? "Each has an equal say." : "The nearer one is, the more say it has.",
      card.task === "regression" && ` The ${card.step_back ? "result" : "answer"} is the average of their values.`,
    ),
    h(
      "div",
      { class: "part" },
      h("h3", {}, "Each vote, nearest first"),
      voters(card, neighbors, targetDigits(answer.explanation)),
      equal && 1000 % neighbors.length > 0 && hint("Equal shares are rounded up or down so that they make 100%."),
      rowNumbersHint(neighbors),
    ),
    probabilities && h("div", { class: "part" }, h("h3", {}, "The count"), shareBars(card, probabilities, 6)),
    hashingHint(answer.explanation),
    tie.vote && h("p", { class: "warning" }, "The vote was tied, and went to the class that sorts first."),
    tie.distance && hint("Another example was just as near as the last one. The earlier row was taken."),
  ];
}
