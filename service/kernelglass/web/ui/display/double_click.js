// A click that changes the case also changes what lies under the pointer, so the rest of a double click is dropped.
let isSpent = false;

export const spendClick = () => (isSpent = true);

function dropRepeat(event) {
  if (event.detail < 2) isSpent = false;
  if (!isSpent) return;
  event.preventDefault();
  event.stopPropagation();
}

for (const type of ["mousedown", "click"]) addEventListener(type, dropRepeat, { capture: true });
