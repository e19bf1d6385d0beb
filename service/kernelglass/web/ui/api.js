// Calls to the public API. Addresses are relative, so a proxy may add a prefix.
import { askForKey, currentKey } from "./api_key.js";

/** The event that says that a request found its model replaced, gone or out of reach. */
export const MODEL_CHANGED = "modelchanged";

const SLOW_MILLISECONDS = 3000;
const HOPELESS_MILLISECONDS = 20_000;

const CHANGES = new Map([
  ["digest_mismatch", "The model has been replaced since this page opened it."],
  ["model_not_found", "The model is no longer on the server."],
  ["version_not_found", "This version is not on the server."],
]);

/** Every question names its model like this, so that no other model can answer it. */
export const heldTo = ({ name, version, digest }) => ({ model: name, version, digest });

export class Problem extends Error {
  constructor(status, detail, errors = [], code = null) {
    super(detail);
    this.status = status;
    this.errors = errors;
    this.code = code;
  }
}

/** The response, or null if there is none. With `onSlow`, it does not wait for ever. */
async function send(path, request, onSlow) {
  if (!onSlow) return fetch(path, request).catch(() => null);
  const timer = setTimeout(onSlow, SLOW_MILLISECONDS);
  const signal = AbortSignal.any([request.signal, AbortSignal.timeout(HOPELESS_MILLISECONDS)]);
  return send(path, { ...request, signal }).finally(() => clearTimeout(timer));
}

/**
 * Posts `body` if there is one. Once `signal` is aborted, no reply is handed over, however far it had come. `onSlow`
 * hears that the server keeps it waiting.
 */
export async function call(path, body, signal, onSlow) {
  for (;;) {
    const key = currentKey();
    const headers = { Accept: "application/json" };
    if (key) headers.Authorization = `Bearer ${key}`;
    if (body) headers["Content-Type"] = "application/json";
    const request = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body), signal };
    const response = await send(path, request, onSlow);
    const reply = await response?.json().catch(() => null);
    signal?.throwIfAborted();
    if (body && (!response || CHANGES.has(reply?.code))) dispatchEvent(new Event(MODEL_CHANGED));
    if (!response) throw new Problem(0, "The server cannot be reached.");
    if (response.ok && reply) return reply;
    if (CHANGES.has(reply?.code)) throw new Problem(response.status, CHANGES.get(reply.code));
    if (response.status !== 401) {
      const detail = reply?.detail ?? `The server's reply could not be read (status ${response.status}).`;
      throw new Problem(response.status, detail, reply?.errors ?? [], reply?.code);
    }
    if (key === currentKey()) await askForKey();
  }
}

/** Returns a function that runs a task and calls off the one before, so an old reply never replaces a newer one. */
export function newestOnly() {
  let controller;
  return async (task) => {
    controller?.abort();
    controller = new AbortController();
    const { signal } = controller;
    try {
      await task?.(signal);
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  };
}

/** Gives a quick typist or a held key time to finish before anything is sent. */
export async function pause(signal, milliseconds) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal.throwIfAborted();
}
