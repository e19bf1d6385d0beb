// Additive models: the waterfall of a linear model, and under it each term's shape with this case marked on it.
import { h, hint } from "../../display/dom.js";
import { shapeFigure } from "./shapes.js";
import * as sums from "../../workings/sums.js";

const MOST_SHAPES = 6;

export * from "../../workings/sums.js";

export const name = "Additive model";

const sameFeatures = (one, other) => one.length === other.length && one.every((name, at) => name === other[at]);

/** A shape's entries for a missing value are worth their room only where this case has none. */
function withoutMissing({ at, values }, own) {
  const keeps = (axis, place) => at[axis][place] != null || own[axis] == null;
  const last = at.length - 1;
  const size = at[last].length;
  return {
    at: at.map((each, axis) => each.filter((_, place) => keeps(axis, place))),
    values: values.filter((_, place) => keeps(last, place % size) && (!last || keeps(0, Math.floor(place / size)))),
  };
}

/** The largest contributions that have a shape, each with that shape. */
function shaped({ card: { terms = [] }, values }, own) {
  const ofSum = terms.filter(({ member, label, shape }) => shape && member === own.member && label === own.label);
  return own.contributions
    .map((each) => ({ ...each, shape: ofSum.find(({ features }) => sameFeatures(features, each.features))?.shape }))
    .filter(({ shape }) => shape)
    .slice(0, MOST_SHAPES)
    .map((each) => ({ ...each, shape: withoutMissing(each.shape, each.features.map((name) => values.get(name))) }));
}

export function working(view, own) {
  const terms = shaped(view, own);
  if (!terms.length) return sums.working(view, own);
  // One scale for all, so that a steeper curve is a stronger effect.
  const heights = terms.flatMap(({ shape, value }) => [...shape.values, value]);
  const range = [Math.min(0, ...heights), Math.max(0, ...heights)];
  return [
    sums.working(view, own),
    h("h2", {}, "What other values would add"),
    hint("Each curve is what a feature adds, whatever the others are. The dot is this case. A pair has a grid."),
    h("div", { class: "shapes" }, terms.map((term) => shapeFigure(view, own, term, range))),
  ];
}
