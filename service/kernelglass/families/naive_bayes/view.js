// Naive Bayes: a waterfall from the log prior through each feature's or word's evidence.
import { h, hint } from "../../display/dom.js";
import * as sums from "../../workings/sums.js";

export * from "../../workings/sums.js";

export const name = "Naive Bayes";

const VARIANTS = {
  gaussian: "A bell curve for each number in each class (Gaussian)",
  multinomial: "How often each word or item occurs in each class (multinomial)",
  complement: "How often each word or item occurs outside each class (complement)",
  bernoulli: "Whether each word or item is present (Bernoulli)",
};

export const facts = ({ variant }) => ({ "Goes by": VARIANTS[variant] });

export function working(view, own) {
  const prior =
    view.card.variant === "complement"
      ? "This model starts every class from 0."
      : "The starting point says how common the class is.";
  const rival = view.card.classes.length > 2 && own.member == null ? "an average class" : "the rest";
  const withheld = !own.contributions.length && (view.card.redact.length > 0 || view.answer.explanation.examples_withheld);
  return [
    sums.working(view, own),
    hint(`${prior} Each step says how much likelier that value or word is in this class than in ${rival}.`),
    withheld && h("p", {}, "The steps are given as one sum, since they would show redacted training values."),
  ];
}
