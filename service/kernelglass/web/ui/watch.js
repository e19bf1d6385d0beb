// Keeps asking the server what it serves.
import { MODEL_CHANGED, Problem, call, newestOnly, pause } from "./api.js";
import { byName, stateOf } from "./models.js";

export const listModels = async (signal) => (await call("models", undefined, signal)).models.sort(byName);

export function watchServer({ isAnswering, onModels, onProblem }) {
  const watching = newestOnly();
  let models = null;

  async function watch(signal) {
    for (;;) {
      try {
        const listed = await listModels(signal);
        if (JSON.stringify(listed) !== JSON.stringify(models)) await onModels((models = listed));
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        onProblem(error);
      }
      const isCalm = isAnswering() && !models.some((model) => stateOf(model) === "loading");
      await pause(signal, isCalm ? 5000 : 1000);
    }
  }

  addEventListener(MODEL_CHANGED, () => watching(watch));
  watching(watch);
}
