// Examples with their labels, which are menus for a reviewer who may correct them.
import { h, menu } from "../display/dom.js";
import { folded } from "../display/folds.js";
import { exampleName, labelText, valueText } from "../display/format.js";
import { tag } from "../display/marks.js";
import { foldLine, longText, namesAmong } from "../display/whole.js";
import { usedFeatures } from "../form/form.js";
import { keptValue, own } from "../panels/examples.js";

const MOST_FEATURES = 12;

function cell(value) {
  if (value === null) return h("td", { class: "soft" }, "–");
  const text = typeof value === "object" ? "(a graph)" : valueText(value);
  return h("td", { class: text.length > 30 && "text" }, longText(text));
}

function table(card, features, examples, marksFirst, relabel) {
  const kept = [...new Set(examples.flatMap(({ metadata }) => Object.keys(metadata ?? {})))];
  const classes = card.classes.map((label) => labelText(card, label));
  const nameOf = namesAmong(examples);
  const row = (example, at) => {
    const name = exampleName(example, at);
    const choose = (place) => relabel(example, card.classes[place]);
    const label = relabel ? menu(`Label of ${name}`, classes, card.classes.indexOf(example.label), choose) : tag(card, example.label);
    return h(
      "tr",
      { class: marksFirst && at === 0 && "query" },
      h("th", { scope: "row" }, nameOf(example)),
      h("td", {}, label),
      kept.map((column) => h("td", {}, keptValue(own(example.metadata, column)))),
      features.map((feature) => cell(own(example.features, feature))),
    );
  };
  const head = ["Example", "Label", ...kept, ...features].map((text) => h("th", { scope: "col" }, text));
  return h(
    "div",
    { class: "scroller", tabindex: 0, role: "region", "aria-label": "Table of labels" },
    h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, examples.map(row))),
  );
}

export function labelsTable(card, examples, marksFirst, relabel) {
  const features = usedFeatures(card).map(({ name }) => name);
  return folded(card, "labels", MOST_FEATURES, (fold) => {
    const shown = table(card, features.slice(0, fold.most), examples, marksFirst, relabel);
    return h("div", {}, shown, foldLine(fold, features.length, "feature"));
  });
}
