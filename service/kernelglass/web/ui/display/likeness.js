// How a model compares two cases, in plain words. The technical name follows in brackets, for those who train models.
import { number, sentence, withParameters } from "./format.js";

const FADES = "how near two cases are, fading smoothly with distance";
const MULTIPLIED = "two cases' values, multiplied pair by pair and added up";
const PROPORTIONS = "how closely two cases' counts agree";

const KERNELS = {
  linear: () => MULTIPLIED,
  dot_product: () => MULTIPLIED,
  poly: ({ degree }) => `${MULTIPLIED}, to the power of ${degree}`,
  sigmoid: () => `${MULTIPLIED}, then squeezed between −1 and 1`,
  cosine: () => "how alike two cases' proportions are, whatever their size",
  rbf: () => FADES,
  squared_exponential: () => FADES,
  matern: () => "how near two cases are, fading with distance",
  rational_quadratic: () => "how near two cases are, fading slowly with distance",
  laplacian: () => "how near two cases are, fading quickly at first",
  chi2: () => PROPORTIONS,
  additive_chi2: () => PROPORTIONS,
  white: () => "an allowance for noise",
  spectrum: ({ length }) => `shared runs of ${length} letters`,
  mismatch: ({ length, mismatches }) => `shared runs of ${length} letters, of which ${mismatches} may differ`,
  subsequence: ({ length }) => `shared sets of ${length} letters in order, with gaps allowed`,
  weighted_degree: ({ degree }) => `runs of up to ${degree} letters, shared at the same position`,
  subset_tree: () => "shared pieces of the tree",
  subtree: () => "shared whole branches",
  weisfeiler_lehman: ({ rounds }) => `nodes with the same surroundings, to a depth of ${rounds}`,
  shortest_path: () => "pairs of nodes that are as many steps apart",
};

const POWERS = { 1: "the differences, added up", 2: "in a straight line" };

const METRICS = {
  minkowski: ({ p, weights }) =>
    (POWERS[p] ?? `from the differences to the power of ${number(p)}`) + (weights ? ", with a weight for each column" : ""),
  chebyshev: () => "the largest single difference",
  cosine: () => "how unlike two cases' proportions are, whatever their size",
  hamming: () => "the share of values that differ",
};

const leaves = (kernel) => kernel.kernels?.flatMap(leaves) ?? [kernel];

function formula(kernel, inProduct = false) {
  if (kernel.name === "product") return kernel.kernels.map((each) => formula(each, true)).join(" × ");
  if (kernel.name === "constant") return number(kernel.value);
  if (kernel.name !== "sum") return withParameters(kernel).replaceAll("_", " ");
  const text = kernel.kernels.map((each) => formula(each)).join(" + ");
  return inProduct ? `(${text})` : text;
}

function worded(words, measure) {
  const phrases = new Set(leaves(measure).flatMap((each) => words[each.name]?.(each) ?? []));
  return phrases.size ? `${sentence([...phrases].join("; with "))} (${formula(measure)})` : formula(measure);
}

/** For "About this model". */
export function likenessFacts({ kernel, metric }) {
  if (kernel) return { "Likeness goes by": worded(KERNELS, kernel) };
  return metric && { Distance: worded(METRICS, metric) };
}
