// A graph's patterns in words. `O(C(C, O, O))` is "O joined to C (and on to C and O)".

const LIST = new Intl.ListFormat("en-GB");

/** A node is its label and, unless the pattern stops there, all the nodes `around` it. */
function parsed(pattern) {
  const opened = [{ around: [] }];
  // A lone node has a pair of brackets for each round.
  const single = pattern.replace(/(\(\))+$/, "()");
  for (const [, label, bracket] of single.matchAll(/([^(), ][^(),]*)(\(?)|\)/g)) {
    if (label === undefined) {
      opened.pop();
      continue;
    }
    const node = { label, around: bracket ? [] : null };
    opened.at(-1).around.push(node);
    if (bracket) opened.push(node);
  }
  return opened[0].around[0];
}

/** Whether `near` is what is left of `far` when it is not followed as deep. */
function isStartOf(near, far) {
  const depthOf = (node) => (node.around ? 1 + Math.max(0, ...node.around.map(depthOf)) : 0);
  const written = ({ label, around }, depth) =>
    depth && around ? `${label}(${around.map((next) => written(next, depth - 1)).sort()})` : label;
  return written(near, depthOf(near)) === written(far, depthOf(near));
}

/** Each neighbour's own neighbours include the node that led to it. A reader would count that one twice, so it is left out. */
function onward(node, from) {
  if (!node.around) return node.label;
  const back = node.around.findIndex((next) => isStartOf(next, from));
  const others = node.around.filter((_, at) => at !== back).map((next) => onward(next, node));
  return `${node.label} (${others.length ? `and on to ${LIST.format(others)}` : "and no further"})`;
}

export function patternText(pattern, { labels }) {
  if (labels.includes(pattern)) return `Any ${pattern}`;
  // A path is in words already. A pattern that was cut short, or whose labels hold its signs, cannot be taken apart.
  if (!pattern.endsWith(")") || labels.some((label) => /^$|^ |[(),]/.test(label))) return pattern;
  const root = parsed(pattern);
  return `${root.label} joined to ${LIST.format(root.around.map((next) => onward(next, root))) || "nothing"}`;
}
