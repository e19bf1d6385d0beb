// Tells the real case from a what-if: at the head of the form, at each changed field, and in a banner with the ways back.
import { Problem, call, heldTo, newestOnly } from "../api.js";
import { isBeingEntered, isExample, isWhatIf } from "../case.js";
import { byId, fill, h } from "../display/dom.js";
import { clipped, count, valueText } from "../display/format.js";
import { tag } from "../display/marks.js";
import { lacks } from "../display/wording.js";

const asking = newestOnly();

export function realName({ record, state }) {
  if (record) return "the record";
  return isExample(state) ? "the example" : "the real case";
}

function shortText(value) {
  const written = value?.graph?.smiles ?? value;
  return written?.nodes ? count(written.nodes.length, "node") : clipped(valueText(written), 40);
}

export function changeText(name, from, to) {
  const [before, after] = [shortText(from), shortText(to)];
  if (before !== after) return `${name}: ${before} → ${after}`;
  return typeof from === "number" ? `${name}: ${from} → ${to}` : `${name}: edited`;
}

export const changeNotes = (view) =>
  [...view.state.changes.keys()].map((feature) => ({
    feature,
    message: `Changed. In ${realName(view)} it is ${shortText(view.state.real.get(feature))}.`,
  }));

/** Says what typing will do. Both lines always take their room, so that no field moves when one replaces the other. */
export function createEntryLine({ record, whyFixed, actions }) {
  if (record) return { element: h("p", { class: "hint" }, whyFixed ?? "Change a value to try a what-if."), show() {} };
  const line = (text, button, onclick) =>
    h("p", { class: "hint" }, text, " ", h("button", { class: "plain", onclick }, button));
  const entering = line("Type the real case over the example. Changing a value again starts a what-if.", "Done", actions.finish);
  const trying = line("Change a value to try a what-if. The case that it starts from is kept.", "New case", actions.startAgain);
  return {
    element: h("div", { id: "entry" }, entering, trying),
    show(state) {
      const [shown, other] = isBeingEntered(state) ? [entering, trying] : [trying, entering];
      const hadFocus = other.contains(document.activeElement);
      shown.inert = false;
      other.inert = true;
      if (hadFocus) shown.lastChild.focus({ preventScroll: true });
    },
  };
}

async function realAnswer({ card, record, state, where }, signal) {
  if (record) return ["the answer was ", tag(card, record.prediction)];
  const body = { ...heldTo(card), instances: [Object.fromEntries(state.real)], where, include: [], trial: true };
  try {
    const reply = await call(lacks(card, "predict") ? "explain" : "predict", body, signal);
    return ["the answer is ", tag(card, reply.explanations?.[0].prediction ?? reply.predictions[0])];
  } catch (error) {
    if (error.status === 422) return "the model has no answer";
    throw error;
  }
}

/** Its buttons outlast the answers, since a button that is replaced while it is pressed loses the click. */
export function createBanner(container, view) {
  const { card, record, actions } = view;
  let asked = null;
  const [heading, real, tried, list] = [h("strong"), h("span"), h("span", { class: "tried" }), h("ul")];
  const back = h("button", { class: "primary", onclick: actions.undoAll });
  const keep = !record && h("button", { onclick: actions.makeReal }, "Make this the real case");
  const ways = h("div", { class: "actions" }, back, keep);
  fill(container, h("div", {}, h("p", {}, heading, " ", real, " ", tried), list, ways));
  container.hidden = true;

  const change = ([name, to]) =>
    h(
      "li",
      {},
      changeText(name, view.state.real.get(name), to),
      h("button", { "aria-label": `Undo the change of ${name}`, onclick: () => actions.undo(name) }, "Undo"),
    );

  function showChanges() {
    const { changes } = view.state;
    container.hidden = false;
    const size = changes.size ? ` with ${count(changes.size, "change")}` : "";
    heading.textContent = `This is a what-if${size}, not ${realName(view)}.`;
    back.textContent = `Back to ${realName(view)}`;
    fill(list, changes.size ? [...changes].map(change) : h("li", {}, "The values are the record's, but the question is yours."));
  }

  function showReal() {
    const question = JSON.stringify([[...view.state.real], view.where, realName(view)]);
    if (question === asked) return;
    asked = question;
    fill(real);
    asking(async (signal) => {
      try {
        fill(real, `For ${realName(view)}, `, await realAnswer(view, signal), ".");
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        asked = null;
      }
    });
  }

  function showTried() {
    const { answer } = view;
    fill(tried, answer ? ["The what-if gives ", tag(card, answer.explanation.prediction), "."] : "The what-if has no answer.");
  }

  function hide() {
    if (container.contains(document.activeElement)) byId("answer").focus({ preventScroll: true });
    container.hidden = true;
    fill(tried);
  }

  return {
    /** It comes with the first change, and stays until the real case's own answer is back. */
    follow() {
      if (!isWhatIf(view)) return view.pending || hide();
      if (!view.pending) return showTried();
      showChanges();
      showReal();
    },
  };
}
