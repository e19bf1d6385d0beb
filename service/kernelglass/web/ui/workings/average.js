// A weighted average as a sum: each example's weight times its value, then all others, then the total.
import { bars } from "../display/bars.js";
import { h, hint } from "../display/dom.js";
import { count, number, sum, targetDigits } from "../display/format.js";
import { addingUp } from "../display/rounding.js";
import { namesAmong } from "../display/whole.js";

export const weightText = (weight) => `${number(100 * weight)}%`;

const amountOf = ({ weight, label }) => weight * label;

/** The neighbours past the `fold`, together with those that the reply has summed already. */
function othersOf({ neighbors, others = { count: 0, weight: 0, sum: 0 } }, fold) {
  const hidden = neighbors.slice(fold.most);
  return {
    size: others.count + hidden.length,
    weight: others.weight + sum(hidden.map(({ weight }) => weight)),
    amount: others.sum + sum(hidden.map(amountOf)),
  };
}

export function average(explanation, fold) {
  const { neighbors, prediction, step_back: way } = explanation;
  const total = way?.value ?? prediction;
  const digits = targetDigits({ prediction: total, neighbors: neighbors.map(({ label }) => ({ label })) });
  const nameOf = namesAmong(neighbors);
  const note = (text) => h("span", { class: "soft factors" }, ` ${text}`);
  const steps = neighbors.slice(0, fold.most).map((neighbor) => ({
    name: [nameOf(neighbor), note(`${weightText(neighbor.weight)} × ${number(neighbor.label, digits)}`)],
    size: amountOf(neighbor),
  }));
  const others = othersOf(explanation, fold);
  if (others.size) {
    const name = [count(others.size, "other"), note(`(${weightText(others.weight)})`)];
    steps.push({ name, size: others.amount, kind: "rest" });
  }
  const { amounts, result } = addingUp(steps.map(({ size }) => size), total, { digits });
  let level = 0;
  const rows = steps.map(({ name, size, kind }, at) => {
    return { name, from: level, to: (level += size), amount: amounts[at], place: Number(size > 0), kind };
  });
  rows.push({ name: way ? "Result" : "Prediction", from: 0, to: total, amount: result.replace("+", ""), place: -1, kind: "total" });
  const rounding = hint("The amounts are rounded up or down so that they add up.");
  return h("div", { class: "part" }, bars(rows, { arrows: true, fold }), rounding);
}
