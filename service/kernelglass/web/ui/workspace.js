// One model's workspace: holds the case, asks about it, and fills the panels.
import { Problem, newestOnly, pause } from "./api.js";
import { ask } from "./ask.js";
import { byId, fill } from "./display/dom.js";
import { labelText } from "./display/format.js";
import { tag } from "./display/marks.js";
import { familyOf } from "./families/index.js";
import { createForm, exampleValues } from "./form/form.js";
import { linkTo } from "./link.js";
import { createMap } from "./map/map.js";
import { cardPanel } from "./models.js";
import { answerPanel, problemPanel } from "./panels/answer.js";
import { attributionsPanel } from "./panels/attributions.js";
import { examplesPanel } from "./panels/examples.js";
import { questionsPanel } from "./panels/questions.js";
import { stepBackPanel } from "./panels/step_back.js";
import { galleryPanel, sharesPanel } from "./panels/structures.js";
import { structureOf } from "./structures/index.js";

const REASONS = ["why", "attributions", "shares", "questions", "examples"];
const asking = newestOnly();

export const closeWorkspace = () => asking(null);

/** `wish` is what a link asked for. `outdated` is called when a reply shows that the card no longer fits. */
export function openWorkspace(card, wish, outdated) {
  const values = exampleValues(card);
  const linked = [...(wish.values ?? [])];
  for (const [name, value] of linked) if (values.has(name)) values.set(name, value);
  const partly =
    wish.damaged ||
    (linked.length > 0 && (linked.length !== values.size || linked.some(([name]) => !values.has(name))));
  const family = familyOf(card);
  const view = {
    card,
    family,
    values,
    axes: wish.axes ?? [null, null],
    decision: wish.decision ?? 0,
    allRivals: wish.allRivals ?? false,
    target: card.classes?.includes(wish.target) ? wish.target : null,
    rules: {},
    notice: partly && "The link's values do not all fit this model. The example's values fill the gaps.",
    fallback: 0,
    answer: null,
    actions: {
      setValues(changes) {
        const known = new Map([...changes].filter(([name]) => values.has(name)));
        view.form.show(known);
        edit(known);
      },
      askWith(options) {
        Object.assign(view, options);
        refresh(0);
      },
      show(options) {
        Object.assign(view, options);
        if (view.answer) showAnswer();
      },
    },
  };
  const typed = (name, value) => edit(new Map([[name, value]]));
  view.form = createForm(byId("case"), card, typed, () => view.actions.setValues(exampleValues(card)));
  view.form.show(values);
  const structured = Boolean(structureOf(card));
  const map = structured || family.findsRows ? null : createMap(byId("map"), view);
  if (!map) fill(byId("map"));
  const remember = () => history.replaceState(null, "", linkTo(view));

  function edit(changes) {
    changes.forEach((value, name) => values.set(name, value));
    view.notice = null;
    map?.follow();
    refresh(120);
  }

  function refresh(delay) {
    byId("workspace").setAttribute("aria-busy", "true");
    asking(async (signal) => {
      await pause(signal, delay);
      try {
        view.answer = await ask(view, signal);
        showAnswer();
        if (view.answer.digest !== card.digest) outdated();
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        showProblem(error);
      }
      byId("workspace").setAttribute("aria-busy", "false");
    });
  }

  function showAnswer() {
    const { explanation, warnings, included } = view.answer;
    const decisions = family.decisions?.(explanation, card);
    if (!decisions?.[view.decision]) view.decision = 0;
    const decision = decisions?.[view.decision];
    const working = included && family.working?.(view, decision);
    const examples = included && family.examples?.(view, decision);
    view.form.annotate(
      [],
      warnings.filter(({ code }) => code !== "unavailable"),
    );
    view.form.echo(tag(card, explanation.prediction));
    fill(byId("answer"), answerPanel(view));
    fill(byId("why"), working, stepBackPanel(view));
    fill(byId("attributions"), working && !structured && !family.findsRows && attributionsPanel(view, decision));
    fill(byId("shares"), working && structured && sharesPanel(view, decision));
    fill(byId("questions"), included && questionsPanel(view));
    fill(byId("examples"), examples && (structured ? galleryPanel : examplesPanel)(view, decision, examples));
    if (card.explain) map?.update(decision, examples);
    else byId("map").hidden = true;
    byId("spoken").textContent = `The answer is ${labelText(card, explanation.prediction)}.`;
    remember();
  }

  function showProblem(problem) {
    view.answer = null;
    view.form.annotate(problem.errors, []);
    view.form.echo("No answer");
    fill(
      byId("answer"),
      problemPanel(view, problem, () => refresh(0)),
    );
    for (const id of REASONS) fill(byId(id));
    map?.withoutAnswer();
    byId("spoken").textContent = `No answer: ${problem.message}`;
    remember();
  }

  for (const id of REASONS) fill(byId(id));
  fill(byId("answer"), "Asking the model…");
  fill(byId("card"), cardPanel(view));
  refresh(0);
  return view;
}
