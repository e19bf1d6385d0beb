// Reads a model's records.
import { Problem, call } from "../api.js";

const NO_RIGHT = "Your key may not read records. Ask whoever runs the server for a key with the right “records”.";

/** `path` follows the model's own. Empty parameters are left out. */
export async function read(model, path, parameters, signal) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null && value !== ""));
  try {
    return await call(`models/${encodeURIComponent(model)}${path}?${query}`, undefined, signal);
  } catch (error) {
    throw error.status === 403 ? new Problem(403, NO_RIGHT) : error;
  }
}

/** A record, and the card of the model that decided it, which may have left the server since. */
export async function readRecord(model, id, signal) {
  const [record] = (await read(model, "/records", { record: id }, signal)).records;
  if (!record) throw new Problem(404, `“${model}” has no record ${id}. Check the link. Old records may be deleted.`);
  return { record, card: await read(model, "", { record: id }, signal) };
}

/** Today's card or, if no version answers, that of the last one that did. */
export async function latestCard(model, signal) {
  try {
    return await read(model, "", {}, signal);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const [newest] = (await read(model, "/records", { limit: 1 }, signal)).records;
    if (!newest) throw error;
    return read(model, "", { record: newest.record }, signal);
  }
}

export const timeText = (time) => `${new Date(time).toISOString().slice(0, 19).replace("T", " ")} UTC`;
