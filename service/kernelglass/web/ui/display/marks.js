// Each class has a colour and a shape. With 8 colours and 7 shapes, no pair repeats among 56 classes.
import { h, svg } from "./dom.js";
import { labelText } from "./format.js";

const COLOURS = 8;
const SHAPES = [
  "M-.9 0a.9 .9 0 1 0 1.8 0a.9 .9 0 1 0-1.8 0Z",
  "M0-1.1L1.1 0L0 1.1L-1.1 0Z",
  "M-.8-.8H.8V.8H-.8Z",
  "M0-1L1.05 .85H-1.05Z",
  "M-.35-1H.35V-.35H1V.35H.35V1H-.35V.35H-1V-.35H-.35Z",
  "M0 1L1.05-.85H-1.05Z",
  "M-.9-.9H.9L.25 0L.9 .9H-.9L-.25 0Z",
];

export const classesOf = (card) => (card.task === "novelty" ? [-1, 1] : (card.classes ?? []));

/** Outliers get the warm colour. A label that is no class has the place -1, which is grey. */
export const placeOf = (card, label) =>
  card.task === "novelty" ? Number(label !== 1) : classesOf(card).indexOf(label);

export const colourName = (place) => (place < 0 ? "--edge" : `--class-${place % COLOURS}`);

export const colourOf = (place) => `var(${colourName(place)})`;

export const shapeOf = (place) => SHAPES[Math.max(place, 0) % SHAPES.length];

export const mark = (place) =>
  svg(
    "svg",
    { class: "mark", viewBox: "-1.1 -1.1 2.2 2.2", "aria-hidden": "true", "--colour": colourOf(place) },
    svg("path", { d: shapeOf(place) }),
  );

export const tag = (card, label, digits) =>
  h("span", { class: "tag" }, classesOf(card).length > 0 && mark(placeOf(card, label)), labelText(card, label, digits));

/** What a decision's values below and above 0 stand for. */
export function sidesOf(card, decision) {
  if (card.task === "regression")
    return [
      { text: "lower", place: 0 },
      { text: "higher", place: 1 },
    ];
  const labels = card.task === "novelty" ? [-1, 1] : [decision.negative, decision.positive];
  return labels.map((label) => ({ text: labelText(card, label), place: placeOf(card, label) }));
}

/** Above 0 where a decision or sum gives its positive class. */
export const pastTurn = ({ value, turns_at: turn = 0, reversed }) => (reversed ? turn - value : value - turn);
