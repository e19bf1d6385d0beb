// The colour of a letter or node: its side's, and the stronger the larger its share.
import { h } from "../display/dom.js";
import { signed } from "../display/format.js";
import { colourOf, mark } from "../display/marks.js";

const STRONGEST = 70; // per cent, so that a label stays readable

const largest = (shares) => shares.reduce((most, share) => Math.max(most, Math.abs(share)), 0);

const mixed = (side, strength) => `color-mix(in srgb, ${colourOf(side.place)} ${strength}%, var(--panel))`;

/** For each part its colour, its CSS class and its share in words. Without shares, nothing is shaded. */
export function shading(shares, sides) {
  if (!shares) return () => ({});
  const most = largest(shares) || 1;
  return (at) => ({
    colour: mixed(sides[Number(shares[at] > 0)], Math.round((STRONGEST * Math.abs(shares[at])) / most)),
    // Two of many classes may have like colours, so one side has a line too.
    kind: shares[at] < -most / 10 && "dashed",
    words: signed(shares[at]),
  });
}

export const legend = (shares, [left, right]) =>
  h(
    "p",
    { class: "legend" },
    h("span", {}, mark(left.place), h("span", { class: "dashed" }, `${left.text} ${signed(-largest(shares))}`)),
    h("span", { class: "shades", "--left": mixed(left, STRONGEST), "--right": mixed(right, STRONGEST) }),
    h("span", {}, mark(right.place), `${right.text} ${signed(largest(shares))}`),
  );
