// The filter on kept columns, which decides the training examples that a model may answer from.
import { h, hint } from "../display/dom.js";

/** As much of a link's filter as the control can show: one value for each column. */
export function fittingFilter(wished, card) {
  const columns = card.filterable ?? [];
  const sole = (value) => (Array.isArray(value) && value.length === 1 ? value[0] : value);
  const conditions = Object.entries(wished ?? {}).map(([name, value]) => [name, sole(value)]);
  const fits = ([name, value]) => columns.includes(name) && typeof value !== "object" && value !== "";
  const kept = conditions.filter(fits);
  const isWhole = wished === undefined || (wished?.constructor === Object && kept.length === conditions.length);
  return { where: whereOf(kept), isWhole };
}

const whereOf = (conditions) => (conditions.length ? Object.fromEntries(conditions) : undefined);

/** `changed` hears of each new filter, which is undefined if all fields are empty. */
export function filterControl(card, where, changed) {
  const given = new Map(Object.entries(where ?? {}));
  const summary = h("summary");
  const inputs = (card.filterable ?? []).map((name) => [
    name,
    h("input", { type: "search", placeholder: "Any", autocomplete: "off", value: given.get(name)?.toString() }),
  ]);
  if (!inputs.length) return null;

  function read() {
    const conditions = inputs.map(([name, { value }]) => [name, value]).filter(([, value]) => value !== "");
    const names = conditions.map(([name]) => name).join(", ");
    summary.textContent = names ? `Examples filtered by ${names}` : "Filter the examples";
    return whereOf(conditions);
  }

  read();
  const fields = inputs.map(([name, input]) => h("label", { class: "field" }, h("span", { class: "name" }, name), input));
  return h(
    "details",
    { id: "filter", open: given.size > 0, oninput: () => changed(read()) },
    summary,
    h("div", { class: "fields" }, hint("The model answers only from examples with exactly these values."), fields),
  );
}
