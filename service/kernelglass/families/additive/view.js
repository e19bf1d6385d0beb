// Additive models: the waterfall of a linear model, and under it each term's shape with this case marked on it.
import { closer, opener } from "../../display/bars.js";
import { h, hint } from "../../display/dom.js";
import { folded } from "../../display/folds.js";
import { count, signed } from "../../display/format.js";
import { sidesOf } from "../../display/marks.js";
import * as sums from "../../workings/sums.js";
import { grid } from "./pairs.js";
import { categories, curve } from "./shapes.js";

const MOST_SHAPES = 6;

export * from "../../workings/sums.js";

export const name = "Additive model";

/** Each shape needs this case's own contribution. */
export function explainOptions(view) {
  const hasShapes = view.card.terms?.some(({ shape }) => shape);
  return { ...sums.explainOptions(view), ...(hasShapes && view.fallback === 0 && { top: "all" }) };
}

const keyOf = ({ features }) => JSON.stringify(features.toSorted());

/** The card's terms of this sum, each with this case's `value` and its `axes`, largest first. */
function termsOf({ card, values }, own) {
  const added = new Map(own.contributions.map((each) => [keyOf(each), each.value]));
  // A reply never lists a contribution of 0.
  const unlisted = own.rest.positive.count + own.rest.negative.count ? undefined : 0;
  const numbers = new Set(card.features.filter(({ type }) => type === "number").map(({ name }) => name));
  const axis = (name) => ({ name, own: values.get(name) ?? null, isNumber: numbers.has(name) });
  return (card.terms ?? [])
    .filter(({ member, label }) => member === own.member && label === own.label)
    .map((term) => ({ ...term, value: added.get(keyOf(term)) ?? unlisted, axes: term.features.map(axis) }))
    .filter(({ value }) => value !== undefined)
    .sort((a, b) => Math.abs(b.value) - Math.abs(a.value));
}

/** One scale for all single features, so that a steeper curve is a stronger effect. */
function spanOf(terms) {
  const heights = terms.filter(({ axes }) => axes.length === 1).flatMap(({ shape, value }) => [...shape.values, value]);
  return [heights.reduce((a, b) => Math.min(a, b), 0), heights.reduce((a, b) => Math.max(a, b), 0)];
}

export function working(view, own) {
  const { card } = view;
  const all = termsOf(view, own);
  const terms = all.filter(({ shape }) => shape);
  if (!terms.length) return sums.working(view, own);
  const setting = { card, sides: sidesOf(card, own), span: spanOf(terms) };
  const figure = (term) => {
    const isCurve = term.axes[0].isNumber && term.shape.at[0][0] !== null;
    const draw = term.axes.length > 1 ? grid : isCurve ? curve : categories;
    const caption = h("figcaption", {}, `${sums.caption(view, term)} adds `, h("b", {}, signed(term.value)));
    return h("figure", {}, caption, draw(term, setting));
  };
  const figures = (fold) => {
    const others = terms.length - fold.most;
    const buttons = [others > 0 && opener(fold, count(others, "other chart")), closer(fold)].filter(Boolean);
    const shown = terms.slice(0, fold.most).map(figure);
    return h("div", { class: "shapes" }, shown, buttons.length > 0 && h("p", { class: "spread" }, buttons));
  };
  const shapeless = all.filter(({ shape }) => !shape).map(sums.subject);
  return [
    sums.working(view, own),
    h("h2", {}, "What other values would add"),
    hint("Each chart shows what a feature, or a pair of them, adds whatever the others are. The dot is this case."),
    folded(card, "shapes", MOST_SHAPES, figures),
    shapeless.length > 0 && hint(`The model gives no chart for: ${shapeless.join("; ")}.`),
  ];
}
