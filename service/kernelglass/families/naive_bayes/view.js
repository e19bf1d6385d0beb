// Naive Bayes: a waterfall from the log prior through each feature's or word's evidence.
import { h, hint } from "../../display/dom.js";
import * as sums from "../../workings/sums.js";

export * from "../../workings/sums.js";

export const name = "Naive Bayes";

const VARIANTS = { gaussian: "Gaussian", multinomial: "Multinomial", complement: "Complement", bernoulli: "Bernoulli" };

export const facts = ({ variant }) => ({ Variant: VARIANTS[variant] });

export const decisions = (explanation, card) =>
  sums.decisions(explanation, card).map((own) => ({ ...own, interceptName: "Log prior" }));

export function gist(card, explanation) {
  const [own] = explanation.sums;
  if (!own.contributions.length) return "The class under which this case is most likely.";
  return sums.gist(card, explanation);
}

export function working(view, own) {
  const prior =
    view.card.variant === "complement"
      ? "This variant starts every class from 0."
      : "The log prior says how common the class is.";
  const withheld = !own.contributions.length && (view.card.redact.length > 0 || view.answer.explanation.examples_withheld);
  return [
    sums.working(view, own),
    hint(`${prior} Each step says how much likelier that value or word is in this class than in the others.`),
    withheld && h("p", {}, "The steps are given as one sum, since they would show redacted training values."),
  ];
}
