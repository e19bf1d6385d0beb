// The API key. It lives in this tab's session storage and goes nowhere but into the Authorization header.
import { byId } from "./display/dom.js";

const NAME = "kernelglass-key";
let key = inStorage((storage) => storage.getItem(NAME));
let asking = null;

/** A browser may forbid storage. The key then lasts until the page is left. */
export function inStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

export const currentKey = () => key;

/** Resolves once a key was typed. Requests that were refused together share one question. */
export function askForKey() {
  asking ??= new Promise((resolve) => {
    const form = byId("key");
    const input = byId("key-value");
    byId("key-message").textContent = key
      ? "That key was not accepted. Check it and try again."
      : "Ask whoever runs the server for one. It is kept until you close this tab.";
    form.hidden = false;
    input.focus();
    form.onsubmit = (event) => {
      event.preventDefault();
      key = input.value.trim();
      inStorage((storage) => storage.setItem(NAME, key));
      input.value = "";
      form.hidden = true;
      asking = null;
      resolve();
    };
  });
  return asking;
}
