// The view as a link. It is all in the fragment, which a browser sends to no server.

const isValue = (value) =>
  value === null || ["string", "number", "boolean"].includes(typeof value) || Array.isArray(value.nodes);

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

export function readLink() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const values = parsed(fields.get("values"));
  return {
    model: fields.get("model"),
    version: Number(fields.get("version")) || null,
    values: new Map(Object.entries(values ?? {}).filter(([, value]) => isValue(value))),
    damaged: fields.has("values") && !values,
    axes: [fields.get("across"), fields.get("up")],
    decision: Number(fields.get("decision")) || 0,
    allRivals: fields.get("rivals") === "all",
    target: parsed(fields.get("target")),
  };
}

export function linkTo({ card, values, axes, decision, allRivals, target }) {
  const fields = new URLSearchParams({ model: card.name, version: card.version });
  if (axes[0] != null) fields.set("across", axes[0]);
  if (axes[1] != null) fields.set("up", axes[1]);
  if (decision) fields.set("decision", decision);
  if (allRivals) fields.set("rivals", "all");
  if (target != null) fields.set("target", JSON.stringify(target));
  fields.set("values", JSON.stringify(Object.fromEntries(values)));
  return `${location.origin}${location.pathname}#${fields}`;
}
