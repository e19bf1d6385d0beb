// A tree in brackets, drawn from its root down.
import { drawNodes, widthOf } from "./nodes.js";

const LEVEL = 42;
const GAP = 6;

export const noun = "node";
export const most = 250;

/** The nodes in preorder, as the shares are. The server has checked the brackets. */
export function read(text) {
  const [labels, edges, opened] = [[], [], []];
  for (const [, bracket, label] of text.matchAll(/(\(?)\s*([^\s()]+)|\)/g)) {
    if (label === undefined) {
      opened.pop();
      continue;
    }
    if (opened.length) edges.push([opened.at(-1), labels.length]);
    if (bracket) opened.push(labels.length);
    labels.push(label);
  }
  return { labels, edges };
}

/** `(VP V (PP P NP))` is "VP made of V + PP (made of P + NP)". Labels that only the tree's leaves have are quoted. */
export function patternText(pattern, tree) {
  const { labels, edges } = read(pattern);
  const branches = new Set(tree.edges.map(([parent]) => tree.labels[parent]));
  const childrenOf = (at) => edges.filter(([parent]) => parent === at).map(([, child]) => child);
  const madeOf = (at) => `made of ${childrenOf(at).map(part).join(" + ")}`;
  function part(at) {
    if (childrenOf(at).length) return `${labels[at]} (${madeOf(at)})`;
    return branches.has(labels[at]) || labels[at].endsWith("…") ? labels[at] : `“${labels[at]}”`;
  }
  return edges.length ? `${labels[0]} ${madeOf(0)}` : pattern;
}

/** Each node stands in the middle of a strip that is wide enough for all below it. */
export function draw(tree, shade) {
  const { labels, edges } = tree;
  const below = labels.map(() => 0);
  const strip = (at) => Math.max(below[at], widthOf(labels[at]) + GAP);
  for (const [parent, child] of edges.toReversed()) below[parent] += strip(child);
  const points = [[0, 0]];
  const free = [-below[0] / 2];
  for (const [parent, child] of edges) {
    points[child] = [free[parent] + strip(child) / 2, points[parent][1] + LEVEL];
    free[parent] += strip(child);
    free[child] = points[child][0] - below[child] / 2;
  }
  return drawNodes(tree, points, shade, "A tree");
}
