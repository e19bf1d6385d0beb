// What has become of the open model since the page opened it, going by the server's list.
import { h } from "./display/dom.js";
import { versionOf } from "./models.js";

const readyVersions = (model) => model.versions.filter(({ state }) => state === "ready").map(({ version }) => version);

/** Why the model of this card no longer answers, and the version to offer instead. Null while it does. */
export function lossOf({ name, version, digest }, model) {
  if (!model) return { text: `“${name}” has been removed from the server.` };
  const entry = versionOf(model, version);
  if (entry?.state === "ready") {
    const text = `Version ${version} has been replaced by a different model since this page opened it.`;
    return entry.digest === digest ? null : { text, instead: version };
  }
  const ready = readyVersions(model);
  return {
    text: `Version ${version} ${entry ? "cannot answer just now" : "has been removed from the server"}.`,
    instead: ready.includes(model.default_version) ? model.default_version : ready.at(-1),
  };
}

export function news(card, model, open) {
  const line = (kind, text, version) => {
    const onclick = () => open({ model: card.name, version });
    const offer = version === card.version ? "Ask the new model" : `Ask version ${version}`;
    const button = version != null && h("button", { onclick }, `${offer} about this case`);
    return h("p", { class: `actions ${kind}` }, text, button);
  };
  const loss = lossOf(card, model);
  if (loss) return line("warning", `${loss.text} Any answer below is from before. Your values are kept.`, loss.instead);
  const newest = Math.max(...readyVersions(model));
  return newest > card.version && line("soft", `There is a newer version than version ${card.version}.`, newest);
}
