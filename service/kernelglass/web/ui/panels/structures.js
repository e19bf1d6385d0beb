// A string, tree or graph with its parts shaded, the weightiest patterns, and the examples that mattered.
import { bars, directions } from "../display/bars.js";
import { h, hint, rowNumbersHint } from "../display/dom.js";
import { folded } from "../display/folds.js";
import { count, sentence, signed, sum } from "../display/format.js";
import { inspector } from "../display/inspector.js";
import { sidesOf, tag } from "../display/marks.js";
import { foldLine, longText, namesAmong } from "../display/whole.js";
import { moreLikeThis } from "../form/whole_case.js";
import { structureOf } from "../structures/index.js";
import { LONGEST_LABEL } from "../structures/nodes.js";
import { legend, shading } from "../structures/shade.js";
import { absence } from "./answer.js";
import { keptValue, own } from "./examples.js";

const MOST_EXAMPLES = 10;
const MOST_NODES_NAMED = 10;
const MOST_EXAMPLE_LETTERS = 300;

/** Where a stretch of this length starts that holds the largest share. */
function startAround(shares, length) {
  const peak = shares?.reduce((best, share, at) => (Math.abs(share) > Math.abs(shares[best]) ? at : best), 0);
  return shares ? Math.max(0, Math.min(peak - Math.floor(length / 2), shares.length - length)) : 0;
}

/** An entry is a name, a value and perhaps a kind of row. */
function signedBars(entries, sides, fold) {
  const row = ([name, value, kind]) => ({
    name,
    from: 0,
    to: kind ? 0 : value, // The sum of hundreds would flatten the leading bars.
    amount: signed(value),
    place: sides[Number(value > 0)].place,
    kind,
  });
  return h("div", { class: "part" }, directions(sides), bars(entries.map(row), { arrows: true, fold }));
}

function inspected(structure, { labels }, draw, { shares, sides }) {
  const shade = shading(shares, sides);
  const describe = (at) => shade.reading(at, `${sentence(structure.noun)} ${at + 1}, “${labels[at]}”`);
  return inspector(draw(shade), structure.noun, describe);
}

function stretch(structure, parts, options, fold) {
  const { labels } = parts;
  const first = startAround(options.shares, fold.most);
  const draw = (shade) => structure.draw({ labels: labels.slice(first, first + fold.most) }, shade, first);
  return h(
    "div",
    { class: "part" },
    options.shares ? inspected(structure, parts, draw, options) : draw(),
    foldLine(fold, labels.length, structure.noun),
  );
}

function nodeBars({ labels }, { shares, sides }, fold) {
  const ranked = [...shares.keys()].sort((a, b) => Math.abs(shares[b]) - Math.abs(shares[a]));
  const entries = ranked.slice(0, fold.most).map((at) => [[longText(labels[at], 30), ` (node ${at + 1})`], shares[at]]);
  const others = ranked.slice(fold.most).map((at) => shares[at]);
  if (others.length) entries.push([count(others.length, "other"), sum(others), "rest figure"]);
  return signedBars(entries, sides, fold);
}

/** `name` tells this picture from the others on the page. */
function picture(card, name, value, options) {
  const structure = structureOf(card);
  const parts = structure.read(value);
  const { labels, edges } = parts;
  if (!edges) return folded(card, name, options.mostLetters ?? structure.most, (fold) => stretch(structure, parts, options, fold));
  if (labels.length > structure.most || edges.length > 10 * structure.most)
    return [
      hint(`With ${count(labels.length, "node")} and ${count(edges.length, "edge")}, it is too large to draw.`),
      options.shares && folded(card, name, MOST_NODES_NAMED, (fold) => nodeBars(parts, options, fold)),
    ];
  const draw = (shade) => structure.draw(parts, shade);
  const hasMore = options.shares || labels.some((label) => label.length > LONGEST_LABEL);
  return hasMore ? inspected(structure, parts, draw, options) : h("div", { class: "scroller", tabindex: 0 }, draw());
}

export function sharesPanel(view, decision) {
  const { card, answer } = view;
  const structure = structureOf(card);
  const { shares, patterns } = decision ?? {};
  const sides = shares && sidesOf(card, decision);
  const value = answer.explanation.structure;
  const drawn = value != null && picture(card, "parts", value, { shares, sides });
  if (!shares) return [h("h2", {}, "This case"), drawn, decision && absence(view, "attributions")];
  const parts = value != null && structure.read(value);
  const entries = patterns?.map(({ pattern, value }) => [parts ? structure.patternText(pattern, parts) : pattern, value]);
  return [
    h("h2", {}, `Which ${structure.noun}s mattered`),
    hint(
      `The ${structure.noun}s' shares add up to ${signed(sum(shares))}, which is the result less the starting point. `,
      "A share is not what removing it would change.",
    ),
    h("div", { class: "part" }, drawn, legend(shares, sides)),
    entries?.length > 0 &&
      h(
        "div",
        { class: `part ${parts.edges ? "worded" : ""}`, id: "patterns" },
        h("h3", {}, "The weightiest patterns"),
        hint("The model looks for pieces that this case shares with its training examples. These counted most."),
        signedBars(entries, sides),
      ),
  ];
}

export function galleryPanel(view, _, { all, listed, measures }) {
  const { card } = view;
  if (!listed.length) return null;
  const structure = structureOf(card);
  const nameOf = namesAmong(all);
  const figure = (example, at) => {
    const value = own(example.features, structure.name);
    const caption = h(
      "figcaption",
      { class: "spread" },
      h("strong", {}, nameOf(example)),
      example.label != null && tag(card, example.label),
      Object.entries(measures).map(([name, measure]) => h("span", { class: "soft" }, `${name} ${measure(example)}`)),
    );
    const absent = hint(card.redact.length ? "Hidden by the model's owner." : "Not shown.");
    const body = value === null ? absent : picture(card, `example ${at}`, value, { mostLetters: MOST_EXAMPLE_LETTERS });
    const kept = Object.entries(example.metadata ?? {}).map(([name, held]) => hint(`${name}: `, keptValue(held)));
    const smiles = value?.graph?.smiles;
    return h("figure", {}, caption, body, smiles && h("p", {}, h("code", {}, longText(smiles, 120))), kept, moreLikeThis(view, example));
  };
  const gallery = (fold) =>
    h(
      "div",
      { class: "part" },
      h("div", { class: "gallery" }, listed.slice(0, fold.most).map(figure)),
      foldLine(fold, listed.length, "example"),
    );
  return [h("h2", {}, "The examples that mattered"), folded(card, "gallery", MOST_EXAMPLES, gallery), rowNumbersHint(listed)];
}
