// Lines of equal value through a grid of numbers, by marching squares.

/** Each crossed edge between two grid points, with its crossing and the edges that the line goes on to. */
function crossings({ columns, rows, numbers }, level) {
  const edges = new Map();
  const edge = (a, b) => {
    const key = a * 2 + Number(b - a > 1);
    if (!edges.has(key)) {
      const share = (level - numbers[a]) / (numbers[b] - numbers[a]);
      const [x, y] = [a % columns, Math.floor(a / columns)];
      edges.set(key, { point: b - a > 1 ? [x, y + share] : [x + share, y], next: [] });
    }
    return edges.get(key);
  };
  for (let y = 0; y < rows - 1; y++) {
    for (let x = 0; x < columns - 1; x++) {
      const a = y * columns + x;
      const sides = [
        [a, a + 1],
        [a + 1, a + columns + 1],
        [a + columns, a + columns + 1],
        [a, a + columns],
      ];
      if (sides.flat().some((corner) => !Number.isFinite(numbers[corner]))) continue;
      const crossed = sides
        .filter(([from, to]) => numbers[from] > level !== numbers[to] > level)
        .map((ends) => edge(...ends));
      for (let at = 0; at < crossed.length; at += 2) {
        crossed[at].next.push(crossed[at + 1]);
        crossed[at + 1].next.push(crossed[at]);
      }
    }
  }
  return [...edges.values()];
}

/** An SVG path over a square of this size. The pieces are joined, so that a dashed line keeps its rhythm. */
export function contour(grid, level, size) {
  const edges = crossings(grid, level);
  const place = ({ point: [x, y] }) =>
    `${((size * x) / (grid.columns - 1)).toFixed(1)} ${(size - (size * y) / (grid.rows - 1)).toFixed(1)}`;
  const drawn = new Set();
  let path = "";
  // Open lines first, from their ends. What is left are loops.
  for (const start of [...edges.filter(({ next }) => next.length === 1), ...edges]) {
    if (drawn.has(start)) continue;
    const line = [];
    for (let edge = start; edge; edge = edge.next.find((other) => !drawn.has(other))) {
      drawn.add(edge);
      line.push(place(edge));
    }
    path += `M${line.join("L")}${start.next.length === 2 ? "Z" : ""}`;
  }
  return path;
}
