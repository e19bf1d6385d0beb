// One model's workspace: holds the case, asks about it, and fills the panels.
import { Problem, newestOnly, pause } from "./api.js";
import { ask } from "./ask.js";
import { byId, fill } from "./display/dom.js";
import { labelText } from "./display/format.js";
import { tag } from "./display/marks.js";
import { lacks, plainFaults } from "./display/wording.js";
import { reviewLink } from "./examples/review.js";
import { filterControl, fittingFilter } from "./form/filter.js";
import { createForm, exampleValues } from "./form/form.js";
import { linkTo, wishFor } from "./link.js";
import { createMap } from "./map/map.js";
import { cardPanel } from "./models.js";
import { answerPanel, problemPanel } from "./panels/answer.js";
import { appliedNotes, appliedPanel } from "./panels/applied.js";
import { attributionsPanel } from "./panels/attributions.js";
import { examplesPanel } from "./panels/examples.js";
import { questionsPanel } from "./panels/questions.js";
import { fittingRules } from "./panels/rules.js";
import { stepBackPanel } from "./panels/step_back.js";
import { galleryPanel, sharesPanel } from "./panels/structures.js";
import { wordsPanel } from "./panels/words.js";
import { recordedValues, whatIfNote } from "./records/what_if.js";
import { missingRivalNote, needsAllRivals, placeOfRival, rivalsOf } from "./rival.js";
import { structureOf } from "./structures/index.js";

const REASONS = ["why", "attributions", "shares", "questions", "examples"];
const asking = newestOnly();

export const closeWorkspace = () => asking(null);

const startingValues = (card, record) => (record ? recordedValues(card, record) : exampleValues(card));

/** As much of the wish as fits this model, with a notice of what does not. */
function fitted(wish, card, record) {
  const values = startingValues(card, record);
  const linked = [...(wish.values ?? [])];
  for (const [name, value] of linked) if (values.has(name)) values.set(name, value);
  // A link to a record has only the values that a what-if changed.
  const hasGaps = !record && linked.length > 0 && linked.length !== values.size;
  const partly = wish.damaged || hasGaps || linked.some(([name]) => !values.has(name));
  const { rules, whole } = fittingRules(wish.rules === undefined ? {} : wish.rules, card);
  const { where, isWhole } = fittingFilter(record ? undefined : wish.where, card);
  const notices = [
    partly && `The case's values do not all fit this model. The ${record ? "record" : "example"}'s values fill the gaps.`,
    !whole && "The rules for suggestions do not all fit this model. Those that do not are left out.",
    !isWhole && "The link's filter does not all fit this model or your key. What does not is left out.",
  ];
  const fitsK = card.task === "search" && Number.isInteger(wish.k) && wish.k > 0;
  return {
    values,
    applied: new Map([...(wish.applied ?? [])].filter(([name]) => values.has(name))),
    axes: wish.axes ?? [null, null],
    decision: 0,
    rival: wish.rival ?? null,
    allRivals: wish.allRivals ?? false,
    k: fitsK ? Math.min(wish.k, card.counts.training_rows) : null,
    target: card.classes?.includes(wish.target) ? wish.target : null,
    rules,
    where,
    notice: notices.filter(Boolean).join(" "),
  };
}

/** `wish` is what a link or the reader asked for. A `record` is the case to start from, and `whyFixed` forbids what-ifs. */
export function openWorkspace(card, family, wish, { record, whyFixed }) {
  const view = {
    card,
    family,
    record,
    whyFixed,
    ...fitted(whyFixed ? { rival: wish.rival } : wish, card, record),
    pending: false,
    fallback: 0,
    answer: null,
    actions: {
      setValues(changes) {
        const known = new Map([...changes].filter(([name]) => values.has(name)));
        view.form.show(known);
        edit(known);
      },
      reset() {
        if (record) Object.assign(view, { k: null, target: null, rules: {} });
        view.actions.setValues(startingValues(card, record));
      },
      apply(changes) {
        const owned = changes.map(({ feature }) => [feature, values.get(feature)]);
        const own = new Map([...owned, ...applied]);
        view.actions.setValues(new Map(changes.map(({ feature, to }) => [feature, to])));
        own.forEach((value, name) => value !== values.get(name) && applied.set(name, value));
        view.form.pin(applied.keys());
        byId("answer").focus({ preventScroll: true });
        byId("answer").scrollIntoView();
      },
      askWith(options) {
        Object.assign(view, options);
        refresh(0);
      },
      show(options) {
        Object.assign(view, options);
        if (!view.answer) return;
        if ("decision" in options) view.rival = rivalsOf(view)[options.decision];
        showAnswer();
      },
    },
  };
  const { values, applied } = view;
  const typed = (name, value) => edit(new Map([[name, value]]));
  const features = card.features.filter(({ name }) => !record?.redacted?.includes(name));
  view.form = createForm(byId("case"), { ...card, features }, typed, view.actions.reset, whyFixed);
  if (!record) byId("case").append(filterControl(card, view.where, filter) ?? "");
  view.form.show(values);
  view.form.pin(applied.keys());
  const structured = Boolean(structureOf(card));
  const hasMap = !(structured || family.findsRows || whyFixed || lacks(card, "predict"));
  const map = hasMap ? createMap(byId("map"), view) : null;
  if (!map) fill(byId("map"));
  const remember = () => history.replaceState(null, "", linkTo(wishFor(view)));

  function edit(changes) {
    for (const [name, value] of changes) {
      values.set(name, value);
      applied.delete(name);
    }
    view.notice = null;
    map?.follow();
    refresh(120);
  }

  function filter(where) {
    Object.assign(view, { where, notice: null });
    refresh(300);
  }

  /** A suggestion belongs to the case that it was made for, so none can be applied until the next answer. */
  function setPending(pending) {
    view.pending = pending;
    // The mark comes with the first change, and stays until the record's own answer is back.
    const note = whatIfNote(view);
    if (note ? byId("what-if").hidden : !pending) fill(byId("what-if"), note);
    byId("workspace").setAttribute("aria-busy", String(pending));
    byId("apply")?.toggleAttribute("disabled", pending);
  }

  function refresh(delay) {
    setPending(true);
    asking(async (signal) => {
      await pause(signal, delay);
      try {
        const answer = await ask(view, signal);
        if (needsAllRivals({ ...view, answer })) return view.actions.askWith({ allRivals: true });
        view.answer = answer;
        showAnswer();
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        showProblem(error);
      }
      setPending(false);
    });
  }

  function showAnswer() {
    const { explanation, warnings, included } = view.answer;
    const decisions = family.decisions?.(explanation, card);
    view.decision = Math.max(placeOfRival(view), 0);
    const decision = decisions?.[view.decision];
    const working = included && family.working?.(view, decision);
    const examples = included && !explanation.examples_withheld ? family.examples?.(view, decision) : null;
    view.form.annotate([], [...appliedNotes(view), ...warnings.filter(({ code }) => code !== "unavailable")]);
    view.form.echo(tag(card, explanation.prediction));
    fill(byId("answer"), appliedPanel(view), answerPanel(view));
    fill(byId("why"), missingRivalNote(view), working, stepBackPanel(view));
    fill(byId("attributions"), working && !structured && !family.findsRows && attributionsPanel(view, decision));
    fill(byId("shares"), working && (structured ? sharesPanel : wordsPanel)(view, decision));
    fill(byId("questions"), included && questionsPanel(view));
    const shown = examples && (structured ? galleryPanel : examplesPanel)(view, decision, examples);
    fill(byId("examples"), shown, shown && reviewLink(view));
    if (card.explain) map?.update(decision, examples);
    else byId("map").hidden = true;
    byId("spoken").textContent = `The answer is ${labelText(card, explanation.prediction)}.`;
    remember();
  }

  function showProblem(problem) {
    view.answer = null;
    problem.errors = plainFaults(view, problem.errors);
    view.form.annotate(problem.errors, appliedNotes(view));
    view.form.echo("No answer");
    fill(
      byId("answer"),
      appliedPanel(view),
      problemPanel(view, problem, () => refresh(0)),
    );
    for (const id of REASONS) fill(byId(id));
    map?.withoutAnswer();
    byId("spoken").textContent = `No answer: ${problem.errors[0]?.message ?? problem.message}`;
    remember();
  }

  for (const id of REASONS) fill(byId(id));
  fill(byId("answer"), "Asking the model…");
  fill(byId("card"), cardPanel(view));
  refresh(0);
  return view;
}
