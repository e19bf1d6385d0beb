// A decision tree: the path, drawn in its tree.
import { closer, opener, shareBars } from "../../display/bars.js";
import { h, hint, menu } from "../../display/dom.js";
import { folded } from "../../display/folds.js";
import { count, labelText, targetDigits } from "../../display/format.js";
import { inspector } from "../../display/inspector.js";
import { placeOf } from "../../display/marks.js";
import { allRivalsButton } from "../../rival.js";
import { conditionText, testedText } from "./conditions.js";
import { strips } from "./drawing.js";

const MOST_TESTS = 30;
const MOST_ROWS = 10;

export const name = "Decision tree";

export const facts = ({ depth }) => ({ "Longest path": count(depth, "test") });

export const explainOptions = () => ({ top: MOST_ROWS });

export const mapOptions = (card) => ({ include: card.probabilities ? ["probabilities"] : [] });

export const decisions = ({ trees }) => trees?.map((tree) => ({ ...tree, negative: null }));

export function examples({ card, answer }, decision) {
  const { examples: all = [], attached_rows: total } = (decision ?? answer.explanation).leaf;
  return {
    all,
    listed: all,
    measures: {},
    footnote: total > all.length && `The first ${all.length} of the ${count(total, "example")} in this leaf.`,
    marker: ({ label }) => ({ weight: 1, place: placeOf(card, label) }),
    radius: 4,
  };
}

function testWords(step) {
  const own = step.value == null || step.absent ? "" : `This case: ${testedText(step)} · `;
  return [h("strong", {}, conditionText(step)), h("span", { class: "soft" }, `${own}${count(step.rows, "example")} tested`)];
}

/** Each test beside its level of the drawing. Other branches may go deeper than the path. */
function pathFigure(card, path, leaf, digits, fold) {
  const shown = path.slice(0, fold.most);
  const others = path.length - shown.length;
  const words = [
    ...shown.map(testWords),
    ...(others ? [opener(fold, count(others, "more test"))] : []),
    [h("strong", {}, `Leaf: ${labelText(card, leaf.prediction, digits)}`), h("span", { class: "soft" }, count(leaf.rows, "training example"))],
  ];
  const levels = strips(card, path, leaf, fold.most + 1);
  const figure = h(
    "div",
    { class: "tree" },
    h("ol", {}, words.map((each, at) => h("li", { class: "storey" }, h("div", {}, levels[at]), h("p", {}, each)))),
    levels.slice(words.length).map((strip) => h("div", { class: "storey" }, h("div", {}, strip))),
    closer(fold),
  );
  return inspector(figure, "node");
}

export function working(view, decision) {
  const { card, answer, actions } = view;
  const { path, leaf, classes = card.classes } = decision ?? answer.explanation;
  const own = leaf.shares ? classes[leaf.shares.indexOf(Math.max(...leaf.shares))] : leaf.value;
  const prediction = card.threshold && !decision ? answer.explanation.prediction : own;
  const digits = targetDigits(answer.explanation);
  const trees = answer.explanation.trees ?? [];
  const names = trees.map(({ member, positive }) => `Tree ${member + 1}, on ${labelText(card, positive)}`);
  const chosen = trees.findIndex(({ member }) => member === decision.member);
  return [
    h("h2", {}, "The path through the tree"),
    hint(
      "Each test sends this case down one branch, until it reaches a leaf. Thicker branches had more training ",
      "examples, and a hollow mark stands for further tests.",
      decision && " The probabilities are made from these trees' leaves, and the answer goes by them.",
    ),
    trees.length > 1 &&
      h(
        "div",
        { class: "choices" },
        menu("Tree", names, chosen, (at) => actions.show({ decision: at })),
        trees[0].classes.includes(null) && allRivalsButton(view, trees.map(({ positive }) => positive)),
      ),
    folded(card, "path", MOST_TESTS, (fold) => pathFigure(card, path, { ...leaf, prediction }, digits, fold)),
    leaf.shares &&
      h(
        "div",
        { class: "part" },
        h("h3", {}, leaf.weighted ? "The classes in this leaf, by weight" : "The classes in this leaf"),
        shareBars(card, leaf.shares, 6, classes),
        leaf.weighted && weighting(card, classes, leaf.counts),
      ),
  ];
}

function weighting(card, classes, counts = []) {
  const told = (rows, at) => rows > 0 && `${labelText(card, classes[at])}: ${count(rows, "example")}`;
  const known = counts.map(told).filter(Boolean);
  return hint(
    "These shares go by the weights used in training, and not by the number of examples.",
    known.length > 0 && ` This leaf holds ${known.join("; ")}.`,
  );
}
