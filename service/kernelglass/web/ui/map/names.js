// Names the map's regions, since colours repeat and not everyone can tell them apart.
import { svg } from "../display/dom.js";
import { labelText } from "../display/format.js";
import { placeOf } from "../display/marks.js";
import { SIZE, stretched } from "./overlay.js";

const LONGEST_NAME = 26;

/** How many cells lie between each cell and another label or the edge. */
function depths({ columns, rows, cells }) {
  const depth = new Array(cells.length).fill(Infinity);
  const sweep = (order, direction) => {
    for (const at of order) {
      const [x, y] = [at % columns, Math.floor(at / columns)];
      for (const [dx, dy] of [
        [direction, 0],
        [0, direction],
        [direction, direction],
        [-direction, direction],
      ]) {
        const other = at + dy * columns + dx;
        const inside = x + dx >= 0 && x + dx < columns && y + dy >= 0 && y + dy < rows;
        depth[at] = Math.min(depth[at], inside && cells[other]?.label === cells[at]?.label ? depth[other] + 1 : 0);
      }
    }
  };
  sweep([...cells.keys()], -1);
  sweep([...cells.keys()].reverse(), 1);
  return depth;
}

/** The cells of each connected stretch of one label. */
function regionsOf({ columns, cells }) {
  const seen = new Uint8Array(cells.length);
  const regions = [];
  cells.forEach((cell, start) => {
    if (!cell || seen[start]) return;
    const region = [start];
    seen[start] = 1;
    for (const at of region) {
      const x = at % columns;
      for (const next of [x > 0 ? at - 1 : at, x < columns - 1 ? at + 1 : at, at - columns, at + columns]) {
        if (seen[next] || !cells[next] || cells[next].label !== cell.label) continue;
        seen[next] = 1;
        region.push(next);
      }
    }
    regions.push(region);
  });
  return regions;
}

/** The middle of a region's roomiest cells. */
function roomiest(region, depth) {
  const most = region.reduce((best, at) => Math.max(best, depth[at]), 0);
  const roomy = region.filter((at) => depth[at] === most).sort((a, b) => a - b);
  return roomy[roomy.length >> 1];
}

/**
 * A region too small for its name gets its class's number, and `numbers` has those for the legend. Only specks of a
 * class that is named elsewhere go without. `height` is that of the letters, in the map's units.
 */
export function regionNames({ card, values }, axes, grid, height) {
  const [names, numbers] = [[], new Map()];
  if (card.task === "regression") return { names, numbers };
  const { columns, rows, numbers: cells } = stretched({ ...grid, numbers: grid.cells }, axes);
  const pointOf = (at) => [((at % columns) + 0.5) / columns, (Math.floor(at / columns) + 0.5) / rows];
  const [pinX, pinY] = axes.map((axis) => axis.positionOf(values.get(axis.name)));
  const depth = depths({ columns, rows, cells }).map((room, at) => {
    const [x, y] = pointOf(at);
    return Math.hypot(x - pinX, y - pinY) < 0.14 ? room / 3 : room;
  });
  const named = new Set();
  for (const region of regionsOf({ columns, cells }).sort((a, b) => b.length - a.length)) {
    const { label } = cells[region[0]];
    if (named.has(label) && region.length < cells.length / 1000) continue;
    named.add(label);
    const [across, up] = pointOf(roomiest(region, depth));
    const inset = (position, room) => Math.min(Math.max(position * SIZE, room), SIZE - room);
    const halfOf = (text) => 0.3 * height * text.length;
    const y = inset(1 - up, 0.6 * height);
    const row = Math.floor(up * rows) * columns;
    const fits = (text) => {
      const [half, x] = [halfOf(text), inset(across, halfOf(text) + 2)];
      const [from, to] = [x - half, x + half].map((end) => row + Math.floor((end / SIZE) * columns));
      return text.length <= LONGEST_NAME && cells.slice(from, to + 1).every((cell) => cell?.label === label);
    };
    let text = labelText(card, label);
    // Among numbered classes, a bare number would pass for another class.
    const number = `#${placeOf(card, label) + 1}`;
    if (text.length > number.length && !fits(text)) numbers.set(label, (text = number));
    names.push(svg("text", { class: "region", x: inset(across, halfOf(text) + 2), y }, text));
  }
  return { names, numbers };
}
