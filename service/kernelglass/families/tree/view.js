// A decision tree: the path, drawn in its tree.
import { shareBars } from "../../display/bars.js";
import { h, hint, menu, svg } from "../../display/dom.js";
import { clipped, count, labelText, targetDigits, valueText } from "../../display/format.js";
import { colourOf, placeOf, shapeOf } from "../../display/marks.js";

const LEVEL = 44; // pixels, as in the style sheet
const WIDTH = 240;
const MOST_LEVELS = 40;
const MOST_ROWS = 10;
const WORDS = { "<=": "is at most", ">": "is above", in: "is", "not in": "is not" };

export const name = "Decision tree";

export const facts = ({ depth }) => ({ "Longest path": count(depth, "test") });

export const explainOptions = () => ({ top: MOST_ROWS });

export const mapOptions = (card) => ({ include: card.probabilities ? ["probabilities"] : [] });

export const decisions = ({ trees }) => trees?.map((tree) => ({ ...tree, negative: null }));

export function gist(card, { path, leaf, trees }) {
  if (trees) return "The most probable answer, going by the leaves that this case reaches.";
  return `After ${count(path.length, "test")}, this case is in a group of ${count(leaf.rows, "training example")}.`;
}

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

function testText({ feature, column, test, like, threshold, categories, absent }) {
  if (absent) return `${feature} lacks the word “${column}”`;
  const subject = column == null || column === feature ? feature : `“${column}” in ${feature}`;
  if (!WORDS[like ?? test]) return `${subject} is ${test}`;
  const words = like ? `is missing, so goes as if it ${WORDS[like]}` : WORDS[test];
  // Never rounded: the test could then be false of the value.
  return `${subject} ${words} ${categories?.map(valueText).join(" or ") ?? threshold ?? "(hidden)"}`;
}

/** The card's outline of the tree, with the path and the branches beside it added. */
function nodesOf(card, path, leaf) {
  const nodes = new Map((card.outline ?? []).map((node) => [node.node, node]));
  const stations = [...path, leaf];
  const add = (node) => nodes.set(node.node, { ...node, ...nodes.get(node.node), taken: node.taken });
  stations.forEach(({ node, rows, left, other }, at) => {
    if (!other) return add({ node, rows, prediction: leaf.prediction, leaf: true, taken: true });
    const onward = stations[at + 1].node;
    add({ node, rows, children: left ? [onward, other.node] : [other.node, onward], taken: true });
    add(other);
  });
  return nodes;
}

function drawing(card, nodes, levels) {
  let ends = 0;
  const placed = [];
  const place = (id, depth) => {
    const node = { ...nodes.get(id), y: (depth + 0.5) * LEVEL };
    node.below = depth + 1 < levels ? (node.children ?? []).map((child) => place(child, depth + 1)) : [];
    node.at = node.below.length ? (node.below[0].at + node.below[1].at) / 2 : ends++;
    placed.push(node);
    return node;
  };
  const root = place(0, 0);
  const x = ({ at }) => 8 + ((at + 0.5) * (WIDTH - 16)) / ends;
  const edge = (from, to) =>
    svg("path", {
      class: to.taken ? "branch taken" : "branch",
      d: `M${x(from)} ${from.y}C${x(from)} ${to.y - LEVEL / 2} ${x(to)} ${to.y - LEVEL / 2} ${x(to)} ${to.y}`,
      "stroke-width": (to.taken ? 2 : 1) + (4 * to.rows) / root.rows,
    });
  const dot = (node) => {
    const isEnd = !node.below.length && "prediction" in node;
    const at = !isEnd ? -1 : card.task === "regression" ? 0 : placeOf(card, node.prediction);
    const size = node.taken ? (isEnd ? 8 : 4) : isEnd ? 4.5 : 2;
    const withheld = card.task === "regression" && node.prediction === null;
    const about = isEnd && !withheld ? `: ${node.leaf ? "" : "more tests, overall "}${labelText(card, node.prediction)}` : "";
    return svg(
      "path",
      {
        class: `node ${node.taken ? "taken" : ""} ${isEnd ? (node.leaf ? "leaf" : "folded") : ""}`,
        d: shapeOf(at),
        transform: `translate(${x(node)} ${node.y}) scale(${size})`,
        "--colour": colourOf(at),
      },
      svg("title", {}, count(node.rows, "training example") + about),
    );
  };
  const height = Math.max(...placed.map(({ y }) => y)) + LEVEL / 2;
  return svg(
    "svg",
    { width: WIDTH, height, viewBox: `0 0 ${WIDTH} ${height}`, preserveAspectRatio: "none", "aria-hidden": "true" },
    placed.map((node) => node.below.map((child) => edge(node, child))),
    placed.map(dot),
  );
}

const level = (text, detail) =>
  h("li", { title: `${text}. ${detail}` }, h("strong", {}, clipped(text, 200)), h("span", { class: "soft" }, detail));

export function working({ card, answer, actions }, decision) {
  const { path, leaf, classes = card.classes } = decision ?? answer.explanation;
  const own = leaf.shares ? classes[leaf.shares.indexOf(Math.max(...leaf.shares))] : leaf.value;
  const prediction = card.threshold && !decision ? answer.explanation.prediction : own;
  const digits = targetDigits(answer.explanation);
  const shown = path.slice(0, MOST_LEVELS - 1);
  const trees = answer.explanation.trees ?? [];
  const names = trees.map(({ member, positive }) => `Tree ${member + 1}, on ${labelText(card, positive)}`);
  const chosen = trees.findIndex(({ member }) => member === decision.member);
  const detail = ({ value, rows, absent }) =>
    `${value == null || absent ? "" : `This case: ${clipped(valueText(value), 40)} · `}${count(rows, "example")} tested`;
  const after = path.length > shown.length ? `After ${count(path.length - shown.length, "more test")}: ` : "";
  return [
    h("h2", {}, "The path through the tree"),
    hint(
      "Each test sends this case down one branch, until it reaches a leaf. Thicker branches had more training ",
      "examples, and a hollow mark stands for further tests.",
      decision && " The probabilities are made from these trees' leaves, and the answer goes by them.",
    ),
    trees.length > 1 && menu("Tree", names, chosen, (at) => actions.show({ decision: at })),
    h(
      "div",
      { class: "tree" },
      drawing(card, nodesOf(card, path, { ...leaf, prediction }), MOST_LEVELS),
      h(
        "ol",
        {},
        shown.map((step) => level(testText(step), detail(step))),
        level(`${after}Leaf: ${labelText(card, prediction, digits)}`, count(leaf.rows, "training example")),
      ),
    ),
    leaf.shares &&
      h(
        "div",
        { class: "part" },
        h("h3", {}, leaf.weighted ? "The classes in this leaf, by weight" : "The classes in this leaf"),
        leafBars(card, classes, leaf.shares),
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

/** A tree in one-vs-rest has "the rest" as a class. */
function leafBars(card, classes, shares) {
  const all = [...card.classes, ...classes.filter((label) => label === null)];
  const spread = all.map((label) => shares[classes.indexOf(label)] ?? 0);
  return shareBars({ ...card, classes: all }, spread, 6);
}
