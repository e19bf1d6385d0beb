// Nearest neighbours: the vote.
import { percentBars, shareBars } from "../../display/bars.js";
import { h, hint, rowNumbersHint } from "../../display/dom.js";
import { folded } from "../../display/folds.js";
import { count, labelText, number, sum, targetDigits } from "../../display/format.js";
import { likenessFacts } from "../../display/likeness.js";
import { placeOf, tag } from "../../display/marks.js";
import { namesAmong } from "../../display/whole.js";
import { average, weightText } from "../../workings/average.js";
import { hashingFacts, hashingHint } from "../../workings/hashing.js";
import { unmeasured } from "../../workings/unmeasured.js";

const MOST_LISTED = 10;

export const name = "Nearest neighbours";

export const facts = ({ metric, kernel, k, radius, weights, index }) => ({
  ...likenessFacts({ kernel, metric }),
  Neighbours: k ?? `All within ${number(radius)}`,
  Say: weights === "uniform" ? "Equal" : "The nearer, the more",
  ...hashingFacts(index),
});

export const mapOptions = (card) => ({ include: card.probabilities ? ["probabilities"] : [] });

/** The table has those `listed`, with a column for each measure. The map has `all`, up to `radius` by their weight. */
export function examples({ card, answer }) {
  const all = answer.explanation.neighbors;
  return {
    all,
    listed: all,
    measures: {
      ...(all[0]?.distance !== null && { Distance: ({ distance }) => number(distance) }),
      ...(all[0]?.weight !== null && { Say: ({ weight }) => weightText(weight) }),
    },
    marker: ({ weight, label }) => ({ weight: weight ?? 1, place: placeOf(card, label) }),
    radius: 5,
  };
}

function votes(card, neighbors, fold) {
  const nameOf = namesAmong(neighbors);
  const rows = neighbors.slice(0, fold.most).map((neighbor) => ({
    name: [tag(card, neighbor.label), h("span", { class: "soft" }, " · ", nameOf(neighbor))],
    share: neighbor.weight,
    place: placeOf(card, neighbor.label),
  }));
  const others = neighbors.slice(fold.most).map(({ weight }) => weight);
  if (others.length) rows.push({ name: count(others.length, "other"), share: sum(others), place: -1, kind: "rest" });
  return percentBars(rows, { span: [0, 1], fold });
}

function voters(card, explanation) {
  const { neighbors } = explanation;
  if (neighbors[0]?.weight === null) return unmeasured(card, neighbors, targetDigits(explanation));
  const draw = (fold) => (card.task === "regression" ? average(explanation, fold) : votes(card, neighbors, fold));
  return folded(card, `voters ${neighbors[0]?.member}`, MOST_LISTED, draw);
}

/** Inside calibration or one-vs-rest, each member holds a vote of its own. */
function ballotParts(card, { ballots, neighbors }) {
  const part = ({ member, classes }) => {
    const contest = classes[0] === null ? `: ${labelText(card, classes[1])} against the rest` : "";
    const own = neighbors.filter((neighbor) => neighbor.member === member);
    return h("div", { class: "part" }, h("h3", {}, `Vote ${member + 1}${contest}`), voters(card, { neighbors: own }));
  };
  return [hint("The probabilities are made from these votes, and the answer goes by them."), ballots.map(part), rowNumbersHint(neighbors)];
}

function whoHasSay(neighbors, equal) {
  if (neighbors.length === 1) return "The training example most like this case has all the say.";
  const found = `The model found the ${count(neighbors.length, "training example")} most like this case.`;
  if (equal) return `${found} Each has an equal say.`;
  const matches = neighbors.filter(({ distance }) => distance === 0).length;
  if (matches === 0 || neighbors.at(-1).weight > 0) return `${found} The nearer one is, the more say it has.`;
  if (matches === 1) return `${found} The one that matches this case exactly has all the say.`;
  return `${found} The ${matches} that match this case exactly share all the say.`;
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
      whoHasSay(neighbors, equal),
      card.task === "regression" && " Each adds its say times its value, which makes their average.",
    ),
    h(
      "div",
      { class: "part" },
      h("h3", {}, "Each vote, nearest first"),
      voters(card, answer.explanation),
      equal && card.task !== "regression" && 1000 % neighbors.length > 0 && hint("Equal shares are rounded up or down so that they make 100%."),
      rowNumbersHint(neighbors),
    ),
    probabilities && h("div", { class: "part" }, h("h3", {}, "The count"), shareBars(card, probabilities, 6)),
    hashingHint(answer.explanation),
    tie.vote && h("p", { class: "warning" }, "The vote was tied, and went to the class that sorts first."),
    tie.distance && hint("Another example was just as near as the last one. The earlier row was taken."),
  ];
}
