// A graph, laid out so that distances on the screen follow those along its edges.
import { sum } from "../display/format.js";
import { drawNodes, widthOf } from "./nodes.js";

const ROUNDS = 60;
const STARTS = [0, 1, 2, 3, 4];
const GAP = 18;

export { patternText } from "./surroundings.js";

export const noun = "node";
export const most = 150;

export function read({ nodes, edges, links }) {
  const places = new Map(nodes.map(({ id }, at) => [JSON.stringify(id), at]));
  const place = (id) => places.get(JSON.stringify(id));
  return {
    labels: nodes.map(({ label }) => String(label)),
    edges: (edges ?? links ?? []).map(({ source, target }) => [place(source), place(target)]),
  };
}

/** Between every two nodes. Separate pieces count as a little farther apart than any two joined nodes. */
function hopsOf({ labels, edges }) {
  const hops = labels.map((_, i) => labels.map((_, j) => (i === j ? 0 : Infinity)));
  for (const [from, to] of edges) if (from !== to) hops[from][to] = hops[to][from] = 1;
  hops.forEach((via, k) => hops.forEach((row) => via.forEach((far, j) => (row[j] = Math.min(row[j], row[k] + far)))));
  const apart = Math.max(...hops.flat().filter(Number.isFinite)) / 2 + 2;
  return hops.map((row) => row.map((far) => (Number.isFinite(far) ? far : apart)));
}

/** Starts from the distances to three far-flung nodes, shaken the more the higher `start` is. */
function firstGuess(hops, start) {
  const farthest = (row) => row.indexOf(Math.max(...row));
  const west = hops[farthest(hops[0])];
  const east = hops[farthest(west)];
  const north = hops[farthest(west.map((far, at) => Math.min(far, east[at])))];
  const shake = (at) => (0.1 + start / 2) * Math.sin(at * at + start);
  return hops.map((_, at) => [(west[at] - east[at]) / 2 + shake(-at - 0.5), north[at] / 2 + shake(at)]);
}

/** Stress majorisation: each node moves to where the others, the near ones most of all, would have it. */
function relaxed(hops, start) {
  const points = firstGuess(hops, start);
  const weights = hops.map((row) => row.map((far) => far && far ** -2));
  for (let round = 0; round < ROUNDS && points.length > 1; round++) {
    points.forEach(([x, y], i) => {
      const wish = [0, 0];
      points.forEach(([u, v], j) => {
        const stretch = hops[i][j] / (Math.hypot(x - u, y - v) || 1);
        wish[0] += weights[i][j] * (u + stretch * (x - u));
        wish[1] += weights[i][j] * (v + stretch * (y - v));
      });
      points[i] = wish.map((total) => total / sum(weights[i]));
    });
  }
  return points;
}

/** The best of several starts, since one may leave a ring twisted. */
function layout(hops) {
  const strain = ([x, y], [u, v], far) => far && (Math.hypot(x - u, y - v) / far - 1) ** 2;
  const stress = (points) => sum(points.flatMap((a, i) => points.map((b, j) => strain(a, b, hops[i][j]))));
  return STARTS.map((start) => relaxed(hops, start)).reduce((best, next) => (stress(next) < stress(best) ? next : best));
}

export function draw(graph, shade) {
  const edge = Math.max(...graph.labels.map(widthOf)) + GAP;
  const points = layout(hopsOf(graph)).map((point) => point.map((along) => along * edge));
  return drawNodes(graph, points, shade, "A graph");
}
