// "Copy as curl" and "Copy link".
import { currentKey } from "./api_key.js";
import { byId } from "./display/dom.js";

const shellQuoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

// Only printable ASCII reaches the terminal, so nothing in a value can hide or reorder what is pasted.
const asciiJson = (body) =>
  JSON.stringify(body).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

export function curlFor({ path, body }) {
  const lines = [`curl ${shellQuoted(new URL(path, location.origin + location.pathname).href)}`];
  if (currentKey()) lines.push('-H "Authorization: Bearer $API_KEY"');
  lines.push("-H 'Content-Type: application/json'", `--data-raw ${shellQuoted(asciiJson(body))}`);
  return lines.join(" \\\n  ");
}

let fading;

/** A page served over plain HTTP has no clipboard, so there the text is offered selected. */
export async function copy(text) {
  const box = byId("copy-by-hand");
  try {
    await navigator.clipboard.writeText(text);
    box.hidden = true;
  } catch {
    box.hidden = false;
    box.value = text;
    box.focus();
    box.select();
    box.onblur = () => (box.hidden = true);
  }
  byId("copied").textContent = box.hidden ? "Copied" : "Copy the selected text";
  clearTimeout(fading);
  fading = setTimeout(() => (byId("copied").textContent = ""), 3000);
}
