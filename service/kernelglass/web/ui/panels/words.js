// The case's texts, with each word that the model knows shaded where it stands.
import { h, hint } from "../display/dom.js";
import { count, sum } from "../display/format.js";
import { inspector } from "../display/inspector.js";
import { legend, shading } from "../structures/shade.js";
import { attributionSides, attributionsOf } from "./attributions.js";

/** Stretches of the text that the same words cover. A word's value is split evenly over its places and characters. */
function stretches(characters, words, values) {
  const covers = characters.map(() => ({ words: new Set(), share: 0 }));
  for (const { word, keys, spans } of words) {
    const value = sum(keys.map((key) => (Object.hasOwn(values, key) ? values[key] : 0)));
    for (const [start, end] of spans)
      for (const cover of covers.slice(start, end)) {
        cover.words.add(word);
        cover.share += value / spans.length / (end - start);
      }
  }
  const found = [];
  covers.forEach(({ words, share }, at) => {
    const names = [...words].map((word) => `“${word}”`).join(", ");
    if (found.at(-1)?.names !== names) found.push({ names, text: "", share: 0 });
    found.at(-1).text += characters[at];
    found.at(-1).share += share;
  });
  return found;
}

function shaded(view, { feature, words, up_to: upTo }, values, sides) {
  const characters = [...(view.answer.instance[feature] ?? "")];
  const parts = stretches(characters.slice(0, upTo), words, values ?? {});
  const shares = parts.map(({ share }) => share);
  const shade = shading(values && shares, sides);
  const piece = ({ names, text }, at) => (names ? h("mark", shade.attributes(at), text) : text);
  const prose = h("p", { class: "prose", dir: "auto" }, parts.map(piece));
  const describe = (at) => shade.reading(at, parts[at].names);
  return h(
    "div",
    { class: "part" },
    view.card.features.length > 1 && h("h3", {}, feature),
    inspector(prose, "word", describe),
    values && words.length > 0 && legend(shares, sides),
    upTo < characters.length &&
      hint(`These are the first ${count(upTo, "character")} of ${characters.length}. The model read them all.`),
  );
}

export function wordsPanel(view, decision) {
  const { texts } = view.answer.explanation;
  if (!texts?.length) return null;
  const attributions = attributionsOf(view, decision);
  const byWord = texts.some(({ words }) => words.some(({ keys }) => keys.length));
  const values = byWord ? attributions?.values : undefined;
  const sides = values && attributionSides(view, decision);
  return [
    h("h2", {}, "The words in this text"),
    hint(
      values ? "Each word is shaded for the side that it favours." : "Known words are shaded.",
      " The model takes no notice of the grey ones.",
    ),
    texts.map((text) => shaded(view, text, values, sides)),
  ];
}
