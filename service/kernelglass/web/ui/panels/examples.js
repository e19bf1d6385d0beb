// The examples that mattered, in a table under the case itself, with their differences marked.
import { h, hint, rowNumbersHint } from "../display/dom.js";
import { folded } from "../display/folds.js";
import { clipped, sum, targetDigits, valueText } from "../display/format.js";
import { tag } from "../display/marks.js";
import { foldLine, longText, namesAmong } from "../display/whole.js";
import { usedFeatures } from "../form/form.js";
import { moreLikeThis } from "../form/whole_case.js";
import { ranked } from "./attributions.js";

const MOST_COLUMNS = 12;
const MOST_ROWS = 25;
const FAR = 0.25; // of a feature's known range

export const own = (object, name) => (object && Object.hasOwn(object, name) ? object[name] : null);

const isLink = (value) => typeof value === "string" && /^https?:\/\/[^\s/]\S*$/i.test(value);

/** A value of a kept column. It is text, unless it is an http or https address. */
export function keptValue(value) {
  if (value === null) return h("span", { class: "soft" }, "–");
  if (!isLink(value)) return longText(String(value));
  return h("a", { href: value, target: "_blank", rel: "noopener noreferrer" }, clipped(value, 80));
}

/** 0 for the same value, and 1 for another category or the whole known range. */
function gap(feature, value, query) {
  if (value === null || value === query || feature.type === "text") return 0;
  if (feature.type !== "number" || typeof query !== "number") return 1;
  const span = feature.range ? feature.range[1] - feature.range[0] : 0;
  return Math.abs(value - query) / (span || Math.max(Math.abs(value), Math.abs(query)));
}

function cell(feature, example, query) {
  const value = own(example.features, feature.name);
  const terms = own(example.heaviest_terms, feature.name);
  const filler = own(example.maybe_imputed, feature.name);
  if (terms) return h("td", { class: "text" }, h("span", { class: "soft" }, "Main words: "), terms.join(", "));
  if (filler !== null) return h("td", { class: "soft" }, `${valueText(filler)} or missing or clipped`);
  if (value === null) return h("td", { class: "soft" }, "–");
  if (feature.type === "text") return h("td", { class: "text" }, longText(String(value)));
  const size = gap(feature, value, query);
  if (size < 1e-9) return h("td", {}, valueText(value));
  const ordered = feature.type === "number" && typeof query === "number";
  const [sign, meaning] = ordered ? (value > query ? ["▲", "higher"] : ["▼", "lower"]) : ["≠", "different"];
  return h(
    "td",
    { class: size >= FAR && "far" },
    valueText(value),
    h("span", { class: "sign", role: "img", "aria-label": meaning }, sign),
  );
}

/** The features in their own order if they all fit. Otherwise those first that mattered most, or else that differ most. */
function columnsFor({ card, values }, examples, attributions) {
  const features = usedFeatures(card);
  if (features.length <= MOST_COLUMNS) return { columns: features };
  const weights = new Map(attributions?.space === "input" ? ranked(attributions) : []);
  const differences = (feature) =>
    sum(examples.map((example) => gap(feature, own(example.features, feature.name), values.get(feature.name))));
  const sizes = features.map((feature) => [
    feature,
    weights.size ? Math.abs(weights.get(feature.name) ?? 0) : differences(feature),
  ]);
  return {
    columns: sizes.sort((a, b) => b[1] - a[1]).map(([feature]) => feature),
    note: `The features that ${weights.size ? "mattered" : "differ"} most come first.`,
  };
}

function table(view, examples, columns, { all, measures }) {
  const { card, values } = view;
  const { explanation } = view.answer;
  const nameOf = namesAmong(all);
  const digits = targetDigits(explanation);
  const labelled = !view.family.findsRows;
  const kept = [...new Set(examples.flatMap((example) => Object.keys(example.metadata ?? {})))];
  const headings = ["Example", ...(labelled ? ["Answer"] : []), ...Object.keys(measures)];
  headings.push(...columns.map(({ name }) => name), ...kept);
  const query = h(
    "tr",
    { class: "query" },
    h("th", { scope: "row" }, "This case"),
    labelled && h("td", {}, tag(card, explanation.prediction, digits)),
    Object.keys(measures).map(() => h("td")),
    columns.map(({ name, type }) =>
      h("td", { class: type === "text" && "text" }, longText(valueText(values.get(name)))),
    ),
    kept.map(() => h("td")),
  );
  const row = (example) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, nameOf(example), h("div", {}, moreLikeThis(view, example))),
      labelled && h("td", {}, example.label == null ? "–" : tag(card, example.target ?? example.label, digits)),
      Object.values(measures).map((measure) => h("td", {}, measure(example))),
      columns.map((feature) => cell(feature, example, values.get(feature.name))),
      kept.map((name) => h("td", {}, keptValue(own(example.metadata, name)))),
    );
  const head = headings.map((text) => h("th", { scope: "col" }, text));
  return h(
    "div",
    { class: "scroller", tabindex: 0, role: "region", "aria-label": "Table of examples" },
    h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, query, examples.map(row))),
  );
}

export function examplesPanel(view, decision, examples) {
  const { card } = view;
  const { listed, footnote } = examples;
  if (!listed.length) return null;
  const { columns, note } = columnsFor(view, listed, (decision ?? view.answer.explanation).attributions);
  const withColumns = (rows, fold) =>
    h("div", { class: "part" }, table(view, rows, columns.slice(0, fold.most), examples), foldLine(fold, columns.length, "feature"));
  const withRows = (fold) =>
    h(
      "div",
      { class: "part" },
      folded(card, "columns", MOST_COLUMNS, (across) => withColumns(listed.slice(0, fold.most), across)),
      foldLine(fold, listed.length, "example"),
    );
  const hasGaps = listed.some((example) => columns.some(({ name }) => own(example.features, name) === null));
  return [
    h("h2", {}, "The examples that mattered"),
    hint("▲ higher than this case, ▼ lower, ≠ different. Large differences are shaded. ", note),
    folded(card, "rows", MOST_ROWS, withRows),
    footnote && hint(footnote),
    rowNumbersHint(listed),
    hasGaps &&
      hint(
        `A dash is a value that is ${card.redact.length ? "hidden by the model's owner, " : ""}missing or not known.`,
      ),
  ];
}
