// A ledger of terms as a waterfall, from the intercept through the terms to the value.
import { h, hint, rowNumbersHint } from "../display/dom.js";
import { askedFold } from "../display/folds.js";
import { count } from "../display/format.js";
import { mark, sidesOf } from "../display/marks.js";
import { printed, waterfall } from "../display/waterfall.js";
import { namesAmong } from "../display/whole.js";

const NAMED_EACH_SIDE = 5;

export const legend = (card) =>
  card.task === "regression" && sidesOf(card).map(({ text, place }) => h("span", {}, mark(place), `pulls ${text}`));

/** The terms of one sign: the largest by name, and all others summed. */
function sideOf(decision, sign, most) {
  const terms = decision.terms.filter(({ term }) => Math.sign(term) === sign);
  const folded = terms.slice(most);
  const rest = decision.rest[sign > 0 ? "positive" : "negative"];
  const sum = folded.reduce((total, { term }) => total + term, rest.sum);
  return { named: terms.slice(0, most), others: rest.count + folded.length, sum };
}

const isWithheld = (decision) => decision.coverage === null;

function steps(card, decision, { most }) {
  if (isWithheld(decision)) {
    const { positive, negative } = decision.rest;
    return [{ name: `All ${count(positive.count + negative.count, "example")}`, size: positive.sum + negative.sum }];
  }
  const nameOf = namesAmong(decision.terms);
  return [1, -1].flatMap((sign) => {
    const { named, others, sum } = sideOf(decision, sign, most);
    const { place } = sidesOf(card, decision)[Number(sign > 0)];
    const step = (term) => ({ name: [mark(place), nameOf(term)], size: term.term, term });
    const rest = { name: [mark(place), count(others, "other")], size: sum, kind: "rest" };
    return [...named.map(step), ...(others ? [rest] : [])];
  });
}

export function examples(view, decision) {
  const { card } = view;
  if (isWithheld(decision)) {
    const marker = ({ y }) => ({ weight: 1, place: sidesOf(card, decision)[Number(y > 0)].place });
    return { all: decision.terms, listed: decision.terms.slice(0, 2 * NAMED_EACH_SIDE), measures: {}, marker, radius: 5 };
  }
  const rows = steps(card, decision, askedFold(view, NAMED_EACH_SIDE));
  const { amounts } = printed(card, decision, rows);
  const pulls = new Map(rows.map(({ term }, at) => [term, amounts[at + 1]]));
  return {
    all: decision.terms,
    listed: decision.terms.filter((term) => pulls.has(term)),
    measures: { Pull: (term) => pulls.get(term) },
    marker: ({ term }) => ({ weight: Math.abs(term), place: sidesOf(card, decision)[Number(term > 0)].place }),
    radius: 11,
  };
}

export function ledger(view, decision) {
  const fold = askedFold(view, NAMED_EACH_SIDE);
  return [
    waterfall(view.card, decision, steps(view.card, decision, fold), fold),
    isWithheld(decision)
      ? hint("Each example's own pull is not shown, since it would give away training values that are hidden.")
      : rowNumbersHint(decision.terms),
  ];
}
