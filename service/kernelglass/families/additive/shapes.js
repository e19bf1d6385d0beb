// One term's shape: a curve for a number, columns for a category, and a shaded grid for a pair.
import { h, svg } from "../../display/dom.js";
import { clipped, number, signed, valueText } from "../../display/format.js";
import { colourOf, sidesOf } from "../../display/marks.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [52, 232, 8, 112];
const MOST_NAMED = 5;

const between = (start, end, share) => start + (end - start) * share;
const text = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);
const dot = (cx, cy) => svg("circle", { class: "pin", cx, cy, r: 4 });
const short = (value, most) => clipped(typeof value === "number" ? number(value, 4) : valueText(value), most);

/** A place from 0 to 1 for each value. Numbers are to scale; categories, and "missing", get a slot each. */
function scaleOf(at, isNumber, own) {
  const slots = isNumber ? [null].filter(() => at.includes(null)) : at;
  const numbers = isNumber ? [...at, own].filter((value) => typeof value === "number") : [];
  const [low, high] = [Math.min(...numbers), Math.max(...numbers)];
  const room = isNumber ? 1 - 0.3 * slots.length : 0;
  const width = (1 - room) / slots.length;
  function place(value) {
    if (isNumber && typeof value === "number") return (room * (value - low)) / (high - low || 1);
    return slots.includes(value) ? room + width * (slots.indexOf(value) + 0.5) : null;
  }
  const named = slots.length > MOST_NAMED ? slots.filter((value) => value === own) : slots;
  return { place, slots, width, ticks: [...(isNumber ? [low, high] : []), ...named] };
}

function ticksAcross({ place, ticks, slots }) {
  const anchor = (value) => (slots.includes(value) ? "middle" : place(value) ? "end" : "start");
  const most = Math.floor(32 / ticks.length);
  return ticks.map((value) => text(between(LEFT, RIGHT, place(value)), BOTTOM + 14, anchor(value), short(value, most)));
}

function curve({ shape, value }, [{ at, own, isNumber }], [low, high], colourFor) {
  const scale = scaleOf(at, isNumber, own);
  const x = (each) => between(LEFT, RIGHT, scale.place(each));
  const y = (height) => between(BOTTOM, TOP, (height - low) / (high - low || 1));
  const points = at.map((each, place) => [each, shape.values[place]]);
  const line = points.filter(([each]) => !scale.slots.includes(each)).map(([each, height]) => [x(each), y(height)]);
  const width = Math.min(0.7 * scale.width * (RIGHT - LEFT), 24);
  const column = ([each, height]) =>
    svg(
      "rect",
      { x: x(each) - width / 2, width, y: y(Math.max(height, 0)), height: Math.abs(y(height) - y(0)), fill: colourFor(height) },
      svg("title", {}, `${valueText(each)}: ${signed(height)}`),
    );
  return [
    svg("path", { class: "level", d: `M${LEFT} ${y(0)}H${RIGHT}` }),
    [low, high].map((height) => text(LEFT - 6, y(height) + 4, "end", signed(height))),
    ticksAcross(scale),
    points.filter(([each]) => scale.slots.includes(each)).map(column),
    svg("polyline", { class: "boundary", points: line.join(" ") }),
    scale.place(own) != null && dot(x(own), y(value)),
  ];
}

/** Where this case lies among values that are evenly spaced, from 0 to 1. */
function slotOf({ at, own, isNumber }) {
  const gaps = at.map((each) => (each === own ? 0 : isNumber && each != null && own != null ? Math.abs(each - own) : Infinity));
  const nearest = Math.min(...gaps);
  return nearest < Infinity ? (gaps.indexOf(nearest) + 0.5) / at.length : null;
}

function grid({ shape }, [across, up], _range, colourFor) {
  const [width, height] = [(RIGHT - LEFT) / across.at.length, (BOTTOM - TOP) / up.at.length];
  const largest = Math.max(...shape.values.map(Math.abs)) || 1;
  const cells = shape.values.map((value, place) => {
    const [i, j] = [Math.floor(place / up.at.length), place % up.at.length];
    const box = { x: LEFT + i * width, y: BOTTOM - (j + 1) * height, width, height };
    const title = svg("title", {}, `${valueText(across.at[i])}, ${valueText(up.at[j])}: ${signed(value)}`);
    return svg("rect", { ...box, fill: colourFor(value), opacity: Math.abs(value) / largest }, title);
  });
  const [x, y] = [slotOf(across), slotOf(up)];
  return [
    cells,
    text(LEFT, BOTTOM + 14, "start", short(across.at[0], 14)),
    text(RIGHT, BOTTOM + 14, "end", short(across.at.at(-1), 14)),
    text(LEFT - 4, BOTTOM - 2, "end", short(up.at[0], 7)),
    text(LEFT - 4, TOP + 9, "end", short(up.at.at(-1), 7)),
    x != null && y != null && dot(between(LEFT, RIGHT, x), between(BOTTOM, TOP, y)),
  ];
}

export function shapeFigure({ card, values }, sum, term, range) {
  const axes = term.features.map((name, place) => ({
    name,
    at: term.shape.at[place],
    own: values.get(name) ?? null,
    isNumber: card.features.find((feature) => feature.name === name).type === "number",
  }));
  const sides = sidesOf(card, sum);
  const colourFor = (height) => colourOf(sides[Number(height > 0)].place);
  const title = axes.map(({ name }, place) => name + (axes.length > 1 ? [" (across)", " (up)"][place] : "")).join(", ");
  const said = `${axes.map(({ name, own }) => `${name} = ${valueText(own)}`).join(", ")} adds ${signed(term.value)}`;
  const drawing = (axes.length > 1 ? grid : curve)(term, axes, range, colourFor);
  return h(
    "figure",
    {},
    h("figcaption", {}, `${title}: `, h("b", {}, signed(term.value))),
    svg("svg", { viewBox: "0 0 240 132", role: "img", "aria-label": said }, drawing),
  );
}
