// Asks the model about a grid of cases. Cells run row by row from the bottom left.
import { Problem, call, heldTo } from "../api.js";

const FINEST = 90;
const COARSEST = 8;
const VALUES_SENT = 500_000;
const FAULTS_LISTED = 100; // by the server, in one refusal
const MARGIN_SIDE = 32;
const SHARPER = 3;
const MOST_FEATURES_SHARPENED = 20;

function gridOf({ card, values }, [across, up], side) {
  const [xs, ys] = [across.samples(side), up.samples(side)];
  const held = card.features.map(({ name }) => values.get(name) ?? null);
  const [xAt, yAt] = [across, up].map((axis) => card.features.findIndex(({ name }) => name === axis.name));
  const instances = ys.flatMap((y) =>
    xs.map((x) => held.map((value, at) => (at === xAt ? x : at === yAt ? y : value))),
  );
  return { columns: xs.length, rows: ys.length, instances };
}

const post = (path, { card, where }, instances, options, signal) =>
  call(path, { ...heldTo(card), instances, where, ...options, trial: true }, signal);

const chunks = (list, size) =>
  Array.from({ length: Math.ceil(list.length / size) }, (_, at) => list.slice(at * size, (at + 1) * size));

/** At most 1. With two classes it is a half on the boundary. */
function certainty({ classes, threshold }, chances) {
  if (threshold?.on !== "probability") return Math.max(...chances);
  const past = chances[classes.indexOf(threshold.positive)] - threshold.value;
  return 0.5 + Math.abs(past) / (2 * (past < 0 ? threshold.value : 1 - threshold.value) || 1);
}

async function predicted(view, instances, signal) {
  const { card, family } = view;
  const options = family.mapOptions?.(card) ?? { include: [] };
  const { predictions, scores, probabilities } = await post("predict", view, instances, options, signal);
  return predictions.map((label, at) => ({
    label,
    // Under a threshold the boundary is not where the score is 0, so the labels draw it.
    score: card.task === "regression" ? label : card.threshold ? undefined : scores?.[at],
    certainty: probabilities && certainty(card, probabilities[at]),
  }));
}

/** Leaves null in the cells that the model refuses, such as those with no neighbour within its radius. */
async function predictedWherePossible(view, instances, signal) {
  if (!instances.length) return [];
  try {
    return await predicted(view, instances, signal);
  } catch (error) {
    const refused = new Set(error.errors?.map(({ row }) => row).filter(Number.isInteger));
    if (error.status !== 422 || !refused.size) throw error;
    const others = instances.filter((_, row) => !refused.has(row));
    const answers = await predictedWherePossible(view, others, signal);
    return instances.map((_, row) => (refused.has(row) ? null : answers.shift()));
  }
}

/** Labels cannot be interpolated as scores can, so along their borders the model is asked again on a finer grid. */
async function sharpened(view, axes, coarse, signal) {
  const { card } = view;
  if (
    coarse.cells[0].score != null ||
    card.features.length > MOST_FEATURES_SHARPENED ||
    !axes.every(({ smooth }) => smooth)
  )
    return coarse;
  const { instances, columns, rows } = gridOf(view, axes, (coarse.columns - 1) * SHARPER + 1);
  const cells = instances.map((_, at) => {
    const [x, y] = [(at % columns) / SHARPER, Math.floor(at / columns) / SHARPER];
    const corner = (toX, toY) => coarse.cells[toY(y) * coarse.columns + toX(x)];
    const corners = [Math.floor, Math.ceil].flatMap((toY) => [corner(Math.floor, toY), corner(Math.ceil, toY)]);
    return corners.every(({ label }) => label === corners[0].label) ? corner(Math.round, Math.round) : null;
  });
  const open = [...cells.keys()].filter((at) => !cells[at]);
  if (open.length > 2 * coarse.cells.length) return coarse;
  try {
    for (const chunk of chunks(open, coarse.cells.length)) {
      const asked = chunk.map((at) => instances[at]);
      const answers = await predicted(view, asked, signal);
      chunk.forEach((at, position) => (cells[at] = answers[position]));
    }
  } catch (error) {
    if (error instanceof Problem) return coarse;
    throw error;
  }
  return { columns, rows, cells };
}

export async function askGrid(view, axes, signal) {
  const { card } = view;
  let side = Math.max(Math.min(FINEST, Math.floor(Math.sqrt(VALUES_SENT / card.features.length))), COARSEST);
  let patchy = false;
  for (;;) {
    const { instances, ...size } = gridOf(view, axes, side);
    try {
      if (!patchy)
        return await sharpened(view, axes, { ...size, cells: await predicted(view, instances, signal) }, signal);
      const cells = [];
      for (const chunk of chunks(instances, FAULTS_LISTED))
        cells.push(...(await predictedWherePossible(view, chunk, signal)));
      return { ...size, cells };
    } catch (error) {
      if (error.status === 413 && side > COARSEST) side = Math.max(side >> 1, COARSEST);
      else if (error.status === 422 && !patchy) [patchy, side] = [true, Math.min(side, 30)];
      else throw error;
    }
  }
}

/** With many classes no score shows the margins, but the winner's lead in its tightest contest does. */
export async function askLeads(view, axes, signal) {
  const { instances, ...size } = gridOf(view, axes, MARGIN_SIDE);
  const numbers = [];
  for (const chunk of chunks(instances, 256)) {
    const reply = await post("explain", view, chunk, { include: [], top: 0, rivals: 1 }, signal);
    numbers.push(...reply.explanations.map(view.family.lead));
  }
  return { ...size, numbers };
}
