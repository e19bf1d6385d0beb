// A string, tree or graph with its parts shaded, the weightiest patterns, and the examples that mattered.
import { bars, directions } from "../display/bars.js";
import { h, hint, rowNumbersHint } from "../display/dom.js";
import { clipped, count, exampleName, signed } from "../display/format.js";
import { sidesOf, tag } from "../display/marks.js";
import { structureOf } from "../structures/index.js";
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

function signedBars(entries, sides) {
  const row = ([name, value]) => ({
    name,
    from: 0,
    to: value,
    amount: signed(value),
    place: sides[Number(value > 0)].place,
  });
  return [directions(sides), bars(entries.map(row), { arrows: true })];
}

function picture(structure, value, { shares, sides, mostLetters = structure.most }) {
  const parts = structure.read(value);
  const { labels, edges } = parts;
  const shade = shading(shares, sides);
  const size = count(labels.length, structure.noun);
  if (!edges) {
    const first = startAround(shares, mostLetters);
    return [
      structure.draw({ labels: labels.slice(first, first + mostLetters) }, shade, first),
      labels.length > mostLetters && hint(`These are ${first + 1} to ${first + mostLetters} of its ${size}.`),
    ];
  }
  if (labels.length <= structure.most && edges.length <= 10 * structure.most)
    return h("div", { class: "scroller", tabindex: 0 }, structure.draw(parts, shade));
  const named = shares?.map((share, at) => [`${clipped(labels[at], 30)} (node ${at + 1})`, share]);
  named?.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  return [
    hint(`With ${size} and ${count(edges.length, "edge")}, it is too large to draw.`),
    named && signedBars(named.slice(0, MOST_NODES_NAMED), sides),
  ];
}

export function sharesPanel(view, decision) {
  const { card, answer } = view;
  const structure = structureOf(card);
  const { shares, patterns } = decision ?? {};
  const sides = shares && sidesOf(card, decision);
  const value = answer.explanation.structure;
  const drawn = value != null && picture(structure, value, { shares, sides });
  if (!shares) return [h("h2", {}, "This case"), drawn, decision && absence(view, "attributions")];
  const entries = patterns?.map(({ pattern, value }) => [h("code", {}, clipped(pattern, 120)), value]);
  return [
    h("h2", {}, `Which ${structure.noun}s mattered`),
    hint(
      `The ${structure.noun}s' shares add up to the result less the starting point. Point at one to see its share. `,
      "A share is not what removing it would change.",
    ),
    h("div", { class: "part" }, drawn, legend(shares, sides)),
    entries?.length > 0 &&
      h("div", { class: "part" }, h("h3", {}, "The weightiest patterns"), signedBars(entries, sides)),
  ];
}

export function galleryPanel({ card }, _, { all, listed, measures }) {
  if (!listed.length) return null;
  const structure = structureOf(card);
  const figure = (example) => {
    const value = own(example.features, structure.name);
    const caption = h(
      "figcaption",
      { class: "spread" },
      h("strong", {}, clipped(exampleName(example, all.indexOf(example)), 40)),
      example.label != null && tag(card, example.label),
      Object.entries(measures).map(([name, measure]) => h("span", { class: "soft" }, `${name} ${measure(example)}`)),
    );
    const absent = hint(card.redact.length ? "Hidden by the model's owner." : "Not shown.");
    const body = value === null ? absent : picture(structure, value, { mostLetters: MOST_EXAMPLE_LETTERS });
    const kept = Object.entries(example.metadata ?? {}).map(([name, held]) => hint(`${name}: `, keptValue(held)));
    return h("figure", {}, caption, body, kept);
  };
  return [
    h("h2", {}, "The examples that mattered"),
    h("div", { class: "gallery" }, listed.slice(0, MOST_EXAMPLES).map(figure)),
    listed.length > MOST_EXAMPLES && hint(`The first ${MOST_EXAMPLES} of ${all.length}.`),
    rowNumbersHint(listed),
  ];
}
