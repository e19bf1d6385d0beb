// What is drawn over the map's regions: lines, the regions' names, the examples and the query.
import { h, svg } from "../display/dom.js";
import { number, sum } from "../display/format.js";
import { classesOf, colourOf, placeOf, shapeOf, tag } from "../display/marks.js";
import { own } from "../panels/examples.js";
import { roundLevels } from "./axis.js";
import { contour } from "./contours.js";
import { isScored, scoreRange } from "./regions.js";

export const SIZE = 500;
const MOST_EXAMPLES = 300;
const MOST_TIES = 10;

/** Along bands each cell is repeated, so that a line runs straight across its band. */
export function stretched({ columns, rows, numbers }, [across, up]) {
  const length = (axis, cells) => (axis.smooth ? cells : cells * Math.ceil(200 / cells));
  const [wide, tall] = [length(across, columns), length(up, rows)];
  const source = (at) =>
    Math.floor((Math.floor(at / wide) * rows) / tall) * columns + Math.floor(((at % wide) * columns) / wide);
  return { columns: wide, rows: tall, numbers: Array.from({ length: wide * tall }, (_, at) => numbers[source(at)]) };
}

export const line = (kind, grid, axes, level) =>
  svg("path", { class: kind, d: contour(stretched(grid, axes), level, SIZE) });

export function scoreLines(card, axes, grid, hasMargins) {
  if (!isScored(grid)) return [];
  const scores = { ...grid, numbers: grid.cells.map((cell) => cell?.score) };
  if (card.task === "regression")
    return roundLevels(...scoreRange(grid)).map((level) => line("level", scores, axes, level));
  const margins = hasMargins ? [-1, 1] : [];
  return [line("boundary", scores, axes, 0), ...margins.map((level) => line("margin", scores, axes, level))];
}

function pointOf(axes, valueOf) {
  const [x, y] = axes.map((axis) => axis.positionOf(valueOf(axis.name)));
  return x === null || y === null ? null : { x: x * SIZE, y: (1 - y) * SIZE };
}

const pointOfExample = (axes, { features }) => pointOf(axes, (name) => own(features, name));

const drawnExamples = (axes, examples) =>
  (examples?.all.slice(0, MOST_EXAMPLES) ?? []).filter((example) => pointOfExample(axes, example));

export function markers({ values }, axes, examples) {
  const query = pointOf(axes, (name) => values.get(name));
  const shown = drawnExamples(axes, examples);
  const weights = shown.map((example) => examples.marker(example).weight);
  // Where many count alike, all are drawn smaller, so that they do not bury the regions.
  const largest = Math.max(...weights, sum(weights) / 6) || 1;
  const [ties, shapes] = [[], []];
  for (const example of shown) {
    const point = pointOfExample(axes, example);
    const { weight, place } = examples.marker(example);
    const share = weight / largest;
    const radius = 2.8 + examples.radius * Math.sqrt(share);
    const transform = `translate(${point.x} ${point.y}) scale(${radius})`;
    shapes.push(
      svg("path", {
        class: share > 0.1 ? "example strong" : "example",
        d: shapeOf(place),
        transform,
        "--colour": colourOf(place),
      }),
    );
    if (query && share > 0.1 && ties.length < MOST_TIES)
      ties.push(svg("line", { class: "tie", x1: query.x, y1: query.y, x2: point.x, y2: point.y }));
  }
  return [ties, shapes, query && pin(query.x, query.y, 9)];
}

const pin = (cx, cy, r) => [
  svg("circle", { class: "pin", cx, cy, r }),
  svg("circle", { class: "pin-centre", cx, cy, r: r / 3 }),
];

/** Every class on the map, be it as a region or only as an example. */
function labelsShown(card, { axes, grid }, examples) {
  const places = new Set(drawnExamples(axes, examples).map((example) => examples.marker(example).place));
  const ofExamples = classesOf(card).filter((label) => places.has(placeOf(card, label)));
  const ofRegions = grid.cells.filter(Boolean).map(({ label }) => label);
  return [...new Set([...ofRegions, ...ofExamples])].sort((a, b) => placeOf(card, a) - placeOf(card, b));
}

export function legend({ card, family }, painted, examples) {
  const { grid, numbers, hasMargins } = painted;
  const entry = (drawing, text) =>
    h("span", {}, svg("svg", { class: "sample", viewBox: "0 0 22 16", "aria-hidden": "true" }, drawing), text);
  const stroke = (kind) => svg("path", { class: kind, d: "M0 8H22" });
  const refusals = grid.cells.includes(null) && h("span", {}, "Blank: the model gives no answer");
  const query = entry(pin(11, 8, 6), "this case");
  if (card.task === "regression") {
    const [low, high] = scoreRange(grid);
    const ramp = isScored(grid) && h("span", {}, number(low), h("span", { class: "ramp" }), number(high));
    return [query, ramp, family.legend?.(card), refusals];
  }
  const labels = labelsShown(card, painted, examples);
  return [
    query,
    labels.map((label) => h("span", {}, tag(card, label), numbers.has(label) && ` (${numbers.get(label)})`)),
    entry(stroke("boundary"), "boundary"),
    hasMargins && entry(stroke("margin"), "margin (±1)"),
    family.legend?.(card),
    refusals,
  ];
}
