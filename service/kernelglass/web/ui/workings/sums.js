// Linear models: a sum as a waterfall, from the intercept through the contributions to the value.
import { h, hint, menu } from "../display/dom.js";
import { askedFold } from "../display/folds.js";
import { clipped, count, labelText, valueText } from "../display/format.js";
import { sidesOf } from "../display/marks.js";
import { percents } from "../display/rounding.js";
import { waterfall } from "../display/waterfall.js";
import { turn } from "../panels/verdict.js";

const NAMED_EACH_SIDE = 7;

export const name = "Linear model";

export const facts = ({ link }) => ({ Link: link });

export const explainOptions = () => ({ top: NAMED_EACH_SIDE });

export const mapOptions = (card) => (card.classes?.length === 2 ? {} : { include: [] });

/** With two classes the sum is for the later against the earlier, and else for one class against the rest. */
export const decisions = ({ sums }, { classes }) =>
  sums.map((own) => ({ ...own, positive: own.label, negative: classes?.length === 2 ? classes[0] : null }));

export const subject = ({ features, word, column, absent }) =>
  word == null ? (column ?? features.join(" with ")) : `${absent ? "the absence of " : ""}“${word}”`;

export function gist(card, { decided_by: decidedBy, reasons, reasons_basis: basis }) {
  if (card.task === "regression") return "A starting point, moved up and down by this case's values.";
  if (decidedBy === "probability") return "The most probable answer.";
  if (!reasons || basis.arbitrary) return "The answer with the best result, when this case's values are added up.";
  const [strongest] = reasons;
  if (!(strongest?.effect > 0)) return "The starting point decided this.";
  return `What speaks most for it is ${subject({ ...strongest, features: [strongest.feature] })}.`;
}

function caption({ values }, contribution) {
  const { features, word } = contribution;
  if (word != null || !features.length) return subject(contribution);
  return features.map((feature) => `${feature} = ${clipped(valueText(values.get(feature)), 30)}`).join(", ");
}

/** Words that the text lacks come after all that it has. */
function steps(view, { contributions, rest }) {
  const ordered = contributions.toSorted((a, b) => Boolean(a.absent) - Boolean(b.absent));
  const sides = [rest.positive, rest.negative].filter((side) => side.count);
  return [
    ...ordered.map((each) => ({ name: caption(view, each), size: each.value, kind: each.absent && "absent" })),
    ...sides.map((side) => ({ name: count(side.count, "other"), size: side.sum, kind: "rest" })),
  ];
}

function chooser({ card, actions, answer, decision }) {
  const { sums, decided_by: decidedBy } = answer.explanation;
  if (sums.length < 2) return null;
  const member = (own) => (decidedBy !== "score" && own.member != null ? ` (model ${own.member + 1})` : "");
  const names = sums.map((own) => `for ${labelText(card, own.label)}${member(own)}`);
  const choose = (at) => actions.show({ decision: at });
  return h("div", { class: "choices" }, menu("Sum", names, decision, choose));
}

function reading(card, explanation, own) {
  const { decided_by: decidedBy, probabilities } = explanation;
  if (card.task === "regression")
    return own.link !== "identity" && h("p", {}, `The ${own.link} link turns the result into the prediction.`);
  if (["threshold", "probability"].includes(decidedBy)) return turn(card, explanation, own);
  const [other, label] = sidesOf(card, own).map(({ text }) => text);
  const rule = card.classes.length > 2 ? "The largest result wins." : `Above 0 it is ${label}, and else ${other}.`;
  const chance = probabilities && percents(probabilities)[card.classes.indexOf(own.label)];
  return h("p", {}, rule, chance && ` The ${own.link} link makes that ${chance} for ${label}.`);
}

export function working(view, own) {
  const { card } = view;
  return [
    h("h2", {}, "How it adds up"),
    hint("From the starting point, each value of this case adds or takes away. That is the whole computation."),
    chooser(view),
    waterfall(card, own, steps(view, own), askedFold(view, NAMED_EACH_SIDE)),
    reading(card, view.answer.explanation, own),
  ];
}
