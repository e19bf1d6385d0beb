// One axis of the map. Positions along it run from 0 to 1.
import { number, valueText } from "../display/format.js";
import { snapped, stepFor } from "../form/field.js";

const MOST_CATEGORIES = 40;
const MOST_BANDS = 90;
const KEY_STEP = 0.02;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const canBeAxis = ({ type, categories }) =>
  type === "number" || (categories?.length > 0 && categories.length <= MOST_CATEGORIES);

/** About five round numbers between the two. */
export function roundLevels(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= 7);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => snapped((first + at) * step, step));
}

/** A click gives a whole number, so each has a band in the colour of its own answer. */
function wholeAxis(name, first, last) {
  const count = last - first + 1;
  const positionOf = (value) => (typeof value === "number" ? (value - first + 0.5) / count : null);
  const valueAt = (position) => clamp(first + Math.floor(position * count), first, last);
  const levels = count > 1 ? roundLevels(first, last).filter(Number.isInteger) : [first];
  return {
    name,
    smooth: false,
    extent: [first, last],
    positionOf,
    valueAt,
    samples(size) {
      const bands = count <= Math.max(size, MOST_CATEGORIES) ? count : size;
      return Array.from({ length: bands }, (_, index) => valueAt((index + 0.5) / bands));
    },
    moved: (value, steps) => valueAt((positionOf(value) ?? 0.5) + steps / count),
    ticks: levels.map((value) => ({ text: number(value, 6), position: positionOf(value) })),
  };
}

function numberAxis(feature, query, seen) {
  const known = [...(feature.range ?? feature.usual ?? seen), query].filter(Number.isFinite);
  const [least, most] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 0];
  const room = (most - least) * (feature.range ? 0.08 : 0.5) || Math.abs(most) / 2 || 1;
  // Some models refuse negative values, so the axis does not cross 0 without need.
  const low = least >= 0 ? Math.max(least - room, 0) : least - room;
  const high = most + room;
  const [first, last] = [Math.min(Math.ceil(low), Math.round(least)), Math.max(Math.floor(high), Math.round(most))];
  if (feature.whole && last - first < MOST_BANDS) return wholeAxis(feature.name, first, last);
  const step = stepFor(feature, high - low);
  const at = (position) => low + position * (high - low);
  const valueAt = (position) =>
    clamp(
      snapped(at(position), step),
      snapped(Math.ceil(low / step) * step, step),
      snapped(Math.floor(high / step) * step, step),
    );
  const positionOf = (value) => (typeof value === "number" ? (value - low) / (high - low) : null);
  return {
    name: feature.name,
    smooth: true,
    extent: [low, high],
    positionOf,
    valueAt,
    samples: (size) => Array.from({ length: size }, (_, index) => Number(at(index / (size - 1)).toPrecision(10))),
    moved: (value, steps) => valueAt((positionOf(value) ?? 0.5) + steps * Math.max(KEY_STEP, step / (high - low))),
    ticks: roundLevels(low, high).map((value) => ({ text: number(value, 6), position: positionOf(value) })),
  };
}

function categoryAxis({ name, categories }) {
  const positionOf = (value) =>
    categories.includes(value) ? (categories.indexOf(value) + 0.5) / categories.length : null;
  const pick = (index) => categories[clamp(index, 0, categories.length - 1)];
  return {
    name,
    smooth: false,
    named: true,
    extent: categories,
    positionOf,
    valueAt: (position) => pick(Math.floor(position * categories.length)),
    samples: () => categories,
    moved: (value, steps) => pick(categories.indexOf(value) + Math.sign(steps)),
    ticks: categories.map((value) => ({ text: valueText(value), position: positionOf(value) })),
  };
}

// Stands in for the second axis of a model with one feature.
const FLAT = {
  name: null,
  smooth: false,
  extent: [],
  positionOf: () => 0.5,
  valueAt: () => null,
  samples: () => [null],
  moved: () => null,
  ticks: [],
};

/** Where the card has no range, the axis spans the query and the examples' values in `seen`. */
export function axisFor(feature, query, seen) {
  if (!feature) return FLAT;
  return feature.type === "number" ? numberAxis(feature, query, seen) : categoryAxis(feature);
}
