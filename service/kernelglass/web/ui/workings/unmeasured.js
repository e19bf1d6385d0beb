// Neighbours whose distances and weights are withheld: only their order is known.
import { h, hint } from "../display/dom.js";
import { clipped, exampleName } from "../display/format.js";
import { tag } from "../display/marks.js";

const MOST_LISTED = 25;

export function unmeasured(card, neighbors, digits) {
  const line = (neighbor, at) =>
    h("li", {}, card.task !== "search" && [tag(card, neighbor.label, digits), " · "], clipped(exampleName(neighbor, at), 60));
  return [
    h("ol", {}, neighbors.slice(0, MOST_LISTED).map(line)),
    neighbors.length > MOST_LISTED && hint(`The first ${MOST_LISTED} of ${neighbors.length}.`),
    hint("Only their order is shown, since distances would give away values that the model's owner hides."),
  ];
}
