// A record's case in the workspace, and whether the reader has left it.
import { h } from "../display/dom.js";
import { usedFeatures } from "../form/form.js";

export const recordedValues = (card, { instance }) =>
  new Map(usedFeatures(card).map(({ name }) => [name, Object.hasOwn(instance, name) ? instance[name] : null]));

export function changesTo({ card, record, values }) {
  const recorded = recordedValues(card, record);
  return new Map([...values].filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(recorded.get(name))));
}

/** Whether the reader has changed the recorded case, or what is asked about it. */
export function isWhatIf(view) {
  const { record, k, target, rules } = view;
  return Boolean(record) && (changesTo(view).size > 0 || [k, target, ...Object.values(rules)].some((own) => own != null));
}

export const whatIfNote = (view) =>
  isWhatIf(view) &&
  h(
    "p",
    { class: "actions warning" },
    h("strong", {}, "This is a what-if, not the record."),
    h("button", { onclick: view.actions.reset }, "Back to the record"),
  );
