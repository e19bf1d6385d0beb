// One feature's shape, with this case on it: a curve for a number, and bars for a category.
import { bars, directions } from "../../display/bars.js";
import { h, svg } from "../../display/dom.js";
import { folded } from "../../display/folds.js";
import { count, signed, valueText } from "../../display/format.js";
import { mark } from "../../display/marks.js";
import { printedRange } from "../../form/numbers.js";

const [RIGHT, TOP, BOTTOM] = [292, 10, 106];
const LETTER = 7; // as wide as a digit, or a little wider
const MARGIN = 56; // for a value that has no place on the scale
const MOST_CATEGORIES = 8;

const between = (start, end, share) => start + (end - start) * share;
const text = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);

/** -1 below the numbers that the curve is known at, 1 above them or missing, and otherwise 0. */
const sideOf = (own, first, last) => (own === null || own > last ? 1 : own < first ? -1 : 0);

/** A case beyond the known values stands in a margin, so that a far one does not squash the curve. */
export function curve({ shape, value, axes: [{ own }] }, { sides, span: [low, high] }) {
  const known = shape.at[0].map((at, place) => [at, shape.values[place]]).filter(([at]) => at !== null);
  const [first, last] = [known[0][0], known.at(-1)[0]];
  const side = sideOf(own, first, last);
  const edge = 10 + LETTER * Math.max(signed(low).length, signed(high).length);
  const [left, right] = [edge + (side < 0 ? MARGIN : 0), RIGHT - (side > 0 ? MARGIN : 0)];
  const x = (at) => between(left, right, (at - first) / (last - first || 1));
  const y = (height) => between(BOTTOM, TOP, (height - low) / (high - low || 1));
  // The card samples the curve, so the case may lie in a step between two samples.
  const points = side ? known : [...known, [own, value]].sort(([a], [b]) => a - b);
  const line = points.map(([at, height]) => [x(at), y(height)]);
  const dot = [side ? (side < 0 ? edge + 8 : RIGHT - 8) : x(own), y(value)];
  const isBeyond = side !== 0 && own !== null;
  const ends = printedRange({ range: [first, last] });
  const toward = (arrow, { place, text: name }) => h("p", { class: "sides" }, arrow, mark(place), name);
  return [
    toward("↑ ", sides[1]),
    svg(
      "svg",
      { viewBox: "0 0 300 126", role: "img", "aria-label": `What it adds, from ${ends[0]} to ${ends[1]}` },
      svg("path", { class: "level", d: `M${edge} ${y(0)}H${RIGHT}` }),
      [low, high].map((height) => text(edge - 8, y(height) + 4, "end", signed(height))),
      text(left, BOTTOM + 17, "start", String(ends[0])),
      text(right, BOTTOM + 17, "end", String(ends[1])),
      own === null && text(RIGHT + 6, BOTTOM + 17, "end", "missing"),
      svg("polyline", { class: "boundary", points: line.join(" ") }),
      isBeyond && svg("polyline", { class: "margin", points: [line.at(side < 0 ? 0 : -1), dot].join(" ") }),
      svg("circle", { class: "pin", cx: dot[0], cy: dot[1], r: 4 }),
    ),
    toward("↓ ", sides[0]),
    isBeyond && h("p", { class: "hint" }, "This case is beyond the known values. The dashed part is not to scale."),
  ];
}

/** Of many categories, this case's own and those that add or take away most. */
export function categories({ shape, value, axes: [{ name, own }] }, { card, sides, span }) {
  const heights = new Map(shape.at[0].map((at, place) => [at, shape.values[place]]));
  heights.delete(null);
  heights.set(own, value);
  const weight = (category) => (category === own ? Infinity : Math.abs(heights.get(category)));
  const ranked = [...heights.keys()].sort((a, b) => weight(b) - weight(a));
  const row = ([category, to]) => ({
    name: [valueText(category), category === own && " (this case)"],
    from: 0,
    to,
    amount: signed(to),
    place: sides[Number(to > 0)].place,
    kind: category === own ? "own" : "",
  });
  const list = (fold) => {
    const named = new Set(ranked.slice(0, fold.most));
    const rows = [...heights].filter(([category]) => named.has(category)).map(row);
    const others = heights.size - named.size;
    if (others) rows.push({ name: count(others, "other"), from: 0, to: 0, place: -1, kind: "rest figure" });
    return bars(rows, { span, arrows: true, fold });
  };
  return [directions(sides), folded(card, `categories of ${name}`, MOST_CATEGORIES, list)];
}
