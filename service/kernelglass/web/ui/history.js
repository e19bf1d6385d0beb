// Keeps the reader's place: in the address, for Back, Forward and a reload, and by model, for coming back to one.
import { inStorage } from "./api_key.js";
import { linkTo, readLink } from "./link.js";

const places = new Map(inStorage((storage) => JSON.parse(storage.getItem("kernelglass-cases"))));

// Which values are yet to be entered stays out of the link, so whoever gets a link gets a complete case.
const entryFor = ({ blank = [] }) => ({ blank });

export const currentWish = () => ({ ...readLink(location.href), ...history.state });

export function keepPlace(wish) {
  const [link, entry] = [linkTo(wish), entryFor(wish)];
  history.replaceState(entry, "", link);
  if (wish.tab) return;
  places.set(wish.model, { link, entry });
  inStorage((storage) => storage.setItem("kernelglass-cases", JSON.stringify([...places])));
}

export const addPlace = (wish) => history.pushState(entryFor(wish), "", linkTo(wish));

/** The model's case as the reader last had it in this tab of the browser. */
export function lastWish(model) {
  const kept = places.get(model);
  return kept && { ...readLink(kept.link), ...kept.entry };
}
