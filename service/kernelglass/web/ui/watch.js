// Keeps asking the server what it serves, and says so when it does not answer.
import { MODEL_CHANGED, Problem, call, newestOnly, pause } from "./api.js";
import { byId, fill, h } from "./display/dom.js";
import { sentence } from "./display/format.js";
import { byName, stateOf } from "./models.js";

export const listModels = async (signal, onSlow) => (await call("models", undefined, signal, onSlow)).models.sort(byName);

const clockTime = () => new Date().toLocaleTimeString();

/**
 * `onModels` hears of each new list and `onLook` of each reply, changed or not. `onReturn` hears that the server is
 * back after requests have failed. While the page is out of sight, nothing is asked.
 */
export function watchServer({ isAnswering, onModels, onLook, onReturn }) {
  const watching = newestOnly();
  let [models, heardAt, announced, hasFailed] = [null, null, null, false];

  function announce(trouble) {
    if (trouble === announced) return;
    announced = trouble;
    const age = heardAt ? ` What you see is old: it was last checked at ${heardAt}.` : "";
    fill(byId("silence"), trouble && h("p", {}, h("strong", {}, trouble), `${age} This page keeps trying.`));
  }

  async function look(signal) {
    const listed = await listModels(signal, () => hasFailed || announce("The server is not answering."));
    heardAt = clockTime();
    announce(null);
    if (JSON.stringify(listed) !== JSON.stringify(models)) onModels((models = listed));
    if (hasFailed) onReturn();
    hasFailed = false;
    onLook();
  }

  async function watch(signal) {
    do {
      try {
        await look(signal);
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        hasFailed = true;
        announce(sentence(error.message));
      }
      const isCalm = !hasFailed && isAnswering() && !models.some((model) => stateOf(model) === "loading");
      await pause(signal, isCalm ? 3000 : 1000);
    } while (!document.hidden);
  }

  addEventListener(MODEL_CHANGED, () => watching(watch));
  document.addEventListener("visibilitychange", () => document.hidden || watching(watch));
  watching(watch);
}
