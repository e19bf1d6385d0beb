// How the open version stands, going by the server's list. No version but the default is ever offered in its place.
import { h } from "./display/dom.js";
import { versionOf } from "./models.js";

/** The number of the default version, if there is one that answers. */
export const readyDefault = (model) =>
  model?.versions.find(({ version, state }) => version === model.default_version && state === "ready")?.version;

/** Why the model of this card no longer answers, and the version to offer instead. Null while it does. */
export function lossOf({ name, version, digest }, model) {
  if (!model) return { text: `“${name}” has been removed from the server, or your key may no longer see it.` };
  const entry = versionOf(model, version);
  if (entry?.state === "ready") {
    const text = `Version ${version} has been replaced by a different model since this page opened it.`;
    return entry.digest === digest ? null : { text, instead: version };
  }
  return {
    text: `Version ${version} ${entry ? "cannot answer just now" : "has been removed from the server"}.`,
    instead: readyDefault(model),
  };
}

function standingOf({ version }, model) {
  if (version === model.default_version) return null;
  const why = versionOf(model, version).staged ? ": it was pushed, and has not been promoted" : "";
  const instead = readyDefault(model);
  const rest = instead == null ? "No default version is ready." : `Requests that name no version go to version ${instead}.`;
  return { text: `Version ${version} is not the default${why}. ${rest}`, instead };
}

export function news(card, model, open) {
  const loss = lossOf(card, model);
  const { text, instead } = loss ?? standingOf(card, model) ?? {};
  if (!text) return null;
  // Whoever takes the default goes on following it.
  const onclick = () => open({ model: card.name, version: instead === model.default_version ? null : instead });
  const offer = instead === card.version ? "Ask the new model" : `Ask version ${instead}`;
  const button = instead != null && h("button", { onclick }, offer);
  return h("div", {}, h("p", {}, text, loss && " Your values are kept."), button);
}
