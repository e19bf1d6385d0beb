// A long list names its first entries, and sums the others in a row that opens.
// Its fold is {most, open, close}: how many to name, how to name more, and how to go back once it is open.

const larger = (most) => 2 * most + 40;

function foldOf(first, chosen, choose) {
  const most = chosen ?? first;
  return { most, open: () => choose(larger(most)), close: most > first && (() => choose(null)) };
}

/** For a list that the server cuts short: opening it asks again, with a larger `top`. */
export const askedFold = ({ top, actions }, first) => foldOf(first, top, (most) => actions.askWith({ top: most }));

// By model and list, so that a list stays open while the case is edited.
const lengths = new Map();

/** For a list that the page holds whole. `draw` makes one element from the fold. */
export function folded(card, name, first, draw) {
  const key = `${card.name}/${name}`;
  const element = draw(foldOf(first, lengths.get(key), choose));
  function choose(most) {
    lengths.set(key, most);
    const next = folded(card, name, first, draw);
    element.replaceWith(next);
    [...next.querySelectorAll(".fold")].at(-1)?.focus({ preventScroll: most !== null });
  }
  return element;
}
