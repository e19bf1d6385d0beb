// A suggestion that the reader has applied. `view.applied` holds the reader's own value of each feature it changed.
import { h } from "../display/dom.js";
import { valueText } from "../display/format.js";

export const appliedNotes = ({ applied }) =>
  [...applied].map(([feature, own]) => ({ feature, message: `Changed by the suggestion. It was ${valueText(own)}.` }));

export function appliedPanel({ applied, values, actions }) {
  if (!applied.size) return null;
  const changes = [...applied].map(([name, own]) => `${name} from ${valueText(own)} to ${valueText(values.get(name))}`);
  return h(
    "p",
    { id: "applied", class: "actions warning" },
    `This is no longer the case as you gave it. The suggestion changed ${changes.join("; ")}.`,
    h("button", { "data-focus": "undo", onclick: () => actions.setValues(applied) }, "Undo"),
  );
}
