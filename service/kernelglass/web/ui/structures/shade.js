// The colour of a letter or node: its side's, and the stronger the larger its share.
import { h } from "../display/dom.js";
import { signed } from "../display/format.js";
import { colourOf, mark } from "../display/marks.js";

const STRONGEST = 70; // per cent, so that a label stays readable

const largest = (shares) => shares.reduce((most, share) => Math.max(most, Math.abs(share)), 0);

const mixed = (side, strength) => `color-mix(in srgb, ${colourOf(side.place)} ${strength}%, var(--panel))`;

/** For each part, its element's `attributes` and its `reading` in words. Without shares, nothing is shaded. */
export function shading(shares, sides) {
  if (!shares) return { attributes: (at) => ({ "data-part": at }), reading: (_, name) => name };
  const most = largest(shares) || 1;
  const sideOf = (at) => sides[Number(shares[at] > 0)];
  return {
    attributes: (at) => ({
      "data-part": at,
      "--shade": mixed(sideOf(at), Math.round((STRONGEST * Math.abs(shares[at])) / most)),
      // Two of many classes may have like colours, so one side has a line too.
      class: shares[at] < -most / 10 && "dashed",
    }),
    reading: (at, name) => `${name}: ${signed(shares[at])}${shares[at] ? `, towards ${sideOf(at).text}` : ""}`,
  };
}

export const legend = (shares, [left, right]) =>
  h(
    "p",
    { class: "legend" },
    h("span", {}, mark(left.place), h("span", { class: "dashed" }, `${left.text} ${signed(-largest(shares))}`)),
    h("span", { class: "shades", "--left": mixed(left, STRONGEST), "--right": mixed(right, STRONGEST) }),
    h("span", {}, mark(right.place), `${right.text} ${signed(largest(shares))}`),
  );
