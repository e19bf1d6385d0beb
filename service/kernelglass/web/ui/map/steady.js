// Keeps the map under the pointer while it is in use, whatever happens to the height of the panels above it.
import { byId } from "../display/dom.js";

const [map, answer] = [byId("map"), byId("answer")];
const topOfMap = () => map.getBoundingClientRect().top;
let top = 0;
const remember = () => (top = topOfMap());

function holdStill() {
  if (!map.hidden && map.contains(document.activeElement)) {
    scrollBy(0, topOfMap() - top);
    // At the top of the page there is nowhere to scroll, so a gap makes up for a shorter answer.
    const gap = parseFloat(answer.style.marginBottom || 0) + top - topOfMap();
    answer.style.marginBottom = `${Math.max(gap, 0)}px`;
  }
  remember();
}

addEventListener("scroll", remember);
map.addEventListener("focusin", remember);
const observer = new ResizeObserver(holdStill);
for (const id of ["answer", "case", "why", "attributions"]) observer.observe(byId(id));

export const closeGap = () => answer.style.removeProperty("margin-bottom");
