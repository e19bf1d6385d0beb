// Numbers and values as a reader wants them.

export const NEGLIGIBLE = 1e-20; // anything smaller is printed as no amount at all

export function number(value, digits = 3) {
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (size < NEGLIGIBLE) return "almost 0";
  let text;
  if (size >= 1e15) text = size.toExponential(1);
  else if (size >= 10 ** (digits - 1)) text = Math.round(size).toLocaleString("en-US");
  else text = size.toLocaleString("en-US", { maximumSignificantDigits: digits });
  return value < 0 ? `−${text}` : text;
}

const MOST_DIGITS = 17; // of a float

/** The precision at which `print` tells two compared numbers apart. The server has this in explain/wording.py. */
export function precisionApart(first, second, fewest = 3, print = number) {
  let precision = fewest;
  while (first !== second && precision < MOST_DIGITS && print(first, precision) === print(second, precision)) precision += 1;
  return precision;
}

export const sum = (numbers) => numbers.reduce((total, value) => total + value, 0);

export const signed = (value, digits) => (value >= NEGLIGIBLE ? "+" : "") + number(value, digits);

/** Never rounds a doubt away to 0% or 100%. */
export function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  if (share >= 0.995 && share < 1 - 1e-12) return ">99%";
  return `${Math.round(share * 100)}%`;
}

export const count = (size, noun) => `${size.toLocaleString("en-US")} ${noun}${size === 1 ? "" : "s"}`;

export function withParameters({ name, ...parameters }) {
  const numbers = Object.entries(parameters).filter(([, value]) => typeof value === "number");
  return [name, ...numbers.map(([key, value]) => `${key} ${number(value)}`)].join(", ");
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

export function valueText(value) {
  if (value == null) return "missing";
  if (value === "") return "(empty)";
  const isRounded = typeof value === "number" && !Number.isInteger(value) && Math.abs(value) >= NEGLIGIBLE;
  return isRounded ? number(value, 6) : String(value);
}

/** The significant digits that show how a regression's answer and the examples' answers differ. */
export function targetDigits({ prediction, neighbors, decisions, path = [], leaf }) {
  const examples = neighbors ?? decisions?.[0].terms ?? leaf?.examples ?? [];
  const others = [...examples.map(({ label, target }) => target ?? label), ...path.map(({ other }) => other.prediction)];
  const values = [prediction, ...others].filter((value) => typeof value === "number").sort((a, b) => a - b);
  const [size, spread] = [Math.abs(prediction), values.at(-1) - values[0]];
  if (!(spread > 1e-10 * size)) return 4;
  return Math.max(Math.floor(Math.log10(size)) - Math.floor(Math.log10(spread)) + 2, 4);
}

export function labelText(card, label, digits = 4) {
  if (label == null) return card.task === "classification" ? "the rest" : "not known";
  if (card.task === "regression") return number(label, digits);
  if (card.task === "novelty") return label === 1 ? "Typical" : "Outlier";
  return label === "" ? "(empty)" : String(label);
}

export function exampleName(example, position) {
  if (example.id != null) return String(example.id);
  return example.training_row == null ? `Example ${position + 1}` : `Row ${example.training_row}`;
}
