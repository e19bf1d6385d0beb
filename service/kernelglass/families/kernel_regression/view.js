// Kernel ridge regression and Gaussian processes: one ledger over all the training rows.
import { h, hint } from "../../display/dom.js";
import { number, withParameters } from "../../display/format.js";
import { ledger } from "../../workings/ledger.js";

export { examples, legend } from "../../workings/ledger.js";

export const name = "Kernel regression";

function kernelText(kernel, inProduct = false) {
  if (kernel.name === "product") return kernel.kernels.map((each) => kernelText(each, true)).join(" × ");
  if (kernel.name === "constant") return number(kernel.value);
  if (kernel.name !== "sum") return withParameters({ ...kernel, name: kernel.name.replaceAll("_", " ") });
  const text = kernel.kernels.map((each) => kernelText(each)).join(" + ");
  return inProduct ? `(${text})` : text;
}

export const facts = ({ kernel }) => ({ Kernel: kernelText(kernel) });

export const decisions = (explanation) => explanation.decisions;

export function gist(card, { std }) {
  const spread = std == null ? "" : ` Give or take ${number(std)}, which is one standard deviation.`;
  return `A starting point, moved up and down by the training examples.${spread}`;
}

export const working = ({ card }, decision) => [
  h("h2", {}, "How it adds up"),
  hint("Each training example pulls one way. From the starting point, the pulls add up to the result."),
  ledger(card, decision),
];
