// A tree, drawn in one strip for each level, so that a level can be as tall as the words beside it.
import { svg } from "../../display/dom.js";
import { count, labelText } from "../../display/format.js";
import { colourOf, placeOf, shapeOf } from "../../display/marks.js";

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

/** The nodes of each level. Each has those `below` it, and its place `x` in percent. */
function levelsOf(nodes, most) {
  let ends = 0;
  const levels = [];
  const place = (id, depth) => {
    const node = { ...nodes.get(id) };
    (levels[depth] ??= []).push(node);
    node.below = depth + 1 < most ? (node.children ?? []).map((child) => place(child, depth + 1)) : [];
    node.at = node.below.length ? (node.below[0].at + node.below[1].at) / 2 : ends++;
    return node;
  };
  place(0, 0);
  for (const node of levels.flat()) node.x = 4 + (92 * (node.at + 0.5)) / ends;
  return levels;
}

const branch = (from, to, allRows) =>
  svg("path", {
    class: to.taken ? "branch taken" : "branch",
    d: `M${from.x} 0C${from.x} 50 ${to.x} 50 ${to.x} 100`,
    "stroke-width": (to.taken ? 2 : 1) + (4 * to.rows) / allRows,
  });

function dot(card, node) {
  const isEnd = !node.below.length && "prediction" in node;
  const at = !isEnd ? -1 : card.task === "regression" ? 0 : placeOf(card, node.prediction);
  const size = node.taken ? (isEnd ? 8 : 4) : isEnd ? 3.5 : 2;
  const withheld = card.task === "regression" && node.prediction === null;
  const about = isEnd && !withheld ? `: ${node.leaf ? "" : "more tests, overall "}${labelText(card, node.prediction)}` : "";
  const shape = svg(
    "path",
    {
      class: `node ${node.taken ? "taken" : ""} ${isEnd ? (node.leaf ? "leaf" : "folded") : ""}`,
      d: shapeOf(at),
      transform: `scale(${size})`,
      "--colour": colourOf(at),
    },
  );
  const reading = count(node.rows, "training example") + about;
  return svg("svg", { x: `${node.x}%`, "data-part": true, "aria-label": reading }, svg("circle", { class: "reach", r: 9 }), shape);
}

/** A strip has a level's nodes along its top. Its branches stretch to its bottom, where the next strip begins. */
export function strips(card, path, leaf, most) {
  const levels = levelsOf(nodesOf(card, path, leaf), most);
  const [[root]] = levels;
  return levels.map((nodes) => {
    const branches = nodes.map((node) => node.below.map((child) => branch(node, child, root.rows)));
    const takenLast = nodes.toSorted((a, b) => Boolean(a.taken) - Boolean(b.taken));
    return svg(
      "svg",
      { class: "strip", "aria-hidden": "true" },
      svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, branches),
      takenLast.map((node) => dot(card, node)),
    );
  });
}
