// Starts the page: keeps the list of models fresh, and opens the one that the link or the reader names.
import { Problem, call, newestOnly } from "./api.js";
import { requestFor } from "./ask.js";
import { copy, curlFor } from "./copy.js";
import { byId, fill, h } from "./display/dom.js";
import { sentence } from "./display/format.js";
import { linkTo, readLink } from "./link.js";
import { modelButtons, stateOf, title, versionMenu, versionOf } from "./models.js";
import { closeWorkspace, openWorkspace } from "./workspace.js";

const opening = newestOnly();
let models = null;
let wish = readLink();
let view = null;

const named = (name) => models.find((model) => model.name === name);

function showStatus(heading, text, ...more) {
  byId("model").hidden = true;
  fill(byId("status"), h("h1", {}, heading), h("p", {}, sentence(text)), more);
}

function showModels() {
  fill(byId("models"), modelButtons(models, wish.model, choose));
  if (view) fill(byId("title"), title(view.card, named(wish.model), choose));
}

/** Another version of the same model is asked about the same case. */
function choose({ model, version }) {
  const kept =
    version && version !== view?.card.version && view?.card.name === model
      ? { values: view.values, axes: view.axes }
      : {};
  history.pushState(null, "", `#${new URLSearchParams(version ? { model, version } : { model })}`);
  open({ ...kept, model, version });
}

function open(wanted) {
  wish = wanted;
  view = null;
  closeWorkspace();
  wish.model ??= (models.find((model) => stateOf(model) === "ready") ?? models[0])?.name;
  showModels();
  byId("models").querySelector('[aria-pressed="true"]')?.scrollIntoView({ block: "nearest", inline: "nearest" });
  byId("model").inert = true;
  return opening(async (signal) => {
    if (!models.length)
      return showStatus("No models yet", "Put a model file in the server's models folder, and it will appear here.");
    const model = named(wish.model);
    if (!model) return showStatus("No such model", `This server has no model named “${wish.model}”. Choose one above.`);
    const entry = versionOf(model, wish.version);
    const versions = versionMenu(model, entry?.version, choose);
    document.title = `${model.name} · kernelglass`;
    if (entry?.state === "loading")
      return showStatus(`${model.name} is loading`, "It opens here as soon as it is ready.", versions);
    if (entry?.state === "failed") return showStatus(`${model.name} could not be loaded`, entry.error ?? "", versions);
    try {
      const query = wish.version ? `?version=${wish.version}` : "";
      const card = await call(`models/${encodeURIComponent(model.name)}${query}`, undefined, signal);
      fill(byId("status"));
      byId("model").hidden = byId("model").inert = false;
      view = openWorkspace(card, wish, () => open(readLink()));
      showModels();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      showStatus(
        `${model.name} cannot be opened`,
        error.message,
        versions,
        h("button", { onclick: () => open(wish) }, "Try again"),
      );
    }
  });
}

async function watchModels() {
  try {
    const listed = (await call("models")).models;
    if (JSON.stringify(listed) !== JSON.stringify(models)) {
      models = listed;
      if (view) showModels();
      else await open(wish);
    }
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    if (!models) showStatus("The models cannot be listed", `${error.message} This page keeps trying.`);
  }
  setTimeout(watchModels, view && !models.some((model) => stateOf(model) === "loading") ? 10_000 : 1000);
}

byId("copy-link").addEventListener("click", () => copy(linkTo(view)));
byId("copy-curl").addEventListener("click", () => copy(curlFor(requestFor(view))));
addEventListener("hashchange", () => (models ? open(readLink()) : (wish = readLink())));
watchModels();
