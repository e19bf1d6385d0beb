// One model's workspace: holds the case, asks about it, and fills the panels.
import { Problem, newestOnly, pause } from "./api.js";
import { ask } from "./ask.js";
import * as cases from "./case.js";
import { byId, fill } from "./display/dom.js";
import { spendClick } from "./display/double_click.js";
import { labelText } from "./display/format.js";
import { tag } from "./display/marks.js";
import { lacks, plainFaults } from "./display/wording.js";
import { reviewLink } from "./examples/review.js";
import { filterControl, fittingFilter } from "./form/filter.js";
import { createForm, exampleValues } from "./form/form.js";
import { isWithheld, storedRowLine, storedValues, valuesIn, wholeCaseControls } from "./form/whole_case.js";
import { addPlace, keepPlace } from "./history.js";
import { wishFor } from "./link.js";
import { createMap } from "./map/map.js";
import { cardPanel } from "./models.js";
import { answerPanel, problemPanel } from "./panels/answer.js";
import { attributionsPanel } from "./panels/attributions.js";
import { examplesPanel } from "./panels/examples.js";
import { questionsPanel } from "./panels/questions.js";
import { fittingRules } from "./panels/rules.js";
import { stepBackPanel } from "./panels/step_back.js";
import { galleryPanel, sharesPanel } from "./panels/structures.js";
import { changeNotes, createBanner, createEntryLine } from "./panels/what_if.js";
import { wordsPanel } from "./panels/words.js";
import { recordedValues } from "./records/record.js";
import { missingRivalNote, needsAllRivals, placeOfRival, rivalsOf } from "./rival.js";
import { structureOf } from "./structures/index.js";

const REASONS = ["why", "attributions", "shares", "questions", "examples"];
const asking = newestOnly();

export const closeWorkspace = () => asking(null);

function startingCase(card, record, wish) {
  if (!record && wish.like != null) return cases.openCase(valuesIn(card, null), {});
  if (!record) return cases.openCase(exampleValues(card), wish);
  return cases.openCase(recordedValues(card, record), { values: recordedValues(card, record), changes: wish.changes });
}

/** As much of the wish as fits this model, with a notice of what does not. */
function fitted(wish, card, record) {
  const state = startingCase(card, record, wish);
  const hasGaps = wish.values?.size > 0 && !record && [...state.real.keys()].some((name) => !wish.values.has(name));
  const partly = wish.damaged || hasGaps || state.spare.values.size > 0 || state.spare.changes.size > 0;
  const { rules, whole } = fittingRules(wish.rules === undefined ? {} : wish.rules, card);
  const { where, isWhole } = fittingFilter(record ? undefined : wish.where, card);
  const notices = [
    partly && `The case's values do not all fit this model. The ${record ? "record" : "example"}'s values fill the gaps.`,
    !whole && "The rules for suggestions do not all fit this model. Those that do not are left out.",
    !isWhole && "The link's filter does not all fit this model or your key. What does not is left out.",
  ];
  const fitsK = card.task === "search" && Number.isInteger(wish.k) && wish.k > 0;
  return {
    state,
    like: record ? null : (wish.like ?? null),
    values: cases.valuesOf(state),
    axes: wish.axes ?? [null, null],
    decision: 0,
    rival: wish.rival ?? null,
    allRivals: wish.allRivals ?? false,
    k: fitsK ? Math.min(wish.k, card.counts.training_rows) : null,
    target: card.classes?.includes(wish.target) ? wish.target : null,
    rules,
    where: record ? record.where : where,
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
      /** A what-if, from anything but the form. */
      setValues: (values) => step(cases.withChanges(view.state, values)),
      apply(changes) {
        // The button is about to be replaced. Its panel takes the focus, and so holds still.
        byId("questions").tabIndex = -1;
        byId("questions").focus({ preventScroll: true });
        view.actions.setValues(new Map(changes.map(({ feature, to }) => [feature, to])));
        view.form.pin(view.state.changes.keys());
      },
      undo: (name) => step(cases.undone(view.state, name)),
      undoAll() {
        if (record) Object.assign(view, { k: null, target: null, rules: {} });
        step(cases.allUndone(view.state));
      },
      finish: () => step(cases.entered(view.state)),
      makeReal: () => replaceCase(cases.madeReal(view.state)),
      startAgain: () => replaceCase(startingCase(card, null, {})),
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
  if (view.like !== null) view.whyFixed = "A stored row cannot be changed.";
  const typed = (name, value, { corrects = false } = {}) =>
    edit((corrects && !record ? cases.withCorrected : cases.withTyped)(view.state, name, value));
  const [entryLine, banner] = [createEntryLine(view), createBanner(byId("what-if"), view)];
  const features = card.features.filter(({ name }) => !record?.redacted?.includes(name) && !isWithheld(view, name));
  const intro = [wholeCaseControls(view), storedRowLine(view) ?? entryLine.element];
  view.form = createForm(byId("case"), { ...card, features }, typed, intro, view.whyFixed);
  if (!record) byId("case").append(filterControl(card, view.where, filter) ?? "");
  view.form.show(view.values);
  view.form.pin(view.state.changes.keys());
  byId("case").querySelector("fieldset").addEventListener("focusout", leaveField);
  const structured = Boolean(structureOf(card));
  const hasMap = !(structured || family.findsRows || view.whyFixed || lacks(card, "predict"));
  const map = hasMap ? createMap(byId("map"), view) : null;
  if (!map) fill(byId("map"));
  const remember = () => keepPlace(wishFor(view));

  function setState(state) {
    Object.assign(view, { state, values: cases.valuesOf(state) });
    entryLine.show(state);
  }

  function edit(state) {
    setState(state);
    view.notice = null;
    map?.follow();
    refresh(120);
  }

  /** An edit that the form has yet to show. */
  function step(state) {
    spendClick();
    view.form.show(new Map([...cases.valuesOf(state)].filter(([name, value]) => value !== view.values.get(name))));
    edit(state);
  }

  /** The browser's Back button returns to the case that is replaced. */
  function replaceCase(state) {
    remember();
    step(state);
    addPlace(wishFor(view));
  }

  /** Going to another window, or to another control of the same feature, is not leaving it. */
  function leaveField({ target, relatedTarget }) {
    if (target === document.activeElement || target.closest(".field")?.contains(relatedTarget)) return;
    setState(cases.fieldLeft(view.state));
  }

  function showStoredRow(values) {
    setState(cases.openCase(values, { values }));
    view.form.show(values);
  }

  function filter(where) {
    Object.assign(view, { where, notice: null });
    refresh(300);
  }

  /** A suggestion belongs to the case that it was made for, so none can be applied until the next answer. */
  function setPending(pending) {
    view.pending = pending;
    banner.follow();
    byId("workspace").setAttribute("aria-busy", String(pending));
    byId("apply")?.toggleAttribute("disabled", pending);
  }

  function refresh(delay) {
    setPending(true);
    asking(async (signal) => {
      await pause(signal, delay);
      remember();
      try {
        if (view.like !== null && !view.answer) showStoredRow(await storedValues(view, signal));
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
    view.form.annotate([], [...changeNotes(view), ...warnings.filter(({ code }) => code !== "unavailable")]);
    view.form.echo(tag(card, explanation.prediction));
    fill(byId("answer"), answerPanel(view));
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
    if (!record) setState(cases.withRefused(view.state, problem.errors.map(({ feature }) => feature)));
    view.form.annotate(problem.errors, changeNotes(view));
    view.form.echo("No answer");
    fill(byId("answer"), problemPanel(view, problem, () => refresh(0)));
    for (const id of REASONS) fill(byId(id));
    map?.withoutAnswer();
    byId("spoken").textContent = `No answer: ${problem.errors[0]?.message ?? problem.message}`;
    remember();
  }

  for (const id of REASONS) fill(byId(id));
  fill(byId("answer"), "Asking the model…");
  fill(byId("card"), cardPanel(view));
  entryLine.show(view.state);
  refresh(0);
  return view;
}
