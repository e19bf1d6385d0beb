// One feature's controls in the form.
import { fill, h, hint } from "../display/dom.js";
import { sentence, valueText } from "../display/format.js";
import { isStructure } from "../structures/index.js";
import { otherReadings, printedRange, readNumber } from "./numbers.js";

const HOW_TO_WRITE = {
  text: "Type or paste any text.",
  tree: "A tree in brackets, such as (NP (D the) (N dog)). The model does not parse, so a sentence needs its parse.",
  graph: "A molecule as SMILES, such as CC(=O)O, or node-link JSON with a label on each node.",
};
const FEW_LABELS = 30;

const isSequence = ({ type, labels }) => type === "string" && /^[a-z*.-]+$/i.test(labels?.join("") ?? "");

function knownList(noun, labels) {
  if (!labels) return null;
  const list = h("code", {}, labels.map((label) => (/^\S+$/.test(label) ? label : JSON.stringify(label))).join(" "));
  if (labels.length <= FEW_LABELS) return hint(`The model knows these ${noun}: `, list);
  return h("details", { class: "hint" }, h("summary", {}, `The ${labels.length} ${noun} that the model knows`), list);
}

/** A round step of about a hundredth of the span, or finer. */
export function stepFor(feature, span) {
  const step = 10 ** Math.floor(Math.log10(span / 100));
  return feature.whole ? Math.max(step, 1) : step;
}

export const snapped = (value, step) => Number((Math.round(value / step) * step).toPrecision(12));

function categoryControls(feature, change) {
  let choices = [];
  const input = h("select", { onchange: () => change(choices[input.selectedIndex]) });
  const show = (value) => {
    const known = feature.categories.filter((category) => category !== null);
    choices = [...new Set([...known, ...(feature.nullable ? [null] : []), value])];
    input.replaceChildren(
      ...choices.map((choice) => h("option", {}, choice === null ? "(missing)" : valueText(choice))),
    );
    input.selectedIndex = choices.indexOf(value);
  };
  return { input, show };
}

/** Says what a number with commas or spaces was taken for, and offers what else it may mean. */
function howItWasRead(feature, text, choose) {
  const value = readNumber(text);
  const offers = otherReadings(feature, text).map((other, at) => [
    at > 0 && " or ",
    h("button", { class: "plain", onclick: () => choose(other) }, String(other)),
  ]);
  return [
    typeof value === "number" && value !== Number(text) && `Read as ${value}. `,
    offers.length > 0 && ["Did you mean ", offers, "?"],
  ];
}

function typedControls(feature, change) {
  const read = feature.type === "number" ? readNumber : (text) => (feature.type === "text" ? text : text || null);
  const input =
    feature.type === "text" ? h("textarea", { rows: 10 }) : h("input", { type: "text", autocomplete: "off" });
  const reading = h("p", { class: "hint reading", hidden: true });
  let remembered = null;
  const follow = (value) => {
    remembered = value ?? remembered;
    input.placeholder = value === null ? "missing" : "";
    if (feature.type === "number") fill(reading, howItWasRead(feature, input.value, choose));
    if (box) box.checked = value === null;
    if (slider && typeof value === "number") slider.value = value;
  };
  const show = (value) => {
    input.value = value ?? "";
    follow(value);
  };
  const set = (value) => {
    show(value);
    change(value);
  };
  const choose = (value) => {
    show(value);
    change(value, { corrects: true });
    input.focus();
  };
  input.addEventListener("input", () => {
    follow(read(input.value));
    change(read(input.value));
  });
  const toggle = () =>
    set(box.checked ? null : (remembered ?? (feature.type === "number" ? (feature.range?.[0] ?? 0) : "")));
  const box =
    feature.nullable && h("input", { type: "checkbox", "aria-label": `${feature.name} is missing`, onchange: toggle });
  const [low, high] = feature.range ?? feature.usual ?? [];
  const slider = low < high && sliderFor(feature, low, high, set);
  return { input, slider, box, reading, show };
}

/** Unfinished JSON, like SMILES, is sent as typed. */
function readGraph(text) {
  try {
    return text.trimStart().startsWith("{") ? JSON.parse(text) : text.trim();
  } catch {
    return text;
  }
}

function writtenOut(value) {
  if (!value?.nodes) return value ?? "";
  return value.graph?.smiles ?? JSON.stringify(value);
}

/** The text goes as it is. Only the server knows whether case, digits and white space mean something to the model. */
function structureControls({ type }, change) {
  const read = type === "graph" ? readGraph : (text) => text;
  const oninput = () => change(read(input.value));
  const input = h("textarea", { class: "structure", rows: 10, spellcheck: "false", autocapitalize: "off", oninput });
  return { input, show: (value) => (input.value = writtenOut(value)) };
}

function sliderFor(feature, low, high, set) {
  const step = stepFor(feature, high - low);
  // Rounded inwards, so that the slider never leaves the range.
  const inwards = (end, round) => snapped(round(snapped(end / step, 1e-6)) * step, step);
  const limits = { min: inwards(low, Math.ceil), max: inwards(high, Math.floor), step };
  const oninput = (event) => set(event.target.valueAsNumber);
  return h("input", { type: "range", ...limits, "aria-label": `Slide ${feature.name}`, oninput });
}

export function createField(feature, position, change) {
  const controls = isStructure(feature) ? structureControls : feature.categories ? categoryControls : typedControls;
  const { input, slider, box, reading, show } = controls(feature, change);
  const notes = h("div", { id: `notes-${position}`, hidden: true });
  input.id = `field-${position}`;
  input.setAttribute("aria-describedby", notes.id);
  const range = printedRange(feature);
  const element = h(
    "div",
    { class: "field" },
    h(
      "div",
      { class: "spread" },
      h("label", { class: "name", for: input.id }, feature.name),
      box && h("label", { class: "hint" }, box, "missing"),
    ),
    h("div", { class: "entry" }, input, slider),
    range && hint(`${feature.range ? "Known" : "Usually"} from ${range.join(" to ")}`),
    feature.type === "category" && !feature.categories && hint("Its categories are hidden. Type one."),
    HOW_TO_WRITE[feature.type] && hint(HOW_TO_WRITE[feature.type]),
    isSequence(feature) && hint("Type or paste one sequence. It may be in FASTA's or GenBank's layout."),
    knownList(feature.type === "string" ? "letters" : "labels", feature.labels),
    knownList("leaves", feature.leaves),
    notes,
    reading,
  );
  const annotate = (errors, warnings) => {
    const lines = (list, kind) => list.map(({ message }) => h("p", { class: kind }, sentence(message)));
    input.setAttribute("aria-invalid", String(errors.length > 0));
    fill(notes, lines(errors, "error"), lines(warnings, "warning"));
  };
  return { element, input, notes, show, annotate };
}
