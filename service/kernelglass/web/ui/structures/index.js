// Each type of structure has a module that exports these.
//   noun, most       what a part is called, and how many can be drawn
//   read(value)      its parts' `labels`, in the order of the shares, and any `edges`
//   draw(it, shade)  `shade`, if there is one, gives each part's attributes
//   patternText(pattern, it)   one of the server's patterns, as a reader would say it
import * as graph from "./graph.js";
import * as string from "./letters.js";
import * as tree from "./tree.js";

const TYPES = { string, tree, graph };

export const isStructure = ({ type }) => Object.hasOwn(TYPES, type);

/** For a model of strings, trees or graphs: its module, and the `name` of its one feature. */
export function structureOf(card) {
  const feature = card.features.find(isStructure);
  return feature && { ...TYPES[feature.type], name: feature.name };
}

/** The server's summary, with each pattern that it quotes, whole or in part, put in words. */
export function wordedSummary(card, { summary, reasons, structure: value }) {
  const structure = structureOf(card);
  if (!structure || !reasons || value == null) return summary;
  const parts = structure.read(value);
  return summary.replace(/(?<=the pattern )"(?:[^"\\]|\\.)*"/g, (quoted) => {
    const text = JSON.parse(quoted);
    const isQuoted = ({ pattern }) => pattern === text || (text.endsWith("...") && pattern?.startsWith(text.slice(0, -3)));
    const reason = reasons.find(isQuoted);
    return reason ? `"${structure.patternText(reason.pattern, parts)}"` : quoted;
  });
}
