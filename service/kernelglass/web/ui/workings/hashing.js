// What a hashed index adds to the views of kNN and of a search.
import { hint } from "../display/dom.js";
import { count, percent } from "../display/format.js";

export const hashingFacts = (index) =>
  index && { Search: `Hashed: finds ${percent(index.recall)} of the true neighbours` };

export const hashingHint = ({ looked_at: rows }) =>
  rows && hint(`Hashing looked at ${count(rows, "row")}, and may have missed a nearer one.`);
