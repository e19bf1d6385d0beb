// One feature's controls in the form.
import { fill, h, hint } from "../display/dom.js";
import { number, sentence, valueText } from "../display/format.js";
import { asText, isStructure } from "../structures/index.js";

const PLAIN_NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const HOW_TO_WRITE = {
  string: "Line ends are ignored.",
  tree: "In brackets, such as (NP (D the) (N dog)).",
  graph: "Node-link JSON with a label on each node, or SMILES if the server reads it.",
};

/** Doubtful text is sent as typed, so that the server says what is wrong with it. */
function readNumber(text) {
  const trimmed = text.trim().replace("−", "-");
  if (!trimmed) return null;
  return PLAIN_NUMBER.test(trimmed) && Number.isFinite(Number(trimmed)) ? Number(trimmed) : text;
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

function typedControls(feature, change) {
  const read = feature.type === "number" ? readNumber : (text) => (feature.type === "text" ? text : text || null);
  const input =
    feature.type === "text" ? h("textarea", { rows: 4 }) : h("input", { type: "text", autocomplete: "off" });
  let remembered = null;
  const follow = (value) => {
    remembered = value ?? remembered;
    input.placeholder = value === null ? "missing" : "";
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
  return { input, slider, box, show };
}

/** Unfinished JSON, like SMILES, is sent as typed. */
function readGraph(text) {
  try {
    return text.trimStart().startsWith("{") ? JSON.parse(text) : text.trim();
  } catch {
    return text;
  }
}

function structureControls({ type }, change) {
  // A pasted sequence is often wrapped, and a line end is no letter of it.
  const read = { string: (text) => text.replaceAll("\n", ""), tree: (text) => text, graph: readGraph }[type];
  const oninput = () => change(read(input.value));
  const input = h("textarea", { class: "structure", rows: 10, spellcheck: "false", autocapitalize: "off", oninput });
  return { input, show: (value) => (input.value = asText(value) ?? "") };
}

function sliderFor(feature, low, high, set) {
  const step = stepFor(feature, high - low);
  const limits = { min: snapped(low, step), max: snapped(high, step), step };
  const oninput = (event) => set(event.target.valueAsNumber);
  return h("input", { type: "range", ...limits, "aria-label": `Slide ${feature.name}`, oninput });
}

export function createField(feature, position, change) {
  const controls = isStructure(feature) ? structureControls : feature.categories ? categoryControls : typedControls;
  const { input, slider, box, show } = controls(feature, change);
  const notes = h("div", { id: `notes-${position}`, hidden: true });
  input.id = `field-${position}`;
  input.setAttribute("aria-describedby", notes.id);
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
    feature.range && hint(`Known from ${number(feature.range[0], 4)} to ${number(feature.range[1], 4)}`),
    feature.usual && hint(`Usually from ${number(feature.usual[0])} to ${number(feature.usual[1])}`),
    feature.type === "category" && !feature.categories && hint("Its categories are hidden. Type one."),
    HOW_TO_WRITE[feature.type] && hint(HOW_TO_WRITE[feature.type]),
    notes,
  );
  const annotate = (errors, warnings) => {
    const lines = (list, kind) => list.map(({ message }) => h("p", { class: kind }, sentence(message)));
    input.setAttribute("aria-invalid", String(errors.length > 0));
    fill(notes, lines(errors, "error"), lines(warnings, "warning"));
  };
  return { element, input, notes, show, annotate };
}
