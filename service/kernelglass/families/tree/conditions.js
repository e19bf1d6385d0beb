// A step of a path in words that can be read in only one way.
import { clipped } from "../../display/format.js";

const COMPARISONS = { "<=": "is at most", ">": "is above" };
const JUST_UNDER = { "<=": "is below", ">": "is at least" };
// The words before the categories and before the last of them: for one, for two, and for more.
const MEMBERSHIPS = {
  in: [["is"], ["is either", "or"], ["is one of", "or"]],
  "not in": [["is not"], ["is neither", "nor"], ["is none of", "and"]],
};

// A category's own name may hold a comma or an "or".
const quoted = (category) => (typeof category === "string" ? `“${category}”` : String(category ?? "missing"));

function membership(test, categories) {
  if (!categories) return `${MEMBERSHIPS[test][0]} (hidden)`;
  const names = categories.map(quoted);
  const [opening, joint] = MEMBERSHIPS[test][Math.min(names.length, 3) - 1];
  const last = names.pop();
  return joint ? `${opening} ${names.join(", ")} ${joint} ${last}` : `${opening} ${last}`;
}

/** Never rounded, since the test could then be false of the value. But a whole number is tested against 7, not 6.9999998. */
function comparison(relation, threshold, value) {
  const whole = Math.ceil(threshold);
  const isJustUnder = whole > threshold && whole - threshold < Math.min(1e-6 * Math.abs(whole), 1e-3);
  if (isJustUnder && Number.isInteger(value)) return `${JUST_UNDER[relation]} ${whole}`;
  return `${COMPARISONS[relation]} ${threshold ?? "(hidden)"}`;
}

export function conditionText({ feature, column, test, like, threshold, value, categories, absent }) {
  if (absent) return `${feature} lacks the word “${column}”`;
  const subject = column == null || column === feature ? feature : `“${column}” in ${feature}`;
  const relation = like ?? test;
  if (["missing", "not missing"].includes(relation)) return `${subject} is ${test}`;
  const words = relation in COMPARISONS ? comparison(relation, threshold, value) : membership(relation, categories);
  return `${subject} ${like ? "is missing, so goes as if it " : ""}${words}`;
}

/** The case's own value, with enough digits to stay on its side of the threshold. */
export function testedText({ value, threshold }) {
  if (typeof value !== "number" || Number.isInteger(value)) return clipped(String(value), 200) || "(empty)";
  for (let digits = 7; digits < 17; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.sign(rounded - threshold) === Math.sign(value - threshold) || threshold == null) return String(rounded);
  }
  return String(value);
}
