// The list of models, and what the chosen one is.
import { h, hint, menu } from "./display/dom.js";
import { number, sentence } from "./display/format.js";
import { tag } from "./display/marks.js";
import { thresholdRule } from "./panels/verdict.js";
import { rulesText } from "./panels/rules.js";
import { structureOf } from "./structures/index.js";

/** The version that would answer: the one named, else the default, else the newest. */
export const versionOf = (model, version) =>
  model.versions.find((entry) => entry.version === (version ?? model.default_version)) ??
  (version == null && model.default_version == null ? model.versions.at(-1) : undefined);

export const stateOf = (model) => versionOf(model, null)?.state ?? "failed";

const ALPHABET = new Intl.Collator("en", { numeric: true });

export const byName = (a, b) => ALPHABET.compare(a.name, b.name);

/** The models whose names have every word of `search`. The best is first, since Enter opens it. */
export function matching(models, search) {
  const typed = search.trim();
  if (!typed) return models;
  const wordsOf = (text) => text.toLowerCase().split(/[\s._-]+/);
  const words = typed.toLowerCase().split(/\s+/);
  const merits = [
    (name) => name === typed,
    (name) => wordsOf(name).join() === wordsOf(typed).join(),
    (name) => wordsOf(typed).every((word, at) => wordsOf(name)[at] === word),
    (name) => wordsOf(typed).every((word) => wordsOf(name).includes(word)),
    (name) => name.toLowerCase().startsWith(words[0]),
    () => true,
  ];
  const rank = ({ name }) => merits.findIndex((has) => has(name));
  const found = models.filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)));
  return found.sort((a, b) => rank(a) - rank(b));
}

export function modelButtons(models, search, chosen, open) {
  const found = matching(models, search);
  if (search && !found.length) return hint("No model has such a name.");
  return found.map((model) => {
    const state = stateOf(model);
    return h(
      "button",
      { "aria-pressed": String(model.name === chosen), onclick: () => open({ model: model.name }) },
      model.name,
      state !== "ready" && [" ", h("small", { class: state === "failed" ? "error" : "soft" }, state)],
    );
  });
}

export function versionMenu(model, version, open) {
  if (!model?.versions.some((entry) => entry.version !== version)) return null;
  const texts = model.versions.map((entry) => {
    const facts = [
      entry.state !== "ready" && entry.state,
      entry.version === model.default_version && "default",
      entry.staged && "not promoted",
    ];
    return [`Version ${entry.version}`, ...facts.filter(Boolean)].join(", ");
  });
  const chosen = model.versions.findIndex((entry) => entry.version === version);
  const choose = (at) => open({ model: model.name, version: model.versions[at].version });
  // A menu that showed another version as chosen could not be used to choose it.
  if (chosen < 0) return menu("Version", ["Choose a version", ...texts], 0, (at) => at && choose(at - 1));
  return menu("Version", texts, chosen, choose);
}

/** Without `model`, it is about no one version. */
export function title(card, model) {
  const trouble = model && versionOf(model, card.version)?.error;
  return [
    card.description ? h("p", { class: "soft" }, card.description) : null,
    trouble ? h("p", { class: "warning" }, `Its last good copy is answering. ${sentence(trouble)}`) : null,
  ];
}

const TASKS = {
  classification: "Chooses a class",
  regression: "Predicts a number",
  novelty: "Spots outliers",
  search: "Finds similar rows",
};

export function cardPanel({ card, family }) {
  const fact = (name, value, long = value?.length > 50) =>
    value != null && h("div", { class: long && "long" }, h("dt", {}, name), h("dd", {}, value));
  const names = (list) => (list === "*" ? "All features" : list.join(", ") || null);
  const { library, library_version: release, estimator } = card.provenance;
  return [
    h("h2", {}, "About this model"),
    h(
      "dl",
      { class: "facts" },
      fact("Method", family.name),
      fact("Job", TASKS[card.task]),
      fact("Version", card.version),
      fact("Threshold", thresholdRule(card)),
      Object.entries(family.facts?.(card) ?? {}).map((pair) => fact(...pair)),
      Object.entries(card.counts)
        .filter(([name]) => name !== "dimensions" || !structureOf(card))
        .map(([name, size]) => fact(sentence(name.replaceAll("_", " ")), number(size))),
      fact("Made with", [library, release, estimator].filter(Boolean).join(" ") || null),
      fact("Rights that your key lacks", card.withheld?.join(", ")),
      fact("Hidden training values", names(card.redact)),
      fact("Never suggested to change", names(card.immutable)),
      fact("Rules for suggestions", rulesText(card.counterfactual ?? {}) || null, true),
      fact(
        "Classes",
        card.classes &&
          h(
            "span",
            { class: "legend" },
            card.classes.map((label) => tag(card, label)),
          ),
        true,
      ),
    ),
    hint(`Fingerprint: ${card.digest}`),
  ];
}
