// A whole case at once: a stored row by its id, or a pasted vector. Each is a new place, so Back returns to the last.
import { call } from "../api.js";
import { byId, fill, h, hint } from "../display/dom.js";
import { clipped } from "../display/format.js";
import { linkTo } from "../link.js";
import { structureOf } from "../structures/index.js";
import { usedFeatures } from "./form.js";
import { UnreadableVector, isVector, readVector } from "./vector.js";

/** An explanation shows its string, tree or graph, so the server refuses one of a redacted row. */
const takesIds = (card) => card.like && !(structureOf(card) && card.redact.length > 0);

export const valuesIn = (card, features) =>
  new Map(usedFeatures(card).map(({ name }) => [name, features && Object.hasOwn(features, name) ? features[name] : null]));

// The form is made anew for each case. This carries over the text that led there, and that the reader is on the way.
let arriving = null;

function openCase({ card, k, where }, subject, pasted = "") {
  const link = linkTo({ model: card.name, version: card.version, digest: card.digest, k, where, ...subject });
  arriving = { pasted };
  location.assign(link);
}

/** As far as the reader may see them. If there is no such row, the answer says so. */
export async function storedValues({ card, like }, signal) {
  if (!(card.like && card.explain)) return valuesIn(card, null);
  const query = new URLSearchParams({ version: card.version, id: like });
  const { examples } = await call(`models/${encodeURIComponent(card.name)}/examples?${query}`, undefined, signal);
  return valuesIn(card, examples[0]?.features);
}

/** A search without ids can still start from a result's values. */
export function moreLikeThis(view, example) {
  const { card, family, record } = view;
  const hasId = takesIds(card) && example.id != null;
  const values = !hasId && family.findsRows && valuesIn(card, example.features);
  if (record || !(hasId || (values && ![...values.values()].includes(null)))) return null;
  const onclick = ({ detail }) => detail < 2 && openCase(view, hasId ? { like: String(example.id) } : { values });
  const label = `More like this: ${example.id ?? `row ${example.training_row}`}`;
  return h("button", { class: "plain", "aria-label": label, onclick }, "More like this");
}

function entry(name, input, button, submit, ...notes) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  const label = h("label", { class: "name", for: input.id }, name);
  return h("form", { class: "field", onsubmit }, label, input, notes, h("div", {}, h("button", {}, button)));
}

function idEntry(view) {
  const attributes = { id: "like", type: "text", required: true, autocomplete: "off", autocapitalize: "off" };
  const input = h("input", { ...attributes, value: view.like });
  const submit = () => openCase(view, { like: input.value.trim() || input.value });
  return entry("A stored row's id", input, "Ask about this row", submit);
}

function vectorEntry(view, pasted) {
  const { features } = view.card;
  const fault = h("p", { id: "vector-fault", class: "error", role: "alert", hidden: true });
  const attributes = { id: "vector", class: "structure", rows: 4, spellcheck: "false", "aria-describedby": fault.id };
  const input = h("textarea", { ...attributes, oninput: () => refuse(null) }, pasted);
  const refuse = (message) => {
    input.setAttribute("aria-invalid", String(message !== null));
    fill(fault, message && `${message} The answer shown is still that of the last case.`);
  };
  const submit = () => {
    try {
      openCase(view, { values: readVector(input.value, features) }, input.value);
    } catch (error) {
      if (!(error instanceof UnreadableVector)) throw error;
      refuse(error.message);
    }
  };
  const how = hint(`Paste ${features.length} numbers as JSON, as Python or NumPy prints them, or with commas or spaces.`);
  return entry("A vector", input, "Ask about this vector", submit, how, fault);
}

/** A stored row's value that is withheld has no field, where it would look like a missing one. */
export const isWithheld = ({ like, card }, name) =>
  like !== null && (!card.explain || card.redact === "*" || card.redact.includes(name));

/** A what-if is asked of all rows, so it would find the stored row itself. It therefore starts from a copy. */
export function storedRowLine(view) {
  const { card, like } = view;
  if (like === null) return null;
  const canCopy = !card.features.some(({ name }) => isWithheld(view, name));
  const onclick = () => openCase(view, canCopy && view.answer ? { values: view.values } : {});
  return hint(
    `You are asking about the stored row “${clipped(like, 60)}”. A row is left out of its own answer. `,
    h("button", { class: "plain", onclick }, canCopy ? "Edit a copy" : "Type a case"),
  );
}

/** Nothing for a model of a few features that is no search. Its stored rows are reached from its examples. */
export function wholeCaseControls(view) {
  const { card, family, record } = view;
  const pasted = arriving?.pasted;
  if (arriving) queueMicrotask(() => byId("answer").focus());
  arriving = null;
  if (record || !(family.findsRows || isVector(card))) return null;
  return [takesIds(card) && idEntry(view), isVector(card) && vectorEntry(view, pasted)];
}
