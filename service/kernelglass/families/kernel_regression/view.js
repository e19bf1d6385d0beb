// Kernel ridge regression and Gaussian processes: one ledger over all the training rows.
import { h, hint } from "../../display/dom.js";
import { sum } from "../../display/format.js";
import { ledger } from "../../workings/ledger.js";

export { likenessFacts as facts } from "../../display/likeness.js";
export { examples, legend } from "../../workings/ledger.js";

const HUGE = 10; // times the net effect, and times the spread of the examples' values

export const name = "Kernel regression";

export const decisions = (explanation) => explanation.decisions;

function cancelling({ terms, rest, value, intercept, coverage }) {
  if (coverage === null) return null;
  const upward = rest.positive.sum + sum(terms.map(({ term }) => Math.max(term, 0)));
  const downward = upward - (value - intercept);
  const labels = terms.map(({ label }) => label).filter(Number.isFinite);
  const scale = Math.max(Math.abs(value - intercept), Math.max(...labels) - Math.min(...labels));
  if (Math.min(upward, downward) <= HUGE * scale) return null;
  return h(
    "p",
    { id: "cancelling" },
    "These pulls are huge, and nearly cancel. The model sets all their strengths together, so that its answers come close to ",
    "the training values. Where examples are much alike but their values differ, that takes large pulls in opposite directions. ",
    "So one pull says little about how much its example matters: go by the result.",
  );
}

export const working = (view, decision) => [
  h("h2", {}, "How it adds up"),
  hint("Each training example pulls one way. From the starting point, the pulls add up to the result."),
  cancelling(decision),
  ledger(view, decision),
];
