// The Records tab: a search, the answers over time, and the newest records.
import { Problem, newestOnly } from "../api.js";
import { fill, h, hint, menu } from "../display/dom.js";
import { sentence } from "../display/format.js";
import { linkTo } from "../link.js";
import { latestCard, read, timeText } from "./fetching.js";
import { answerTag, outcomeTag } from "./record.js";
import { timelinePanel } from "./timeline.js";

const PAGE = 25;
const PERIODS = new Map([
  [null, "All time"],
  ["1d", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
  ["365d", "Last 365 days"],
]);
const [listing, charting] = [newestOnly(), newestOnly()];

function searchForm(wish, go) {
  const input = h("input", { type: "search", value: wish.id, "aria-label": "Id", placeholder: "An id, such as 4711" });
  const search = (changes) => go({ ...wish, id: input.value || null, ...changes });
  const periods = [...PERIODS.keys()];
  return h(
    "form",
    { class: "actions", role: "search", onsubmit: (event) => (event.preventDefault(), search()) },
    input,
    h("button", { class: "primary" }, "Find"),
    menu("Period", [...PERIODS.values()], periods.indexOf(wish.since), (at) => search({ since: periods[at] })),
  );
}

function row(card, record) {
  const href = linkTo({ model: card.name, tab: "records", record: record.record });
  const cells = [answerTag(card, record.prediction), outcomeTag(card, record), timeText(record.time), record.version];
  return h(
    "tr",
    {},
    h("th", { scope: "row" }, h("a", { href, class: "whole" }, String(record.id ?? "(no id)"))),
    cells.map((cell) => h("td", {}, cell)),
  );
}

function table(card, records) {
  const heads = ["Id", "Answer", "Outcome", "Decided", "Version"].map((text) => h("th", { scope: "col" }, text));
  const rows = records.map((record) => row(card, record));
  return h("div", { class: "scroller" }, h("table", {}, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, rows)));
}

function whyNone(card, { id, since }) {
  const period = since ? ` in the ${PERIODS.get(since).toLowerCase()}` : "";
  if (id) return `No record has the id “${id}”${period}.`;
  if (card.record || since) return `There are no records${period}. What you try on this page is never recorded.`;
  return `This model keeps no records. To keep them, put record = true in ${card.name}.toml.`;
}

export async function openRecords(container, { model, id = null, since }, go, signal) {
  const card = await latestCard(model, signal);
  const wish = { model: card.name, tab: "records", id, since: PERIODS.has(since) ? since : null };
  const chart = h("section", { id: "timeline", class: "panel", hidden: true });
  const found = h("section", { id: "found", class: "panel" }, "Looking for records…");

  const list = (earlier, after) =>
    listing(async (signal) => {
      const shown = (records) => [h("h2", {}, id ? `Records of ${id}` : "Newest records"), table(card, records)];
      try {
        const page = await read(card.name, "/records", { id, since: wish.since, limit: PAGE, after }, signal);
        const records = [...earlier, ...page.records];
        const more = h("button", { onclick: () => list(records, page.next) }, "Show older");
        fill(found, records.length ? shown(records) : h("p", {}, whyNone(card, wish)), page.next && more);
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        const retry = error.status !== 403 && h("button", { onclick: () => list(earlier, after) }, "Try again");
        fill(found, earlier.length > 0 && shown(earlier), h("p", { class: "error" }, sentence(error.message)), retry);
      }
    });

  charting(async (signal) => {
    if (id) return;
    try {
      fill(chart, timelinePanel(card, await read(card.name, "/records/timeline", { since: wish.since }, signal)));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (error.status !== 403) fill(chart, hint(`The answers over time cannot be shown. ${error.message}`));
    }
  });
  list([], null);
  fill(container, searchForm(wish, go), chart, found);
  return { card, wish };
}
