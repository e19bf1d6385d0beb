// A case that is one long vector, and the ways in which programs print one.
import { clipped, count } from "../display/format.js";
import { readNumber } from "./numbers.js";

const FEW = 16;
const MOST_WITH_NAMES = 100;
const MISSING = /^(nan|null|none|na)$/i;

export class UnreadableVector extends Error {}

const isUsed = ({ type }) => type !== "unused";

/** Whether the features are numbers that nobody would type one by one, such as x0 to x383. */
export function isVector({ features }) {
  const used = features.filter(isUsed);
  const stems = new Set(used.map(({ name }) => name.replace(/\d+/g, "")));
  const areAlike = stems.size === 1 || used.length > MOST_WITH_NAMES;
  return used.length > FEW && areAlike && used.every(({ type }) => type === "number");
}

/** What stands around a list, such as `array(` and `, dtype=float32)`, is no part of it. */
function insideBrackets(text) {
  if (!/[[\]]/.test(text)) return text.replace(/^\s*[({]([^]*)[)}]\s*$/, "$1");
  if (text.split("[").length !== text.split("]").length)
    throw new UnreadableVector("A bracket is missing, so the vector may be cut off. Copy all of it.");
  const lists = [...text.matchAll(/\[([^[\]]*)\]/g)].map(([, list]) => list.trim());
  const isColumn = lists.every((list) => !/[\s,;]/.test(list));
  if (lists.length > 1 && !isColumn) throw new UnreadableVector(`This holds ${lists.length} vectors. Paste one.`);
  return lists.join(" ");
}

/** Commas stand between the numbers, unless something else does: then one inside a number is a decimal comma. */
function wordsOf(list) {
  const bare = list.trim().replace(/,$/, "");
  const betweenCommas = bare.split(",").map((word) => word.trim());
  if (bare && !betweenCommas.some((word) => /[\s;]/.test(word))) return betweenCommas;
  return bare.split(/,?[\s;]+/).filter(Boolean);
}

function numberOf(word, at) {
  if (!word) throw new UnreadableVector(`Value ${at + 1} is empty. Write a number between the commas.`);
  const value = MISSING.test(word) ? null : readNumber(word);
  if (typeof value !== "string") return value;
  throw new UnreadableVector(`Value ${at + 1}, "${clipped(word, 30)}", is not a number such as -0.25 or 1e-3.`);
}

/** The values by feature. The text has one for each feature, or for each that the model uses. */
export function readVector(text, features) {
  const plain = text.replace(/\b(?:np|numpy)\.(?:float|u?int)\d+\(([^()]*)\)/g, "$1");
  if (/\.\.\.|…/.test(plain))
    throw new UnreadableVector('The "..." stands for numbers that were not printed. Paste the result of vector.tolist().');
  const numbers = wordsOf(insideBrackets(plain)).map(numberOf);
  const fitting = [features, features.filter(isUsed)].find(({ length }) => length === numbers.length);
  if (!fitting) throw new UnreadableVector(`This has ${count(numbers.length, "number")}, but the model takes ${features.length}.`);
  return new Map(fitting.flatMap((feature, at) => (isUsed(feature) ? [[feature.name, numbers[at]]] : [])));
}
