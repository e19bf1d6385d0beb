// A sum as a waterfall, from its starting point through its steps to its result.
import { bars, directions } from "./bars.js";
import { precisionApart } from "./format.js";
import { pastTurn, sidesOf } from "./marks.js";
import { addingUp } from "./rounding.js";

/** The texts of the starting point and each step, and of the result. A step is {name, size, kind}. */
export function printed(card, { intercept, value, turns_at: turn = 0 }, steps) {
  const digits = card.task === "regression" ? 4 : precisionApart(value, turn);
  return addingUp([intercept, ...steps.map(({ size }) => size)], value, { digits });
}

/** `own` is a decision or a sum. Steps of the kind "rest" open the `fold`. */
export function waterfall(card, own, steps, fold) {
  const sides = sidesOf(card, own);
  const placeFor = (size) => sides[Number(size > 0)].place;
  const regresses = card.task === "regression";
  // A regression's intercept would dwarf its steps, so there the scale need not reach 0.
  const origin = (value) => (regresses ? value : 0);
  const { amounts, result } = printed(card, own, steps);
  let level = own.intercept;
  const start = { name: "Starting point", from: origin(level), to: level, amount: amounts[0], place: -1 };
  const rows = steps.map(({ name, size, kind }, at) => {
    return { name, from: level, to: (level += size), amount: amounts[at + 1], place: placeFor(size), kind };
  });
  const isPrediction = regresses && (own.link ?? "identity") === "identity" && !card.step_back;
  const total = {
    name: isPrediction ? "Prediction" : "Result",
    from: origin(own.value),
    to: own.value,
    amount: regresses ? result.replace("+", "") : result,
    place: regresses ? -1 : placeFor(pastTurn(own)),
    kind: "total",
  };
  return [directions(sides), bars([start, ...rows, total], { arrows: true, zero: !regresses, fold })];
}
