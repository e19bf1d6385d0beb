// The map over two features, with all others held at the case's values.
import { Problem, newestOnly, pause } from "../api.js";
import { fill, h, hint, menu, svg } from "../display/dom.js";
import { sentence } from "../display/format.js";
import { problemText } from "../display/wording.js";
import { shortNames } from "../display/whole.js";
import { ranked } from "../panels/attributions.js";
import { own } from "../panels/examples.js";
import { axisFor, canBeAxis } from "./axis.js";
import { askGrid, askLeads } from "./grid.js";
import { regionNames } from "./names.js";
import { SIZE, legend, line, markers, scoreLines } from "./overlay.js";
import { isScored, paintRegions } from "./regions.js";
import { closeGap } from "./steady.js";

const ARROWS = new Map([
  ["ArrowLeft", [-1, 0]],
  ["ArrowRight", [1, 0]],
  ["ArrowDown", [0, -1]],
  ["ArrowUp", [0, 1]],
]);
const drawing = newestOnly();
let repaint = null;
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => repaint?.());

/** The link's axes where they fit. Otherwise numbers before categories, and those that mattered most first. */
function firstAxes(candidates, wanted, attributions) {
  const sizes = new Map(candidates.length > 2 ? ranked(attributions) : []);
  const merit = (feature) =>
    feature.range ? (feature.range[0] < feature.range[1] ? 2 : -1) : Number(feature.type === "number");
  const size = ({ name }) => Math.abs(sizes.get(name) ?? 0);
  const names = [...candidates].sort((a, b) => merit(b) - merit(a) || size(b) - size(a)).map(({ name }) => name);
  const [across, up = null] = new Set([...wanted.filter((name) => names.includes(name)), ...names]);
  return [across, up];
}

/** Names of categories wrap if they are few, and stand upright if they would not fit side by side. */
function tickLabels(element, { ticks, named = false }) {
  const texts = ticks.map(({ text }) => text);
  const longest = Math.max(0, ...texts.map((text) => text.length));
  const few = ticks.length <= 6;
  // A tap on the map puts the whole name in the form.
  const shorts = shortNames(!few && longest > 32 ? texts : []);
  element.classList.toggle("wrapped", named && few);
  element.classList.toggle("upright", named && longest * ticks.length > 32);
  element.style.setProperty("--width", `${Math.min(longest, few ? 16 : 32) + 1}ch`);
  element.replaceChildren(
    ...ticks.map(({ text, position }) => h("span", { "--at": `${100 * position}%` }, shorts.get(text) ?? text)),
  );
}

export function createMap(container, view) {
  const { card, family, actions } = view;
  const candidates = card.features.filter(canBeAxis);
  let [axes, settledAt, drawnGround, painted] = [null, [], null, null];
  drawing(null);
  repaint = null;
  closeGap();

  const canvas = h("canvas");
  const [lines, points] = [svg("g", { class: "lines" }), svg("g")];
  const plot = h(
    "div",
    {
      class: "plot",
      tabindex: 0,
      role: "application",
      "aria-label": "Map. The arrow keys move this case.",
      onclick,
      onkeydown,
    },
    canvas,
    svg("svg", { viewBox: `0 0 ${SIZE} ${SIZE}`, "aria-hidden": "true" }, lines, points),
  );
  const [menus, key, caption] = [h("div", { class: "axes" }), h("div", { class: "legend" }), hint()];
  const [acrossTicks, upTicks] = [h("div", { class: "ticks across" }), h("div", { class: "ticks up" })];
  const frame = h("div", { class: "frame" }, upTicks, plot, acrossTicks);
  fill(container, h("h2", {}, "The map of answers"), menus, frame, key, caption);
  container.hidden = true;

  const moveTo = (pairs) => actions.setValues(new Map(pairs.filter(([name]) => name !== null)));

  function onclick(event) {
    const box = plot.getBoundingClientRect();
    const positions = [(event.clientX - box.left) / box.width, (box.bottom - event.clientY) / box.height];
    moveTo(axes.map((axis, at) => [axis.name, axis.valueAt(positions[at])]));
  }

  function onkeydown(event) {
    const steps = ARROWS.get(event.key);
    if (!steps || event.altKey || event.metaKey) return;
    event.preventDefault();
    const axis = axes[steps[0] ? 0 : 1];
    moveTo([[axis.name, axis.moved(view.values.get(axis.name), (steps[0] + steps[1]) * (event.shiftKey ? 5 : 1))]]);
  }

  function axisMenu(text, at) {
    const names = candidates.map(({ name }) => name);
    const choose = (index) => {
      const chosen = view.axes.map((name) => (name === names[index] ? view.axes[at] : name));
      chosen[at] = names[index];
      actions.show({ axes: chosen });
    };
    return view.axes[at] !== null && h("label", {}, text, menu(text, names, names.indexOf(view.axes[at]), choose));
  }

  /** The ground does not shift under a click or an arrow key. Any other new value has the axis made afresh. */
  function settleAxes(examples) {
    const before = axes;
    const isInUse = plot === document.activeElement;
    axes = view.axes.map((name, at) => {
      const [old, value] = [before?.[at], view.values.get(name)];
      const position = old?.positionOf(value) ?? 0;
      const stays = isInUse || value === settledAt[at];
      settledAt[at] = value;
      if (old?.name === name && position >= 0 && position <= 1 && stays) return old;
      return axisFor(
        candidates.find((feature) => feature.name === name),
        value,
        examples.map(({ features }) => own(features, name)),
      );
    });
    if (axes.every((axis, at) => axis === before?.[at])) return;
    fill(menus, axisMenu("Across", 0), axisMenu("Up", 1));
    tickLabels(acrossTicks, axes[0]);
    tickLabels(upTicks, axes[1]);
    frame.style.setProperty("--ticks", Math.max(...axes.map(({ ticks }) => ticks.length)));
  }

  const ground = () =>
    JSON.stringify([
      axes.map(({ name, extent }) => [name, extent]),
      [...view.values].filter(([name]) => !view.axes.includes(name)),
      view.where,
    ]);

  async function drawGround(signal) {
    const [drawn, asked] = [axes, { card, family, where: view.where, values: new Map(view.values) }];
    const decidedBy = view.answer.explanation.decided_by;
    plot.setAttribute("aria-busy", "true");
    let grid = null;
    try {
      await pause(signal, 60);
      grid = await askGrid(asked, drawn, signal);
      repaint = () => paintRegions(canvas, card, drawn, grid);
      repaint();
      frame.hidden = false;
      const hasMargins = family.lead && card.task === "classification";
      const { names, numbers } = regionNames(asked, drawn, grid, parseFloat(getComputedStyle(lines).fontSize));
      lines.replaceChildren(...scoreLines(card, drawn, grid, hasMargins), ...names);
      painted = { axes: drawn, grid, numbers, hasMargins: hasMargins && isScored(grid) };
      drawLegend();
      plot.setAttribute("aria-busy", "false");
      if (!hasMargins || isScored(grid) || !["votes", "score"].includes(decidedBy) || card.features.length > 50) return;
      lines.prepend(line("margin", await askLeads(asked, drawn, signal), drawn, 1));
      painted.hasMargins = true;
      drawLegend();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (grid) return; // The map does without its margins.
      drawnGround = painted = null;
      frame.hidden = true;
      fill(
        key,
        h("p", { class: "warning" }, `The map could not be drawn. ${sentence(problemText(error))}`),
        h("button", { onclick: redraw }, "Try again"),
      );
    }
  }

  function redraw() {
    drawnGround = ground();
    drawing(drawGround);
  }

  let lastExamples = null;
  const drawLegend = () => painted && fill(key, legend(view, painted, lastExamples));

  function drawPoints() {
    fill(points, markers(view, axes, lastExamples));
    drawLegend();
  }

  return {
    /** Moves the pin at once, ahead of the answer. */
    follow: () => axes && drawPoints(),

    /** Without an answer the map stays only if its ground still holds, so one can step back out of a blank area. */
    withoutAnswer() {
      lastExamples = null;
      container.hidden = !axes || drawnGround !== ground();
      if (axes) drawPoints();
    },

    update(decision, examples) {
      if (!candidates.length) return;
      const { explanation } = view.answer;
      lastExamples = examples;
      if (!axes) view.axes = firstAxes(candidates, view.axes, (decision ?? explanation).attributions);
      settleAxes(examples?.all ?? []);
      drawPoints();
      container.hidden = false;
      const held = view.values.size > 2;
      fill(
        caption,
        "Click, or use the arrow keys, to move this case.",
        examples?.all.length > 0 && " Shapes are training examples: the larger, the more they counted.",
        held && " All other features are held at this case's values",
        held && (examples?.all.length > 0 ? ", so an example may lie on another colour." : "."),
        view.axes.some((name) => name !== null && view.values.get(name) === null) &&
          " This case has a missing value here, so it has no pin.",
      );
      if (drawnGround !== ground()) redraw();
    },
  };
}
