// A wish as a link: which model, which tab, record or case, and how it is shown. It is all in the fragment, which a browser sends to
// no server.
import { savedCase } from "./case.js";

const isValue = (value) =>
  value === null || ["string", "number", "boolean"].includes(typeof value) || Array.isArray(value.nodes);

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

function readRival(fields) {
  if (!fields.has("rival") && !fields.has("member")) return null;
  return { label: parsed(fields.get("rival")), member: parsed(fields.get("member")) };
}

function readValues(fields, name) {
  const given = fields.has(name) ? parsed(fields.get(name)) : {};
  const entries = given?.constructor === Object ? Object.entries(given) : null;
  const values = new Map(entries?.filter(([, value]) => isValue(value)));
  return { values, isWhole: values.size === entries?.length };
}

/** `values` is the real case, and `changes` the what-if that is made of it. */
export function readLink(link) {
  const fields = new URLSearchParams(new URL(link).hash.slice(1));
  const [real, changed] = [readValues(fields, "values"), readValues(fields, "changes")];
  return {
    model: fields.get("model"),
    version: /^\d+$/.test(fields.get("version")) ? Number(fields.get("version")) : null,
    digest: fields.get("digest"),
    tab: fields.get("tab"),
    id: fields.get("id"),
    since: fields.get("since"),
    record: fields.get("record"),
    like: fields.get("like"),
    values: real.values,
    changes: changed.values,
    damaged: !real.isWhole || !changed.isWhole,
    axes: [fields.get("across"), fields.get("up")],
    rival: readRival(fields),
    allRivals: fields.get("rivals") === "all",
    k: Number(fields.get("k")) || null,
    target: parsed(fields.get("target")),
    rules: fields.has("rules") ? parsed(fields.get("rules")) : {},
    where: fields.has("where") ? parsed(fields.get("where")) : undefined,
  };
}

/** The wish that would open this view again. */
export function wishFor(view) {
  if (view.wish) return view.wish;
  const { card, record, state, axes, rival, allRivals, k, target, rules, where } = view;
  const { name: model, version, digest } = card;
  const shown = { model, axes, rival, allRivals, k, target, rules };
  if (view.like !== null) return { ...shown, version, digest, where, like: view.like };
  if (!record) return { ...shown, version, digest, where, ...savedCase(state) };
  // A link to a record holds neither its values nor its filter, so only a key that may read records can see them.
  return { ...shown, tab: "records", record: record.record, changes: state.changes };
}

export function linkTo(wish) {
  const { axes, rival, allRivals, k, target, rules, where } = wish;
  const fields = new URLSearchParams();
  const add = (name, value) => value != null && fields.append(name, value);
  for (const name of ["model", "version", "digest", "tab", "id", "since", "record", "like"]) add(name, wish[name]);
  Object.entries({ across: axes?.[0], up: axes?.[1], k }).forEach((pair) => add(...pair));
  if (rival?.label != null) add("rival", JSON.stringify(rival.label));
  add("member", rival?.member);
  if (allRivals) add("rivals", "all");
  if (target != null) add("target", JSON.stringify(target));
  if (Object.values(rules ?? {}).some((rule) => rule != null)) add("rules", JSON.stringify(rules));
  if (where) add("where", JSON.stringify(where));
  for (const name of ["values", "changes"]) if (wish[name]?.size) add(name, JSON.stringify(Object.fromEntries(wish[name])));
  return `${location.origin}${location.pathname}#${fields}`;
}
