// Answers over time as columns, and under them how good those were whose outcome is known.
import { h, hint } from "../display/dom.js";
import { count, number, percent, sum } from "../display/format.js";
import { inspector } from "../display/inspector.js";
import { colourOf, placeOf } from "../display/marks.js";
import { timeText } from "./fetching.js";
import { answerTag } from "./record.js";

const FEWEST_SLOTS = 12;
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];

function widthText(seconds) {
  const [unit, size] = UNITS.find(([, length]) => seconds % length === 0);
  return seconds === size ? unit : count(seconds / size, unit);
}

/** `partsOf` gives a bucket's stack of {value, colour}, or with `dots` its one point. `top` is the least upper end. */
function chart({ buckets, slotOf, slots }, { heading, partsOf, text = number, dots = false, top = -Infinity }) {
  const totals = buckets.map(partsOf).filter((parts) => parts.length).map((parts) => sum(parts.map(({ value }) => value)));
  const low = Math.min(0, ...totals);
  const high = Math.max(top, 0, ...totals);
  const share = (length) => `${(100 * length) / (high - low || 1)}%`;
  const column = (bucket) => {
    const parts = partsOf(bucket);
    const reading = `${timeText(bucket.start)}: ${parts.map((part) => part.text ?? text(part.value)).join(", ")}`;
    const piece = ({ value, colour }) =>
      h("span", { class: dots ? "dot" : "piece", "--size": share(dots ? value - low : value), "--colour": colour });
    const attributes = { role: "img", "aria-label": reading, "data-part": true, "--slot": slotOf(bucket) + 1 };
    return parts.length > 0 && h("div", attributes, parts.map(piece));
  };
  return [
    h("h3", {}, heading),
    h("div", { class: "scale hint" }, h("span", {}, text(high)), h("span", {}, text(low))),
    h("div", { class: "columns", "--slots": slots }, buckets.map(column)),
  ];
}

function answerParts(card, { records, predictions }) {
  if (!predictions) return [{ value: records, colour: colourOf(0) }];
  return predictions
    .map(({ prediction, records: value }) => ({ value, prediction, place: placeOf(card, prediction) }))
    .sort((a, b) => a.place - b.place)
    .map(({ value, prediction, place }) => ({
      value,
      colour: colourOf(place),
      text: `${number(value)} ${answerTag(card, prediction).textContent}`,
    }));
}

function quality(buckets, outcomes) {
  const judged = `the ${count(outcomes, "record")} with an outcome`;
  const weighted = (part) => sum(buckets.map((bucket) => (bucket.outcomes ? part(bucket) : 0))) / outcomes;
  if (buckets[0].predictions)
    return {
      heading: `Accuracy: ${percent(weighted(({ right }) => right))} of ${judged}`,
      partsOf: ({ right, outcomes: known }) =>
        known ? [{ value: right / known, text: `${number(right)} of ${number(known)} right` }] : [],
      text: percent,
      top: 1,
    };
  return {
    heading: `Average error: ${number(weighted((bucket) => bucket.mean_error * bucket.outcomes))} for ${judged}`,
    partsOf: ({ mean_error: value }) => (value == null ? [] : [{ value }]),
  };
}

export function timelinePanel(card, { bucket_seconds: seconds, buckets }) {
  if (!buckets.length) return null;
  const [first] = buckets;
  const slotOf = ({ start }) => Math.round((Date.parse(start) - Date.parse(first.start)) / 1000 / seconds);
  const slots = Math.max(slotOf(buckets.at(-1)) + 1, FEWEST_SLOTS);
  const draw = (options) => chart({ buckets, slotOf, slots }, options);
  const edge = (slot) => h("span", {}, timeText(Date.parse(first.start) + slot * seconds * 1000).slice(0, seconds < 86400 ? 16 : 10));
  const outcomes = sum(buckets.map((bucket) => bucket.outcomes));
  const labels = new Set(buckets.flatMap(({ predictions = [] }) => predictions.map(({ prediction }) => prediction)));
  const isJudged = outcomes > 0 && ("right" in first || "mean_error" in first);
  const charts = h(
    "div",
    { class: "timeline" },
    draw({
      heading: `${count(sum(buckets.map(({ records }) => records)), "answer")} in all`,
      partsOf: (bucket) => answerParts(card, bucket),
    }),
    "mean" in first && draw({ heading: "Average answer", partsOf: ({ mean }) => [{ value: mean }], dots: true }),
    isJudged && draw({ ...quality(buckets, outcomes), dots: true }),
    h("p", { class: "spread hint" }, edge(0), edge(slots)),
  );
  return [
    h(
      "div",
      { class: "spread" },
      h("h2", {}, "Answers over time"),
      h("span", { class: "legend" }, [...labels].map((label) => answerTag(card, label))),
    ),
    inspector(charts, "column"),
    hint(
      `Each ${widthText(seconds)} has a column, and times are UTC. `,
      outcomes ? "If outcomes are known only for some kinds of case, they may flatter the model." : "No outcome is known yet.",
    ),
  ];
}
