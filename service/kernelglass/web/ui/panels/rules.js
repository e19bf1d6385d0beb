// The rules that a suggested change must obey: the model's own, and those that the visitor adds.
import { h, hint, menu } from "../display/dom.js";
import { valueText } from "../display/format.js";

const MARGINS = [0, 0.02, 0.05, 0.1, 0.2];

export function rulesText({ directions = {}, allowed = {}, immutable = [], margin }) {
  const choices = (categories) => (categories.length ? `only to ${categories.map(valueText).join(" or ")}` : "stays");
  return [
    ...immutable.map((name) => `${name} stays`),
    ...Object.entries(directions).map(([name, way]) => `${name} only ${way}`),
    ...Object.entries(allowed).map(([name, categories]) => `${name} ${choices(categories)}`),
    ...(margin ? [`${margin} past the boundary`] : []),
  ].join("; ");
}

/** Those of a link's rules that this page could have set for this model. Any other would leave the case unanswered. */
export function fittingRules(rules, card) {
  const feature = (name) => card.features.find((each) => each.name === name && each.type !== "unused");
  const isWay = (name, way) => feature(name)?.type === "number" && ["up", "down"].includes(way);
  const isChoice = (name, list) => Array.isArray(list) && list.every((one) => feature(name)?.categories?.includes(one));
  const table = (given, fits) => {
    const entries = Object.entries(given ?? {}).filter(([name, rule]) => feature(name) && fits(name, rule));
    return entries.length > 0 && Object.fromEntries(entries);
  };
  const immutable = [rules?.immutable].flat().filter(feature);
  const fitting = {
    immutable: immutable.length > 0 && immutable,
    directions: table(rules?.directions, isWay),
    allowed: table(rules?.allowed, isChoice),
    margin: MARGINS.includes(rules?.margin) && rules.margin > (card.counterfactual?.margin ?? 0) && rules.margin,
  };
  const kept = Object.fromEntries(Object.entries(fitting).filter(([, rule]) => rule));
  const given = Object.entries(rules ?? {}).filter(([, rule]) => rule != null);
  const whole = rules !== null && given.every(([name, rule]) => JSON.stringify(rule) === JSON.stringify(kept[name]));
  return { rules: kept, whole };
}

function without({ feature, from, to }, { card, rules }) {
  const { categories } = card.features.find(({ name }) => name === feature);
  const own = (table) => (table && Object.hasOwn(table, feature) ? table[feature] : null);
  if (categories) {
    const left = (own(rules.allowed) ?? categories).filter((category) => category !== to);
    return { ...rules, allowed: { ...rules.allowed, [feature]: left } };
  }
  if (from == null || own(rules.directions)) return { ...rules, immutable: [...(rules.immutable ?? []), feature] };
  return { ...rules, directions: { ...rules.directions, [feature]: to > from ? "down" : "up" } };
}

export function ruleOutButton(change, view) {
  const onclick = () => view.actions.askWith({ rules: without(change, view) });
  return h("button", { "aria-label": `Rule out this change of ${change.feature}`, onclick }, "Rule out");
}

export function rulesControls({ card, rules, actions }) {
  const least = card.counterfactual?.margin ?? 0;
  const margins = [least, ...MARGINS.filter((margin) => margin > least)];
  const texts = margins.map((margin) => (margin ? `${margin} past the boundary` : "just past the boundary"));
  const choose = (at) => actions.askWith({ rules: { ...rules, margin: at ? margins[at] : undefined } });
  const own = rulesText(rules);
  return [
    own && hint(`Your rules: ${own}.`),
    h(
      "div",
      { class: "spread" },
      menu("Margin", texts, Math.max(margins.indexOf(rules.margin), 0), choose),
      own && h("button", { onclick: () => actions.askWith({ rules: {} }) }, "Clear your rules"),
    ),
  ];
}
