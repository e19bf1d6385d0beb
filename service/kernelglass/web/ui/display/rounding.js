// Prints a sum so that its printed parts add up to its printed result. The server has this in core/rounding.py.
import { NEGLIGIBLE, sum } from "./format.js";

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

/** Shares of 1 as percentages that add up to 100. A doubt is never rounded away to 0% or 100%. */
export function percents(shares) {
  const parts = shares.map((share) => 100 * share);
  const decimals = parts.every((part) => Math.abs(part - Math.round(part)) < 1e-10) ? 0 : 1;
  const { units } = apportion(parts, sum(parts), decimals);
  return units.map((each, at) => {
    if (decimals && each === 0 && shares[at] > 0) return "<0.1%";
    return each === 1000 && shares[at] < 1 ? ">99.9%" : `${written(each, decimals)}%`;
  });
}
