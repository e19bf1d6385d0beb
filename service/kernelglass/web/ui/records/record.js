// One record, above the workspace that explains it: its facts, its outcome, and what today's version says.
import { Problem, call, heldTo, newestOnly } from "../api.js";
import { shareBars } from "../display/bars.js";
import { fill, h, hint } from "../display/dom.js";
import { number, signed, valueText } from "../display/format.js";
import { tag } from "../display/marks.js";
import { problemText } from "../display/wording.js";
import { fittingFilter } from "../form/filter.js";
import { usedFeatures } from "../form/form.js";
import { read, timeText } from "./fetching.js";

const comparing = newestOnly();

export const recordedValues = (card, { instance }) =>
  new Map(usedFeatures(card).map(({ name }) => [name, Object.hasOwn(instance, name) ? instance[name] : null]));

function filterText({ where, where_withheld: isWithheld }) {
  if (!where) return isWithheld ? "A hidden filter" : null;
  return Object.entries(where).map(([name, values]) => `${name}: ${values.map(valueText).join(" or ")}`).join("; ");
}

/** An older version may have had another task than the card's. */
export const answerTag = (card, answer) =>
  card.task === "regression" && typeof answer !== "number" ? h("span", {}, String(answer)) : tag(card, answer);

export function outcomeTag(card, { prediction, outcome }) {
  if (outcome == null) return h("span", { class: "soft" }, "not known");
  if (card.task === "search") return String(outcome);
  let verdict = String(outcome) === String(prediction) ? "as answered" : "not as answered";
  if (card.task === "regression") verdict = `off by ${number(Math.abs(outcome - prediction))}`;
  return [answerTag(card, outcome), " ", h("span", { class: "hint" }, verdict)];
}

function difference(card, then, now) {
  if (then === now) return "the same answer";
  return card.task === "regression" ? `${signed(now - then)} from the record` : "a different answer";
}

async function comparison({ card, record }, go, signal) {
  const today = await read(card.name, "", {}, signal);
  if (today.digest === record.digest) return h("p", {}, `Today's version ${today.version} is the same model.`);
  const include = today.task === "classification" ? ["probabilities"] : [];
  const reply = await call("predict", { ...heldTo(today), records: [record.record], include }, signal);
  const [prediction] = reply.predictions;
  const wish = { ...heldTo(today), values: recordedValues(today, record), where: record.where };
  const canBeAsked = !record.redacted && !record.where_withheld && fittingFilter(record.where, today).isWhole;
  return [
    h(
      "p",
      {},
      `Today's version ${today.version} gives `,
      h("strong", {}, tag(today, prediction)),
      `, which is ${difference(today, record.prediction, prediction)}.`,
    ),
    reply.probabilities?.[0] && shareBars(today, reply.probabilities[0], 4),
    canBeAsked && h("button", { onclick: () => go(wish) }, `See why version ${today.version} says so`),
  ];
}

export function recordPanel(view, go) {
  const { card, record } = view;
  const fact = (name, value) => value != null && h("div", {}, h("dt", {}, name), h("dd", {}, value));
  const today = h("div", { id: "today", class: "part" }, hint("Asking today's version…"));
  comparing(async (signal) => {
    try {
      fill(today, await comparison(view, go, signal));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      fill(today, h("p", { class: "soft" }, `Today's version cannot answer this case. ${problemText(error)}`));
    }
  });
  return [
    h(
      "div",
      { class: "part" },
      h("h2", {}, record.id == null ? "A record without an id" : `The record of ${record.id}`),
      h(
        "dl",
        { class: "facts" },
        fact("Answer", h("strong", {}, answerTag(card, record.prediction))),
        fact("Outcome", outcomeTag(card, record)),
        fact("Decided", timeText(record.time)),
        fact("By version", record.version),
        fact("Asked by", record.key),
        fact("Examples filtered by", filterText(record)),
      ),
      hint(`Record ${record.record}`),
    ),
    today,
  ];
}
