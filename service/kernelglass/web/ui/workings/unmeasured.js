// Neighbours whose distances and weights are withheld: only their order is known.
import { h, hint } from "../display/dom.js";
import { folded } from "../display/folds.js";
import { tag } from "../display/marks.js";
import { foldLine, namesAmong } from "../display/whole.js";

const MOST_LISTED = 25;

export function unmeasured(card, neighbors, digits) {
  const nameOf = namesAmong(neighbors);
  const line = (neighbor) => h("li", {}, card.task !== "search" && [tag(card, neighbor.label, digits), " · "], nameOf(neighbor));
  const list = (fold) =>
    h("div", {}, h("ol", {}, neighbors.slice(0, fold.most).map(line)), foldLine(fold, neighbors.length, "example"));
  return [
    folded(card, `order ${neighbors[0]?.member}`, MOST_LISTED, list),
    hint("Only their order is shown, since distances would give away values that the model's owner hides."),
  ];
}
