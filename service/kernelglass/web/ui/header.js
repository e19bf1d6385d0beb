// The header says where the reader is (which model, version and view) and leads everywhere else.
import { byId, fill } from "./display/dom.js";
import { modelButtons, versionMenu } from "./models.js";
import { tabButtons } from "./tabs.js";

const finder = byId("find-model");

export function showChooser(models, chosen, choose) {
  const pick = (wanted) => {
    byId("chooser").hidePopover();
    choose(wanted);
  };
  const list = () => fill(byId("models"), modelButtons(models, finder.value, chosen, pick));
  byId("model-name").firstChild.textContent = chosen ?? "Models";
  byId("chooser").ontoggle = () => {
    byId("models").querySelector('[aria-pressed="true"]')?.scrollIntoView({ block: "nearest" });
  };
  byId("chooser").onbeforetoggle = ({ newState }) => {
    if (newState === "closed") return;
    finder.value = "";
    list();
  };
  finder.oninput = list;
  list();
}

/** `model` is the server's entry for it, if the reader may choose among its versions. */
export function showPlace({ card, record }, wish, model, choose) {
  const isOfAll = wish.tab === "records" && !record;
  const version = isOfAll ? "All versions" : `Version ${(record ?? card).version}`;
  fill(byId("version"), versionMenu(model, card.version, choose) ?? version);
  fill(byId("tabs"), tabButtons(card, wish, choose));
}

finder.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault(); // The focus returns to the button that opens the list, which this key would press.
  byId("models").querySelector("button")?.click();
});
