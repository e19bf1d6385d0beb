// The shape of a pair of features: a shaded table of what each combination adds, with this case on it.
import { h } from "../../display/dom.js";
import { signed, valueText } from "../../display/format.js";
import { colourOf, mark } from "../../display/marks.js";

/** The places of an axis's values that are shown, and the one that is nearest to this case. */
function laidOut({ name, own, isNumber }, at, stride) {
  // The entries for a missing value are worth their room only where this case has none.
  const places = [...at.keys()].filter((place) => at[place] !== null || own === null);
  const gap = (each) => (each === own ? 0 : isNumber && each !== null && own !== null ? Math.abs(each - own) : Infinity);
  const least = Math.min(...at.map(gap));
  const nearest = places.find((place) => least < Infinity && gap(at[place]) === least);
  return { name, isNumber, places, nearest, stride, text: (place) => valueText(at[place]) };
}

export function grid({ shape: { at, values }, axes }, { sides }) {
  const both = [laidOut(axes[0], at[0], at[1].length), laidOut(axes[1], at[1], 1)];
  // Names read best in rows, and a long list too.
  const [rows, columns] = both.sort((a, b) => a.isNumber - b.isNumber || b.places.length - a.places.length);
  const valueAt = (row, column) => values[row * rows.stride + column * columns.stride];
  const shown = rows.places.flatMap((row) => columns.places.map((column) => valueAt(row, column)));
  const ends = [Math.min(0, ...shown), Math.max(0, ...shown)];
  const largest = Math.max(-ends[0], ends[1]) || 1;
  const hasDot = both.every(({ nearest }) => nearest !== undefined);
  const where = hasDot ? "The dot marks the cell nearest to this case." : "No cell stands for this case.";
  const reading = h("p", { class: "hint", role: "status" }, `${where} Choose a cell to read it.`);

  function cell(row, column) {
    const value = valueAt(row, column);
    const said = `${rows.name} = ${rows.text(row)} with ${columns.name} = ${columns.text(column)} adds ${signed(value)}.`;
    return h(
      "td",
      {
        class: row === rows.nearest && column === columns.nearest && "own",
        "--colour": colourOf(sides[Number(value > 0)].place),
        "--strength": `${(100 * Math.abs(value)) / largest}%`,
        onclick: () => (reading.textContent = said),
      },
      h("span", { class: "unseen" }, signed(value)),
    );
  }
  const heading = (column) => h("th", { scope: "col" }, h("span", {}, columns.text(column)));
  const line = (row) => h("tr", {}, h("th", { scope: "row" }, rows.text(row)), columns.places.map((column) => cell(row, column)));
  const table = h(
    "table",
    { class: "pair" },
    h("thead", {}, h("tr", {}, h("th", { scope: "col" }, `${columns.name} →`, h("br"), `${rows.name} ↓`), columns.places.map(heading))),
    h("tbody", {}, rows.places.map(line)),
  );
  const key = ({ place, text }, side) => ends[side] !== 0 && h("span", {}, mark(place), `${text}, up to ${signed(ends[side])}`);
  return [
    h("p", { class: "spread sides" }, sides.map(key)),
    h("div", { class: "scroller", tabindex: 0, role: "group", "aria-label": `${rows.name} with ${columns.name}` }, table),
    reading,
  ];
}
