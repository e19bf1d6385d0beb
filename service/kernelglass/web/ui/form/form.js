// The form for one case, made from the card.
import { fill, h, hint } from "../display/dom.js";
import { clipped, count } from "../display/format.js";
import { createField } from "./field.js";
import { isVector } from "./vector.js";

const AT_FIRST = 8;
const LONG = 16;

export const usedFeatures = (card) => card.features.filter((feature) => feature.type !== "unused");

export function exampleValues(card) {
  const example = new Map(Object.entries(card.example ?? {}));
  return new Map(usedFeatures(card).map(({ name }) => [name, example.get(name) ?? null]));
}

/** `typed` hears of the reader's own edits, and `intro` says what they will do. `whyFixed` forbids edits. */
export function createForm(container, card, typed, intro, whyFixed) {
  const pinned = new Set();
  const fields = new Map(
    usedFeatures(card).map((feature, at) => [
      feature.name,
      createField(feature, at, (value, how) => typed(feature.name, value, how)),
    ]),
  );
  const long = fields.size > LONG;
  const takesVector = isVector(card);
  let showAll = !long;
  const search = h("input", {
    type: "search",
    placeholder: "Find a feature",
    "aria-label": "Find a feature",
    oninput: narrow,
  });
  const more = h("button", { onclick: () => ((showAll = !showAll), narrow()) });
  const nothing = h("p", { class: "hint" }, "No feature has such a name.");
  const echo = h("strong", { class: "echo" });

  function narrow() {
    const wanted = search.value.trim().toLowerCase();
    // A vector is pasted whole, so its fields show only when they are looked for.
    const isFolded = takesVector && !wanted;
    let matches = 0;
    for (const [name, field] of fields) {
      const listed = !isFolded && name.toLowerCase().includes(wanted) && (++matches <= AT_FIRST || showAll);
      const inUse =
        field.element.contains(document.activeElement) || field.input.getAttribute("aria-invalid") === "true";
      field.element.hidden = !(listed || inUse || (pinned.has(name) && !wanted));
    }
    more.hidden = !long || matches <= AT_FIRST;
    more.textContent = showAll ? "Show fewer" : `Show all ${matches}`;
    nothing.hidden = matches > 0 || !wanted;
  }

  const unused = card.features.filter((feature) => feature.type === "unused").map(({ name }) => name);
  fill(
    container,
    h("div", { class: "spread" }, h("h2", {}, "This case"), echo),
    intro,
    card.counts.attached_rows === undefined &&
      card.features.some(({ name, type }) => type === "text" && card.example?.[name]) &&
      hint("The model keeps no whole texts, so its example is a few words that it knows."),
    long && search,
    h(
      "fieldset",
      { class: "fields", disabled: Boolean(whyFixed) },
      [...fields.values()].map((field) => field.element),
    ),
    nothing,
    more,
    unused.length > 0 &&
      hint(`The model ignores ${count(unused.length, "feature")}: ${clipped(unused.join(", "), 200)}`),
  );
  narrow();

  return {
    has: (name) => fields.has(name),
    isShown: (name) => fields.get(name)?.element.hidden === false,
    echo: (answer) => fill(echo, answer),
    show: (values) => values.forEach((value, name) => fields.get(name)?.show(value)),
    annotate(errors, warnings) {
      const about = (list, name) => list.filter(({ feature }) => feature === name);
      fields.forEach((field, name) => field.annotate(about(errors, name), about(warnings, name)));
      narrow();
    },
    pin(names) {
      for (const name of names) pinned.add(name);
      search.value = "";
      narrow();
    },
    reveal(name) {
      this.pin([name]);
      fields.get(name).input.focus();
    },
  };
}
