// What an index, a graph or a hashed one, adds to the views of kNN and of a search.
import { hint } from "../display/dom.js";
import { count, percent } from "../display/format.js";

const NAMES = { hnsw: "Graph index", lsh: "Hashed" };

export const hashingFacts = (index) =>
  index && { Search: `${NAMES[index.method]}: finds ${percent(index.recall)} of the true neighbours` };

export const hashingHint = ({ looked_at: rows }) =>
  rows && hint(`The search looked at ${count(rows, "row")}, and may have missed a nearer one.`);
