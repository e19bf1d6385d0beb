// Numbers as people type them, and the range that a field prints.

const PLAIN = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
// Each way to write a number: what stands between thousands, and the decimal sign.
const STYLES = [
  [",", "."],
  [".", ","],
  [" ", "."],
  [" ", ","],
];

const tidy = (text) => text.trim().replace("−", "-").replace(/[\s'’]/g, " ");

/** Every number that the text is in some country: "3,950" is 3950 and 3.95. */
export function readings(typed) {
  const text = tidy(typed);
  const fitting = STYLES.filter(([between, sign]) =>
    new RegExp(`^[-+]?([1-9]\\d{0,2}([${between}]\\d{3})+|\\d+)([${sign}]\\d+)?$`).test(text),
  );
  const numbers = fitting.map(([between, sign]) => Number(text.replaceAll(between, "").replace(sign, ".")));
  return [...new Set(numbers)].filter(Number.isFinite);
}

/** Doubtful text stays text, which the model refuses. */
export function readNumber(typed) {
  const text = tidy(typed);
  if (!text) return null;
  const found = PLAIN.test(text) ? [Number(text)] : readings(text);
  return found.length === 1 && Number.isFinite(found[0]) ? found[0] : typed;
}

/** The known range, or else the usual one, in the digits that a field takes and enough to tell its ends apart. */
export function printedRange({ range, usual }) {
  const ends = range ?? usual;
  if (!ends) return null;
  const scale = Math.max(...ends.map(Math.abs));
  const digits = (range ? 5 : 3) + Math.floor(Math.log10(Math.max(scale / (ends[1] - ends[0] || scale) || 1, 1)));
  const rounded = (end) => end.toPrecision(Math.min(Math.max(digits, Math.abs(end).toFixed().length), 15));
  // Undoing a scaler leaves crumbs such as 4e-16 where 0 was.
  return ends.map((end) => (Math.abs(end) < scale * 1e-12 ? 0 : Number(rounded(end))));
}

/** −1 below the range, 1 above it, and otherwise 0. The printing's own rounding puts no value outside. */
export function sideOfRange(feature, value) {
  const printed = printedRange(feature);
  if (!printed || typeof value !== "number") return 0;
  const [low, high] = feature.range ?? feature.usual;
  return Number(value > Math.max(high, printed[1])) - Number(value < Math.min(low, printed[0]));
}

/** What else the text may mean. A point is a decimal point, but "18.424" is queried where only 18424 fits. */
export function otherReadings(feature, typed) {
  const value = readNumber(typed);
  const others = readings(typed).filter((reading) => reading !== value);
  if (typeof value !== "number") return others;
  const fits = (number) => sideOfRange(feature, number) === 0 && (!feature.whole || Number.isInteger(number));
  return fits(value) ? [] : others.filter(fits);
}
