// A ledger of terms as a waterfall, from the intercept through the terms to the value.
import { bars, directions } from "../display/bars.js";
import { h } from "../display/dom.js";
import { count, exampleName, number, signed } from "../display/format.js";
import { mark, pastTurn, sidesOf } from "../display/marks.js";

const NAMED_EACH_SIDE = 5;

export const legend = (card) =>
  card.task === "regression" && sidesOf(card).map(({ text, place }) => h("span", {}, mark(place), `pulls ${text}`));

/** The terms of one sign: the largest by name, and all others summed. */
function sideOf(decision, sign) {
  const terms = decision.terms.filter(({ term }) => Math.sign(term) === sign);
  const folded = terms.slice(NAMED_EACH_SIDE);
  const rest = decision.rest[sign > 0 ? "positive" : "negative"];
  const sum = folded.reduce((total, { term }) => total + term, rest.sum);
  return { named: terms.slice(0, NAMED_EACH_SIDE), others: rest.count + folded.length, sum };
}

export function examples({ card }, decision) {
  const named = new Set([...sideOf(decision, 1).named, ...sideOf(decision, -1).named]);
  return {
    all: decision.terms,
    listed: decision.terms.filter((term) => named.has(term)),
    measures: { Pull: ({ term }) => signed(term) },
    marker: ({ term }) => ({ weight: Math.abs(term), place: sidesOf(card, decision)[Number(term > 0)].place }),
    radius: 11,
  };
}

function steps(card, decision) {
  const sides = sidesOf(card, decision);
  // A regression's intercept would dwarf its terms, so there the scale need not reach 0.
  const origin = (value) => (card.task === "regression" ? value : 0);
  let level = decision.intercept;
  const rows = [{ name: "Starting point", from: origin(level), to: level, amount: signed(level), place: -1 }];
  const step = (name, size, place, kind) =>
    rows.push({ name, from: level, to: (level += size), amount: signed(size), place, kind });
  for (const sign of [1, -1]) {
    const { named, others, sum } = sideOf(decision, sign);
    const { place } = sides[Number(sign > 0)];
    for (const term of named) step([mark(place), exampleName(term, decision.terms.indexOf(term))], term.term, place);
    if (others) step([mark(place), count(others, "other")], sum, place, "rest");
  }
  const { value } = decision;
  const winner = sides[Number(pastTurn(decision) > 0)];
  const total =
    card.task === "regression"
      ? { name: card.step_back ? "Result" : "Prediction", amount: number(value, 4), place: -1 }
      : { name: "Result", amount: signed(value), place: winner.place };
  return [...rows, { ...total, from: origin(value), to: value, kind: "total" }];
}

export const waterfall = (card, decision) => [
  directions(sidesOf(card, decision)),
  bars(steps(card, decision), { arrows: true, zero: card.task !== "regression" }),
];
