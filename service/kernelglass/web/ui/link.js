// A wish as a link: which model, which case, and how it is shown. It is all in the fragment, which a browser sends to
// no server.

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
    values: new Map(Object.entries(values ?? {}).filter(([, value]) => isValue(value))),
    damaged: fields.has("values") && !values,
    axes: [fields.get("across"), fields.get("up")],
    rival: readRival(fields),
    allRivals: fields.get("rivals") === "all",
    k: Number(fields.get("k")) || null,
    target: parsed(fields.get("target")),
    rules: fields.has("rules") ? parsed(fields.get("rules")) : {},
  };
}

/** The wish that would open this view again. */
export function wishFor({ card, values, applied, axes, rival, allRivals, k, target, rules }) {
  const { name: model, version, digest } = card;
  return { model, version, digest, values, applied, axes, rival, allRivals, k, target, rules };
}

export function linkTo({ model, version, digest, values, axes, rival, allRivals, k, target, rules }) {
  const fields = new URLSearchParams();
  const add = (name, value) => value != null && fields.append(name, value);
  Object.entries({ model, version, digest, across: axes?.[0], up: axes?.[1], k }).forEach((pair) => add(...pair));
  if (rival?.label != null) add("rival", JSON.stringify(rival.label));
  add("member", rival?.member);
  if (allRivals) add("rivals", "all");
  if (target != null) add("target", JSON.stringify(target));
  if (Object.values(rules ?? {}).some((rule) => rule != null)) add("rules", JSON.stringify(rules));
  if (values?.size) add("values", JSON.stringify(Object.fromEntries(values)));
  return `${location.origin}${location.pathname}#${fields}`;
}
