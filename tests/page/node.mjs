// Calls one function for each line of input. tests/page/node.py is the other end.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const BLOCKS = new Set(["div", "p", "li", "tr", "h2", "h3", "summary"]);

/** As much of an element as display/dom.js needs to build one. It is sent back as its text, a line for each block. */
class Element {
  attributes = {};
  children = [];
  style = { setProperty() {} };

  constructor(tag) {
    this.tag = tag;
  }

  addEventListener() {}

  setAttribute(name, value) {
    this.attributes[name] = value;
  }

  append(...children) {
    this.children.push(...children);
  }

  toString() {
    const text = this.children.join("");
    return BLOCKS.has(this.tag) ? `\n${text}\n` : text;
  }

  toJSON() {
    return String(this).trim().replace(/\n+/g, "\n");
  }
}

globalThis.document = { createElement: (tag) => new Element(tag), createElementNS: (_, tag) => new Element(tag) };

const load = (path) => import(pathToFileURL(path));

for await (const line of createInterface({ input: process.stdin })) {
  const { modules, source, values } = JSON.parse(line);
  try {
    const names = Object.assign({}, ...(await Promise.all(modules.map(load))));
    const call = new Function(...Object.keys(names), `return (${source});`)(...Object.values(names));
    console.log(JSON.stringify({ result: (await call(...values)) ?? null }));
  } catch (error) {
    console.log(JSON.stringify({ error: error.stack }));
  }
}
