// Prints a sum so that its printed parts add up to its printed result. The server has this in core/rounding.py.
import { NEGLIGIBLE, precisionApart, sum } from "./format.js";

const TRUSTED_DIGITS = 12; // of a float that has been summed

const decimalsFor = (value, digits) =>
  Math.abs(value) < NEGLIGIBLE ? 0 : Math.max(digits - 1 - Math.floor(Math.log10(Math.abs(value))), 0);

/** Enough for the result, and for the parts beside one that dwarfs them, unless that takes digits of noise. */
function sumDecimals(parts, total, digits) {
  const [largest = 0, second = 0] = parts.map(Math.abs).sort((a, b) => b - a);
  const wanted = [decimalsFor(largest, 3), decimalsFor(total, digits), second > 1e-6 * largest ? decimalsFor(second, 2) : 0];
  return Math.max(...wanted.filter((each) => each <= decimalsFor(largest, TRUSTED_DIGITS)));
}

/** In units of the last digit. Each part goes up or down to a neighbouring one, so none changes its sign. */
function apportion(parts, total, decimals) {
  const scaled = parts.map((part) => part * 10 ** decimals);
  const units = scaled.map(Math.floor);
  const whole = Math.sign(total) * Math.round(Math.abs(total) * 10 ** decimals);
  const left = (at) => scaled[at] - units[at];
  const inexact = [...units.keys()].filter(left).sort((a, b) => left(b) - left(a));
  for (const at of inexact.slice(0, Math.max(whole - sum(units), 0))) units[at] += 1;
  return { units, whole };
}

function written(units, decimals, plus = "") {
  const digits = String(BigInt(Math.abs(units))).padStart(decimals + 1, "0");
  const point = digits.length - decimals;
  const size = BigInt(digits.slice(0, point)).toLocaleString("en-US") + (decimals ? `.${digits.slice(point)}` : "");
  return (units < 0 ? "−" : units > 0 ? plus : "") + size;
}

/** The texts of the parts, and of the total, which has at least `digits` digits and never loses its sign. */
export function addingUp(parts, total = sum(parts), { digits = 3, plus = "+" } = {}) {
  const decimals = sumDecimals(parts, total, digits);
  const { units, whole } = apportion(parts, total, decimals);
  return {
    amounts: units.map((each) => written(each, decimals, plus)),
    result: total && !whole ? `just ${total > 0 ? "above" : "below"} 0` : written(whole, decimals, plus),
  };
}

const isNoise = (percentage) => Math.abs(percentage) < 1e-10;

/** Shares of 1 as percentages that add up to 100. A doubt is never rounded away to 0% or 100%. */
export function percents(shares, wanted = 1) {
  const parts = shares.map((share) => 100 * share);
  const decimals = parts.every((part) => isNoise(part - Math.round(part))) ? 0 : wanted;
  const { units } = apportion(parts, sum(parts), decimals);
  const whole = 100 * 10 ** decimals;
  return units.map((each, at) => {
    if (decimals && each === 0 && shares[at] > 0) return `<${written(1, decimals)}%`;
    if (decimals && each === whole && shares[at] < 1) return `>${written(whole - 1, decimals)}%`;
    return `${written(each, decimals)}%`;
  });
}

/** The decimals at which the classes' percentages show which side of the threshold they are on, or which one leads. */
export function shareDecimals({ classes, threshold }, shares) {
  const byThreshold = threshold?.on === "probability";
  const compared = byThreshold ? [shares[classes.indexOf(threshold.positive)], threshold.value] : [...shares].sort((a, b) => b - a);
  const [first, second = first] = compared.map((share) => 100 * share);
  return isNoise(first - second) ? 1 : precisionApart(first, second, 1, (value, decimals) => value.toFixed(decimals));
}
