// A wish as a link: which model, which tab, record or case, and how it is shown. It is all in the fragment, which a browser sends to
// no server.
import { changesTo } from "./records/what_if.js";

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

export function readLink() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const values = parsed(fields.get("values"));
  return {
    model: fields.get("model"),
    version: /^\d+$/.test(fields.get("version")) ? Number(fields.get("version")) : null,
    digest: fields.get("digest"),
    tab: fields.get("tab"),
    id: fields.get("id"),
    since: fields.get("since"),
    record: fields.get("record"),
    values: new Map(Object.entries(values ?? {}).filter(([, value]) => isValue(value))),
    damaged: fields.has("values") && !values,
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
  const { card, record, values, applied, axes, rival, allRivals, k, target, rules, where } = view;
  const { name: model, version, digest } = card;
  const shown = { model, applied, axes, rival, allRivals, k, target, rules, where };
  if (!record) return { ...shown, version, digest, values };
  // A link to a record holds none of its values, so only a key that may read records can see them.
  return { ...shown, tab: "records", record: record.record, values: changesTo(view) };
}

export function linkTo(wish) {
  const { values, axes, rival, allRivals, k, target, rules, where } = wish;
  const fields = new URLSearchParams();
  const add = (name, value) => value != null && fields.append(name, value);
  for (const name of ["model", "version", "digest", "tab", "id", "since", "record"]) add(name, wish[name]);
  Object.entries({ across: axes?.[0], up: axes?.[1], k }).forEach((pair) => add(...pair));
  if (rival?.label != null) add("rival", JSON.stringify(rival.label));
  add("member", rival?.member);
  if (allRivals) add("rivals", "all");
  if (target != null) add("target", JSON.stringify(target));
  if (Object.values(rules ?? {}).some((rule) => rule != null)) add("rules", JSON.stringify(rules));
  if (where) add("where", JSON.stringify(where));
  if (values?.size) add("values", JSON.stringify(Object.fromEntries(values)));
  return `${location.origin}${location.pathname}#${fields}`;
}
