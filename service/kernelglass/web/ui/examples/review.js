// The Labels tab: steps through the doubtful examples, or shows one case, and lets a reviewer correct labels.
import { Problem, call, heldTo, newestOnly } from "../api.js";
import { savedCase } from "../case.js";
import { fill, h, hint } from "../display/dom.js";
import { count, exampleName, labelText, sentence } from "../display/format.js";
import { tag } from "../display/marks.js";
import { linkTo } from "../link.js";
import { labelsTable } from "./table.js";

const PAGE = 100;
const working = newestOnly();
const READ_ONLY = "Correcting a label needs a nearest-neighbour model with ids, and a key with the right “manage”.";

export const hasLabels = (card) => card.task === "classification";

/** For the workspace. A record's values stay out of links. */
export function reviewLink({ card, record, state, where }) {
  if (record || card.kind !== "knn" || !hasLabels(card)) return null;
  return h("p", {}, h("a", { href: linkTo({ model: card.name, tab: "labels", where, ...savedCase(state) }) }, "Review these labels"));
}

/** The model's answer, with the neighbours behind it. Nothing if the instance cannot be asked about. */
async function explain(card, instance, where, signal) {
  if (!instance || card.kind !== "knn" || !card.explain) return null;
  const body = { ...heldTo(card), instances: [instance], where, include: ["features"], trial: true };
  try {
    return (await call("explain", body, signal)).explanations[0];
  } catch (error) {
    if (error.status === 422) return null;
    throw error;
  }
}

function answerLine(card, explanation, before) {
  const isChanged = before != null && before !== explanation.prediction;
  return h(
    "p",
    { id: "review-answer", role: "status" },
    `Version ${card.version} answers `,
    tag(card, explanation.prediction),
    isChanged && [". Before the correction it answered ", tag(card, before)],
    ".",
  );
}

export async function openReview(container, { model, values, changes, where }, go, signal) {
  const path = `models/${encodeURIComponent(model)}`;
  let card = await call(path, undefined, signal);
  if (!hasLabels(card)) return null;
  const ownCase = values?.size ? Object.fromEntries([...values, ...changes]) : null;
  const list = (more, signal) =>
    call(`${path}/examples?${new URLSearchParams({ doubtful: !ownCase, limit: ownCase ? 1 : PAGE, ...more })}`, undefined, signal);
  // The list stays that of the version which was opened, so that a correction does not move the reviewer's place.
  let page = await list({ version: card.version }, signal);
  const queue = ownCase ? [] : page.examples;
  const corrected = new Map();
  const current = (example) => ({ ...example, label: corrected.get(example.id) ?? example.label });
  const panel = h("section", { id: "review", class: "panel" });
  const trouble = h("p", { class: "error", role: "alert", hidden: true });
  let [place, explanation, before] = [0, null, null];

  const run = (task) =>
    working(async (signal) => {
      panel.setAttribute("aria-busy", "true");
      fill(trouble);
      try {
        await task(signal);
        const hidesFeatures = card.redact === "*" || card.features.some(({ name }) => card.redact.includes(name));
        const stored = hidesFeatures ? null : queue[place]?.features;
        explanation = await explain(card, ownCase ?? stored, ownCase ? where : undefined, signal);
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        fill(trouble, sentence(error.message));
      }
      panel.setAttribute("aria-busy", "false");
      show();
    });

  // An edit must not be called off by the next click, since the server may have made it already.
  const whenIdle = (task) => panel.getAttribute("aria-busy") === "true" ? show() : run(task);

  const step = (by) =>
    whenIdle(async (signal) => {
      if (place + by === queue.length) {
        page = await list({ after: page.next }, signal);
        queue.push(...page.examples);
      }
      [place, explanation, before] = [place + by, null, null];
    });

  const relabel = ({ id }, label) =>
    whenIdle(async (signal) => {
      const { version } = await call(`${path}/edits`, { relabel: [{ id, label }] }, signal);
      corrected.set(id, label);
      [explanation, before] = [null, explanation?.prediction];
      card = await call(`${path}?version=${version}`, undefined, signal);
      Object.assign(view.card, card);
    });

  function suspect() {
    const example = current(queue[place]);
    const button = (text, onclick, disabled, kind) => h("button", { class: kind, onclick, disabled }, text);
    const accept = () => relabel(example, example.suggested);
    return [
      h("h2", {}, `Doubtful label ${place + 1} of ${page.total.toLocaleString("en-US")}`),
      h("p", {}, `${exampleName(example, place)} is labelled `, tag(card, example.label), ". The suggestion is ", tag(card, example.suggested), "."),
      h(
        "div",
        { class: "actions" },
        button("Previous", () => step(-1), place === 0),
        button("Next", () => step(1), place + 1 === page.total),
        page.editable &&
          button(`Change to ${labelText(card, example.suggested)}`, accept, example.label === example.suggested, "primary"),
      ),
    ];
  }

  function show() {
    const subject = ownCase ? null : queue[place];
    if (!ownCase && !subject) return fill(panel, h("p", {}, "No label is in doubt."));
    const others = (explanation?.neighbors ?? []).filter((each) => !subject || each.training_row !== subject.training_row);
    const shown = [...(subject ? [current(subject)] : []), ...others];
    const back = linkTo({ model: card.name, version: card.version, values, changes, where });
    fill(
      panel,
      subject ? suspect() : [h("h2", {}, `The labels behind this ${changes.size ? "what-if" : "case"}`), h("p", {}, h("a", { href: back }, "Back to the case"))],
      ownCase && where && hint(`The examples are filtered by ${Object.keys(where).join(", ")}.`),
      trouble,
      explanation && answerLine(card, explanation, before),
      shown.length ? labelsTable(card, shown, Boolean(subject), page.editable && relabel) : hint("This case has no neighbours to show."),
      subject && others.length > 0 && hint("The rows below the first are its neighbours. In the answer, it votes too."),
      hint(page.editable ? "Each correction publishes a new version." : READ_ONLY),
      corrected.size > 0 && hint(`You have corrected ${count(corrected.size, "label")}.`),
    );
  }

  const view = { card, wish: { model: card.name, tab: "labels", values, changes, where } };
  fill(container, panel);
  await run(() => {});
  return view;
}
