// Keeps the map or the suggestion under the pointer while it is in use, whatever happens to the panels above it.
import { byId } from "../display/dom.js";

const [panels, answer] = [[byId("map"), byId("questions")], byId("answer")];
const inUse = () => panels.find((panel) => !panel.hidden && panel.contains(document.activeElement));
const topNow = () => inUse()?.getBoundingClientRect().top;
let top = 0;
const remember = () => (top = topNow());

function holdStill() {
  if (inUse() && top !== undefined) {
    scrollBy(0, topNow() - top);
    // At the top of the page there is nowhere to scroll, so a gap makes up for a shorter answer.
    const gap = parseFloat(answer.style.marginBottom || 0) + top - topNow();
    answer.style.marginBottom = `${Math.max(gap, 0)}px`;
  }
  remember();
}

addEventListener("scroll", remember);
for (const panel of panels) panel.addEventListener("focusin", remember);
const observer = new ResizeObserver(holdStill);
for (const id of ["answer", "case", "why", "attributions", "shares", "map"]) observer.observe(byId(id));

export const closeGap = () => answer.style.removeProperty("margin-bottom");
