// Linear models: a sum as a waterfall, from the intercept through the contributions to the value.
import { h, hint, menu } from "../display/dom.js";
import { askedFold } from "../display/folds.js";
import { clipped, count, labelText, sentence, sum, valueText } from "../display/format.js";
import { sidesOf } from "../display/marks.js";
import { percents, shareDecimals } from "../display/rounding.js";
import { waterfall } from "../display/waterfall.js";
import { turn } from "../panels/verdict.js";
import { allRivalsButton } from "../rival.js";

const NAMED_EACH_SIDE = 7;
const FEW_RIVALS = 9;

// What a regression's link makes of the sum. A classifier's link only makes probabilities.
const PREDICTIONS = {
  identity: "the sum itself",
  log: "the number e (2.718…) to the power of the sum, so each step multiplies it",
  logistic: "the sum, squeezed between 0 and 1 by an S-shaped curve",
  inverse: "1 divided by the sum, so a higher sum gives a lower prediction",
  inverse_squared: "1 divided by the square root of the sum, so a higher sum gives a lower prediction",
};

export const name = "Linear model";

export const facts = ({ task, link, step_back: stepBack }) => ({
  Prediction: task === "regression" && !stepBack && link ? sentence(PREDICTIONS[link]) : null,
});

export const explainOptions = ({ card }) => ({
  top: NAMED_EACH_SIDE,
  ...(card.classes?.length > 2 && { rivals: FEW_RIVALS }),
});

export const mapOptions = (card) => (card.classes?.length === 2 ? {} : { include: [] });

/** With two classes the sum is for the later against the earlier, and else for one class against the rest. */
export const decisions = ({ sums }, { classes }) =>
  sums.map((own) => ({ ...own, positive: own.label, negative: classes?.length === 2 ? classes[0] : null }));

export const subject = ({ features, word, column, absent }) =>
  word == null ? (column ?? features.join(" with ")) : `${absent ? "the absence of " : ""}“${word}”`;

export function caption({ values }, contribution) {
  const { features, word } = contribution;
  if (word != null || !features.length) return subject(contribution);
  return features.map((feature) => `${feature} = ${clipped(valueText(values.get(feature)), 200)}`).join(" with ");
}

/** The `most` largest of each sign by name, and the others summed. Words that the text lacks come after all that it has. */
function steps(view, { contributions, rest }, most) {
  const sides = [1, -1].map((sign) => {
    const own = contributions.filter(({ value }) => Math.sign(value) === sign);
    const others = own.slice(most).map(({ value }) => value);
    const unlisted = sign > 0 ? rest.positive : rest.negative;
    return { named: own.slice(0, most), others: unlisted.count + others.length, size: unlisted.sum + sum(others) };
  });
  const named = sides.flatMap((side) => side.named);
  named.sort((a, b) => Boolean(a.absent) - Boolean(b.absent) || Math.abs(b.value) - Math.abs(a.value));
  // A reply that lists nothing withholds its steps, so asking again would not open them.
  const kind = contributions.length ? "rest" : "";
  return [
    ...named.map((each) => ({ name: caption(view, each), size: each.value, kind: each.absent ? "absent" : "" })),
    ...sides.filter(({ others }) => others).map(({ others, size }) => ({ name: count(others, "other"), size, kind })),
  ];
}

function chooser(view) {
  const { card, actions, answer, decision } = view;
  const { sums, decided_by: decidedBy } = answer.explanation;
  if (sums.length < 2) return null;
  const member = (own) => (decidedBy !== "score" && own.member != null ? ` (model ${own.member + 1})` : "");
  const names = sums.map((own) => `The sum for ${labelText(card, own.label)}${member(own)}`);
  const choose = (at) => actions.show({ decision: at });
  const listed = sums.map(({ label }) => label);
  return h("div", { class: "choices" }, menu("Sum", names, decision, choose), allRivalsButton(view, listed));
}

function reading(card, explanation, own) {
  const { decided_by: decidedBy, probabilities } = explanation;
  if (card.task === "regression")
    return own.link !== "identity" && h("p", {}, `The prediction is ${PREDICTIONS[own.link]}.`);
  if (["threshold", "probability"].includes(decidedBy)) return turn(card, explanation, own);
  const [other, label] = sidesOf(card, own).map(({ text }) => text);
  const largest = "The class with the largest result wins, even if that is below 0.";
  const rule = card.classes.length > 2 ? largest : `Above 0 it is ${label}, and else ${other}.`;
  const chance = probabilities && percents(probabilities, shareDecimals(card, probabilities))[card.classes.indexOf(own.label)];
  const source = card.classes.length > 2 ? "Weighed against the other classes' results, this one" : "This result";
  return h("p", {}, rule, chance && ` ${source} gives ${label} a probability of ${chance}.`);
}

export function working(view, own) {
  const { card } = view;
  const fold = askedFold(view, NAMED_EACH_SIDE);
  return [
    h("h2", {}, "How it adds up"),
    hint("From the starting point, each value of this case adds or takes away. That is the whole computation."),
    chooser(view),
    waterfall(card, own, steps(view, own, fold.most), fold),
    reading(card, view.answer.explanation, own),
  ];
}
