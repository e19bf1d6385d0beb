// Keeps the open view true to the server: to its default version, the model's settings and the key's rights.
import { Problem } from "./api.js";
import { byId, fill, h } from "./display/dom.js";
import { lossOf, readyDefault } from "./news.js";
import { latestCard, read, readRecord } from "./records/fetching.js";

const PATIENCE = 30_000;
const OF_ALL_VERSIONS = ["description", "redact", "immutable", "counterfactual", "explain", "withheld", "record", "keep_days"];
const NEW_SETTINGS = "The model's settings or your key's rights have changed, and the page has followed.";

const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

function hasNewSettings(before, now) {
  if (before.version === now.version && before.digest === now.digest) return !isSame(before, now);
  return OF_ALL_VERSIONS.some((name) => !isSame(before[name], now[name]));
}

/** A refusal for want of a right, or of the thing itself, is a finding like any other. */
const orRefusal = (reading) =>
  reading.catch((error) => {
    if (![403, 404, 410].includes(error.status)) throw error;
    return { refusal: error.status };
  });

/** What a tab shows depends on rights that no card tells of. */
async function accessOf({ model, tab }, signal) {
  const path = tab === "records" ? "/records" : "/examples";
  const { refusal, editable } = await orRefusal(read(model, path, { limit: 1 }, signal));
  return { refusal, editable };
}

function tell(text) {
  const dismiss = h("button", { onclick: () => tell(null) }, "Dismiss");
  fill(byId("change"), text && h("div", {}, h("p", {}, text), dismiss));
}

/** `swap(view, card)` shows the same case under another card, and `reopen()` opens the same place afresh. */
export function createFollower({ swap, reopen }) {
  let followed = null;

  async function checkWorkspace(own, model, signal) {
    const { view, wish, card } = own;
    const { name, version } = card;
    const standard = readyDefault(model);
    const moves = wish.version == null && standard != null && standard !== version;
    const isListed = moves || !lossOf(card, model);
    const now = isListed && (await orRefusal(read(name, "", { version: moves ? standard : version }, signal)));
    if (own !== followed) return;
    // A lost model's settings cannot be read, so its examples must not stay. Asking it again clears them.
    const isLost = !isListed || Boolean(now.refusal);
    if (isLost !== own.isLost) view.actions.askWith({});
    own.isLost = isLost;
    if (isLost || lossOf(now, model) || isSame(card, now)) return;
    await swap(view, now);
    if (followed?.wish !== wish) return;
    if (!moves) return tell(`${NEW_SETTINGS} Your case is kept.`);
    tell(`The default has changed from version ${version} to version ${standard}, which is answering your case.`);
  }

  async function isRecordOld(own, model, signal) {
    const { card, record } = await orRefusal(readRecord(own.card.name, own.wish.record, signal));
    const standing = (listed) => [readyDefault(listed), Boolean(lossOf(own.card, listed))];
    return !isSame([card, record, standing(model)], [own.card, own.view.record, standing(own.model)]);
  }

  async function isTabOld(own, signal) {
    const card = await orRefusal(latestCard(own.card.name, signal));
    if (card.refusal || hasNewSettings(own.card, card)) return true;
    const access = await accessOf(own.wish, signal);
    own.access ??= access;
    return !isSame(access, own.access);
  }

  async function checkOthers(own, model, signal) {
    const isOld = await (own.view.record ? isRecordOld(own, model, signal) : isTabOld(own, signal));
    if (!isOld || own !== followed) return;
    reopen();
    tell("What this view shows has changed on the server, so it was opened again.");
  }

  return {
    /** The card is copied, since a view may alter its own. */
    start(view, wish, model) {
      if (followed?.view === view) return;
      followed = { view, wish, model, card: structuredClone(view.card), isLost: false, isChecking: false };
      if (!view.actions) this.check(model); // A tab's first check notes the key's access.
    },

    stop() {
      followed = null;
      tell(null);
    },

    /** `model` is what the server's list says of the open one. */
    async check(model) {
      const own = followed;
      if (!own || own.isChecking) return;
      const signal = AbortSignal.timeout(PATIENCE);
      own.isChecking = true;
      try {
        await (own.view.actions && !own.view.record ? checkWorkspace : checkOthers)(own, model, signal);
      } catch (error) {
        if (!(error instanceof Problem) && !signal.aborted) throw error; // Otherwise the next check tries again.
      }
      own.isChecking = false;
    },
  };
}
