// Starts the page: opens the model that the link or the reader names.
import { Problem, call, newestOnly } from "./api.js";
import { requestFor } from "./ask.js";
import { copy, curlFor } from "./copy.js";
import { byId, fill, h, setInert } from "./display/dom.js";
import { sentence } from "./display/format.js";
import { familyOf } from "./family.js";
import { createFollower } from "./follow.js";
import { showChooser, showPlace } from "./header.js";
import { addPlace, currentWish, keepPlace, lastWish } from "./history.js";
import { linkTo, wishFor } from "./link.js";
import { stateOf, title, versionMenu, versionOf } from "./models.js";
import { lossOf, news } from "./news.js";
import { readRecord } from "./records/fetching.js";
import { recordPanel } from "./records/record.js";
import { tabOf } from "./tabs.js";
import { listModels, watchServer } from "./watch.js";
import { closeWorkspace, openWorkspace } from "./workspace.js";

const opening = newestOnly();
const follower = createFollower({ swap, reopen: () => open(wishFor(view)) });
let models = null;
let wish = currentWish();
let view = null;

const named = (name) => models.find((model) => model.name === name);

/** The other tabs, and records, do not depend on any version that the server has now. */
const isTrying = () => !wish.record && !tabOf(wish).open;

const isAnswering = () => view && !(isTrying() && lossOf(view.card, named(wish.model)));

function setOpening(isOpening) {
  for (const id of ["place", "model"]) setInert(byId(id), isOpening);
}

function showStatus(heading, text, ...more) {
  byId("model").hidden = true;
  fill(byId("status"), h("h1", {}, heading), h("p", {}, sentence(text)), more);
}

function showModels() {
  showChooser(models, wish.model, choose);
  if (!view) return;
  const model = isTrying() ? named(wish.model) : null;
  showPlace(view, wish, model, choose);
  fill(byId("title"), title(view.card, model));
  showNews();
  follower.start(view, wish, named(wish.model));
}

/** The same news is not put up again, since a screen reader would repeat it. */
function showNews() {
  const latest = wish.tab !== "records" && !wish.record && news(view.card, named(wish.model), choose);
  if ((latest?.textContent ?? "") !== byId("news").textContent) fill(byId("news"), latest);
}

/** Puts the case to another card, and leaves the reader where they are on the page. */
async function swap(old, card) {
  const family = await familyOf(card);
  if (view !== old) return;
  byId("workspace").style.minHeight = `${byId("workspace").offsetHeight}px`;
  view = openWorkspace(card, family, wishFor(view), {});
  showModels();
}

function onLook() {
  if (!view) return;
  if (!view.pending) byId("workspace").style.minHeight = "";
  showNews();
  follower.check(named(wish.model));
}

function go(wanted) {
  if (view) keepPlace(wishFor(view));
  addPlace(wanted);
  open(wanted);
}

/** Each model keeps its case, whichever of its versions is asked and whether or not the last one opened. */
function choose({ model, version, tab = wish.tab }) {
  const isOnDefault = isTrying() && isAnswering() && wish.version == null && byId("news").hidden;
  if (model === wish.model && version == null && !tab && isOnDefault) return;
  if (isTrying()) keepPlace(view ? wishFor(view) : wish);
  go(tab ? { model, tab } : { ...lastWish(model), model, version, digest: null });
}

/** Clears the stage for the workspace, or for another tab. */
function showModel(hasWorkspace) {
  for (const id of ["status", "record", "what-if"]) fill(byId(id));
  if (hasWorkspace) fill(byId("tab"));
  byId("workspace").hidden = byId("copy-curl").hidden = !hasWorkspace;
  byId("model").hidden = false;
  setOpening(false);
}

function whyNoWhatIf(card, record) {
  if (lossOf(card, named(card.name))) return "The version that decided has left the server, so no what-if can be tried.";
  if (record.where_withheld) return "No what-if can be tried, as the filter that this was decided under is hidden.";
  return record.redacted && `No what-if can be tried, as these values are hidden: ${record.redacted.join(", ")}.`;
}

async function openRecord(signal) {
  const { record, card } = await readRecord(wish.model, wish.record, signal);
  const family = await familyOf(card);
  signal.throwIfAborted();
  showModel(true);
  view = openWorkspace(card, family, wish, { record, whyFixed: whyNoWhatIf(card, record) });
  fill(byId("record"), recordPanel(view, go));
}

async function openTab(signal) {
  document.title = `${wish.model} · kernelglass`;
  try {
    if (wish.record) await openRecord(signal);
    else {
      view = await tabOf(wish).open(byId("tab"), wish, go, signal);
      if (!view) return open({ ...lastWish(wish.model), model: wish.model, version: null, digest: null });
      showModel(false);
    }
    showModels();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const [tab, text] = wish.record ? ["records", "Go to the records"] : [null, "Go to the model"];
    const back = h("button", { onclick: () => choose({ model: wish.model, tab }) }, text);
    showStatus(`${wish.record ? "The record" : tabOf(wish).text} cannot be shown`, error.message, back);
  }
}

function showChanged({ name, version, digest }, versions) {
  showStatus(
    `${name} has changed`,
    `This link was made with a different model. Version ${version} has been replaced since, so its answer may differ.`,
    h("p", { class: "hint" }, `Fingerprint in the link: ${wish.digest}`),
    h("p", { class: "hint" }, `Fingerprint now: ${digest}`),
    versions,
    h(
      "button",
      { class: "primary", onclick: () => choose({ model: name, version }) },
      "Ask the new model about this case",
    ),
  );
}

function open(wanted) {
  wish = wanted;
  view = null;
  closeWorkspace();
  follower.stop();
  wish.model ??= (models.find((model) => stateOf(model) === "ready") ?? models[0])?.name;
  showChooser(models, wish.model, choose);
  setOpening(true);
  return opening(async (signal) => {
    if (wish.model && !isTrying()) return openTab(signal);
    if (!models.length)
      return showStatus("No models yet", "Put a model file in the server's models folder, and it will appear here.");
    const model = named(wish.model);
    if (!model) return showStatus("No such model", `This server has no model named “${wish.model}”. Choose one above.`);
    const entry = versionOf(model, wish.version);
    const versions = versionMenu(model, entry?.version, choose);
    document.title = `${model.name} · kernelglass`;
    if (entry?.state === "loading" && entry.waiting)
      return showStatus(`${model.name} is waiting`, `Version ${entry.version}: ${entry.waiting}`, versions);
    if (entry?.state === "loading")
      return showStatus(`${model.name} is loading`, "It opens here as soon as it is ready.", versions);
    if (entry?.state === "failed") return showStatus(`${model.name} could not be loaded`, entry.error ?? "", versions);
    try {
      const query = wish.version == null ? "" : `?version=${wish.version}`;
      const card = await call(`models/${encodeURIComponent(model.name)}${query}`, undefined, signal);
      if (wish.digest && wish.digest !== card.digest) return showChanged(card, versions);
      const family = await familyOf(card);
      signal.throwIfAborted();
      // A list that is older than the card would make the new model look like the replaced one.
      if (news(card, model, choose)) models = await listModels(signal);
      showModel(true);
      view = openWorkspace(card, family, wish, {});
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

// The styles keep the form, and whatever has the focus, clear of the notices.
new ResizeObserver(([{ contentRect }]) => {
  document.documentElement.style.setProperty("--notices", `${contentRect.height}px`);
  // A key press can bring up the notice of a what-if, right over the box that is being typed in.
  const box = document.querySelector("#case input[type=text]:focus");
  const [own, notices] = [box?.getBoundingClientRect(), byId("notices").getBoundingClientRect()];
  if (own && own.bottom > notices.top && own.top < notices.bottom) box.scrollIntoView({ block: "nearest" });
}).observe(byId("notices"));
byId("copy-link").addEventListener("click", () => copy(linkTo(wishFor(view))));
byId("copy-curl").addEventListener("click", () => copy(curlFor(requestFor(view))));
addEventListener("popstate", () => (models ? open(currentWish()) : (wish = currentWish())));
watchServer({
  isAnswering,
  onModels(listed) {
    models = listed;
    if (view) showModels();
    else open(wish);
  },
  onLook,
  onReturn: () => (view ? view.actions?.askWith({}) : open(wish)),
});
