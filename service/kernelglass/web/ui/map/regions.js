// Paints a grid of answers: each pixel blends the cells around it.
import { colourName, placeOf, sidesOf } from "../display/marks.js";

const PIXELS = 640;

function rgb(name) {
  const hex = getComputedStyle(document.documentElement).getPropertyValue(name).trim();
  return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
}

/** For each pixel along an axis, the cells that it blends and their weights. Bands blend only at their edges. */
function blends(axis, cells, rounded) {
  return Array.from({ length: PIXELS }, (_, pixel) => {
    const position = (pixel + 0.5) / PIXELS;
    if (!axis.smooth) {
      // Two labels are level on the pixels beside an edge, which draws the boundary there.
      const beside = rounded ? [Math.max(pixel - 1, 0), Math.min(pixel + 1, PIXELS - 1)] : [pixel];
      const touched = [...new Set(beside.map((at) => Math.floor(((at + 0.5) / PIXELS) * cells)))];
      return touched.map((cell) => ({ cell, weight: 1 / touched.length }));
    }
    const exact = position * (cells - 1);
    const near = rounded ? Math.round(exact) : Math.floor(exact);
    const off = exact - near;
    // A quadratic spline rounds off the steps that bare labels would leave.
    const weights = rounded ? [(0.5 - off) ** 2 / 2, 0.75 - off ** 2, (0.5 + off) ** 2 / 2] : [0, 1 - off, off];
    const parts = weights.map((weight, at) => ({ cell: Math.min(Math.max(near + at - 1, 0), cells - 1), weight }));
    return parts.filter(({ weight }) => weight > 0);
  });
}

export const isScored = ({ cells }) =>
  cells.some(Boolean) && cells.every((cell) => !cell || typeof cell.score === "number");

export function scoreRange({ cells }) {
  const scores = cells.filter(Boolean).map(({ score }) => score);
  return [Math.min(...scores), Math.max(...scores)];
}

/** Two colours that deepen away from the boundary, or in regression from the middle value. */
function scoreShader(card, grid, shade) {
  const [low, high] = scoreRange(grid);
  const middle = card.task === "regression" ? (low + high) / 2 : 0;
  const reach = card.task === "classification" ? [1.3, 1.3] : [middle - low || 1, high - middle || 1];
  const sides = sidesOf(card, { negative: card.classes?.[0], positive: card.classes?.[1] });
  const colours = sides.map(({ place }) => rgb(colourName(place)));
  const scores = Float64Array.from(grid.cells, (cell) => cell?.score - middle);
  const least = card.task === "regression" ? 0 : 0.12;
  return (xs, ys) => {
    let score = 0;
    for (const y of ys) for (const x of xs) score += x.weight * y.weight * scores[y.cell * grid.columns + x.cell];
    if (Number.isNaN(score)) return shade(colours[0], 0, 0);
    const side = Number(score > 0);
    shade(colours[side], least + (0.66 - least) * Math.min(Math.abs(score) / reach[side], 1) ** 1.3, 0);
  };
}

/** The colour of the label with the most weight, and a line where two are level. */
function labelShader(card, grid, shade) {
  const labels = [...new Set(grid.cells.map((cell) => cell?.label))];
  const colours = labels.map((label) => rgb(label === undefined ? "--panel" : colourName(placeOf(card, label))));
  const owners = Int32Array.from(grid.cells, (cell) => labels.indexOf(cell?.label));
  const certainties = Float64Array.from(grid.cells, (cell) => cell?.certainty ?? 0.85);
  const shares = new Float64Array(labels.length);
  const lineWidth = Math.min((2.6 * Math.max(grid.columns, grid.rows)) / PIXELS, 1);
  return (xs, ys) => {
    let [best, certainty] = [0, 0];
    shares.fill(0);
    for (const y of ys) {
      for (const x of xs) {
        const cell = y.cell * grid.columns + x.cell;
        shares[owners[cell]] += x.weight * y.weight;
        certainty += x.weight * y.weight * certainties[cell];
        if (shares[owners[cell]] > shares[best]) best = owners[cell];
      }
    }
    let second = 0;
    for (let at = 0; at < shares.length; at++) if (at !== best) second = Math.max(second, shares[at]);
    shade(colours[best], 0.08 + 0.4 * certainty ** 2, Math.max(1 - (shares[best] - second) / lineWidth, 0));
  };
}

export function paintRegions(canvas, card, [across, up], grid) {
  const image = new ImageData(PIXELS, PIXELS);
  const [ground, ink] = [rgb("--panel"), rgb("--ink")];
  let offset = 0;
  const shade = (colour, depth, line) => {
    for (let channel = 0; channel < 3; channel++) {
      const tint = ground[channel] + depth * (colour[channel] - ground[channel]);
      image.data[offset++] = tint + line * (ink[channel] - tint);
    }
    image.data[offset++] = 255;
  };
  const scored = isScored(grid);
  const shader = (scored ? scoreShader : labelShader)(card, grid, shade);
  const columns = blends(across, grid.columns, !scored);
  for (const ys of blends(up, grid.rows, !scored).reverse()) for (const xs of columns) shader(xs, ys);
  canvas.width = canvas.height = PIXELS;
  canvas.getContext("2d").putImageData(image, 0, 0);
}
