// Labelled nodes and the lines between them, as trees and graphs are drawn.
import { svg } from "../display/dom.js";
import { clipped, count } from "../display/format.js";

export const LONGEST_LABEL = 12;
const HEIGHT = 24;
const SMALLEST_SCALE = 0.5; // A wider drawing scrolls.

export const widthOf = (label) => Math.max(HEIGHT, 8 * Math.min(label.length, LONGEST_LABEL) + 12);

/** `points` are the nodes' centres in pixels, and `edges` are pairs of their places. */
export function drawNodes({ labels, edges }, points, shade, name) {
  const left = Math.min(...points.map(([x], at) => x - widthOf(labels[at]) / 2)) - 2;
  const width = Math.max(...points.map(([x], at) => x + widthOf(labels[at]) / 2)) + 2 - left;
  const top = Math.min(...points.map(([, y]) => y)) - HEIGHT / 2 - 2;
  const height = Math.max(...points.map(([, y]) => y)) + HEIGHT / 2 + 2 - top;
  const node = (label, at) => {
    const size = widthOf(label);
    return svg(
      "g",
      { ...shade?.attributes(at), transform: `translate(${points[at]})` },
      svg("rect", { x: -size / 2, y: -HEIGHT / 2, width: size, height: HEIGHT, rx: HEIGHT / 2 }),
      svg("text", {}, clipped(label, LONGEST_LABEL)),
    );
  };
  return svg(
    "svg",
    {
      class: "nodes",
      viewBox: `${left} ${top} ${width} ${height}`,
      role: "img",
      "aria-label": `${name} of ${count(labels.length, "node")}`,
      "--width": `${width}px`,
      "--least": `${width * SMALLEST_SCALE}px`,
    },
    svg("path", { d: edges.map(([from, to]) => `M${points[from]}L${points[to]}`).join("") }),
    labels.map(node),
  );
}
