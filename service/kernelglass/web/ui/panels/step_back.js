// From the transformed units that a regression works in to the user's own.
import { h, hint } from "../display/dom.js";
import { number, targetDigits } from "../display/format.js";

const STEPS = {
  rescale: ({ scale, shift }) => `Multiply by ${number(scale, 6)} and ${shift < 0 ? "subtract" : "add"} ${number(Math.abs(shift), 6)}`,
  inverse_box_cox: ({ exponent }) => `Undo the power of ${number(exponent)} that evened out the training values (Box-Cox)`,
  inverse_yeo_johnson: ({ exponent }) => `Undo the power of ${number(exponent)} that evened out the training values (Yeo-Johnson)`,
  quantile: () => "Read it as a rank among the training values, and take the value at that rank",
};

// By NumPy's names, as inputs/steps/curves.py has them.
const FUNCTIONS = {
  identity: "Leave it as it is",
  absolute: "Drop its sign",
  fabs: "Drop its sign",
  arcsinh: "Take its inverse hyperbolic sine",
  arctan: "Take the angle that has this tangent",
  cbrt: "Take its cube root",
  ceil: "Round it up",
  cos: "Take its cosine",
  exp: "Undo the logarithm: raise e (about 2.718) to this power",
  exp2: "Undo the logarithm: raise 2 to this power",
  expm1: "Undo the logarithm: raise e (about 2.718) to this power, and subtract 1",
  floor: "Round it down",
  log: "Take its natural logarithm",
  log10: "Take its logarithm to base 10",
  log1p: "Add 1, and take the natural logarithm",
  log2: "Take its logarithm to base 2",
  negative: "Reverse its sign",
  sign: "Keep only its sign",
  sin: "Take its sine",
  sqrt: "Take its square root",
  square: "Multiply it by itself",
  tanh: "Squeeze it between −1 and 1, by the hyperbolic tangent",
};

export const stepText = (step) => STEPS[step.name]?.(step) ?? FUNCTIONS[step.name];

export function stepBackPanel({ card, answer }) {
  const way = answer.explanation.step_back;
  if (!way) return null;
  const digits = targetDigits(answer.explanation);
  const line = ({ value }, at) => h("li", {}, `${stepText(card.step_back[at])}. That gives ${number(value, digits)}.`);
  return h(
    "div",
    { class: "part", id: "step-back" },
    h("h3", {}, "The step back"),
    hint(
      "The training values were put on another scale before the model learned them, and the numbers above are on that scale. ",
      `These steps take its result, ${number(way.value, 4)}, back to your own units.`,
    ),
    h("ol", {}, way.steps.map(line)),
  );
}
