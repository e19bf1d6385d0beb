"""Explanations: the computation behind an answer, laid out so that it can be checked."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from kernelglass.core.arrays import Matrix, blocks
from kernelglass.core.checkpoints import checked
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.explain import counterfactual, from_answers, reasons, summary
from kernelglass.explain.baseline import average_row
from kernelglass.explain.examples import Entry, vectors_of
from kernelglass.explain.family import Family
from kernelglass.explain.novelty import novelty
from kernelglass.explain.options import ExplainOptions
from kernelglass.explain.request import Request
from kernelglass.explain.robustness import robustness
from kernelglass.explain.step_back import add_steps_back
from kernelglass.explain.verdict import add_verdict
from kernelglass.explain.withholding import withhold
from kernelglass.explain.words import MOST_PLACES, Words
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.rows import as_list
from kernelglass.model import Model, answering
from kernelglass.model.estimator import Outcome
from kernelglass.model.lookup import chosen_k, work_of_k


def reply_values(family: Family, model: Model, options: ExplainOptions) -> int:
    """The most values that one instance adds to the reply."""
    added = options.wants("counterfactual") * 4 * len(model.features)
    added += 0 if model.target is None else 1 + 2 * len(model.target.steps)
    if options.wants("words"):
        added += 4 * MOST_PLACES * sum(feature.type == "text" for feature in model.features)
    if options.wants("reasons"):
        added += reasons.reply_values(model, options)
    return family.reply_values(model, options) + 2 * len(model.classes) + added


def work(family: Family, model: Model, options: ExplainOptions) -> int:
    """The most multiply-adds that one instance takes."""
    total = model.work(explaining=True) + work_of_k(model, chosen_k(model, options.k))
    if options.wants("attributions"):
        rows = None if options.baseline is None else len(baseline_instances(model, options))
        total += family.attribution_work(model, rows)
    if options.wants("counterfactual"):
        total += counterfactual.work(model) + family.exact_search_work(model)
    if options.wants("std"):
        total += model.members[0].estimator.std_work
    if options.wants("robustness"):
        total += model.members[0].scan_work
    if options.wants("novelty") and model.novelty_scale is not None:
        total += model.novelty_scale.search.work
    if (source := reasons.source_options(model, options)) is not None:
        total += work(family, model, source)
    return total


def work_without_rows(family: Family, model: Model, options: ExplainOptions) -> int:
    """What one instance takes on top of `work`, for a caller who may see no training row."""
    return from_answers.work_of_probability(model) if _asks_the_model(family, model, options) else 0


def _asks_the_model(family: Family, model: Model, options: ExplainOptions) -> bool:
    wanted = options.needs_attributions and options.baseline is None
    return wanted and model.input.has_columns and family.attributions_show_rows(model)


@np.errstate(all="ignore")
def explain(
    family: Family,
    model: Model,
    batch: Batch,
    options: ExplainOptions,
    redacted: Collection[str],
    own_rules: Mapping[str, Any],
    seen: list[Outcome] | None = None,
    shows_rows: bool = True,
    hidden_metadata: Collection[str] | None = None,
) -> list[Entry]:
    """The outcomes are added to `seen`, in the user's units. Without `shows_rows`, every feature is hidden."""
    baseline = None
    if options.baseline is not None:
        baseline = _baseline(model, batch, options, redacted if shows_rows else model.feature_names)
    elif not shows_rows and not redacted and family.takes_baseline(model) and options.needs_attributions:
        average = average_row(model)
        baseline = None if average is None else model.pipeline.points(average)
    stored = sum(member.examples.shape[0] for member in model.members)
    pieces = blocks(len(batch), min(stored or model.pipeline.values_each, 2**16), 2**22)
    requests = (
        Request(model, batch[block], options, redacted, own_rules, baseline, shows_rows, hidden_metadata)
        for block in pieces
    )
    return [entry for request in requests for entry in _explain(family, request, seen)]


@contextmanager
def _blaming_the_baseline() -> Iterator[None]:
    try:
        yield
    except InvalidInputError as refusal:
        raise InvalidInputError([Fault(None, "baseline", str(fault)) for fault in refusal.errors]) from None


def baseline_instances(model: Model, options: ExplainOptions) -> Any:
    with _blaming_the_baseline():
        return as_list(options.baseline, model.features)


def _baseline(model: Model, batch: Batch, options: ExplainOptions, hidden: Collection[str]) -> list[Matrix]:
    instances = baseline_instances(model, options)
    with _blaming_the_baseline():
        baseline = model.read(instances, hidden)
        spaces = model.pipeline.points(baseline)
    for warning in baseline.notes.as_reply():
        batch.notes.add("baseline", warning.get("feature"), range(len(batch)), f"In the baseline: {warning['message']}")
    return spaces


def _deviations(request: Request, answer: answering.Answer) -> list[Any]:
    if reason := answering.why_no_std(request.model, request.hidden):
        request.unavailable(reason)
        return [None] * len(request.batch)
    return answering.deviations(request.model, request.batch, answer.spaces).tolist()


def _explain(family: Family, request: Request, seen: list[Outcome] | None) -> list[Entry]:
    model = request.model
    answer = answering.answer(model, request.batch, k=chosen_k(model, request.options.k))
    explanations, values = _lay_out(family, request, answer), answer.outcome.answers
    if model.target is not None:
        add_steps_back(model.target, request.batch, values, explanations)
    summary.add_summaries(family, request, answer, explanations)
    if seen is not None:
        seen.append(answer.outcome if model.target is None else Outcome(model.target.way_back(values)[-1]))
    return explanations


def _lay_out(family: Family, request: Request, answer: answering.Answer) -> list[Entry]:
    """In the transformed units, if the target has such."""
    model, outcome = request.model, answer.outcome
    columns: dict[str, list[Any]] = {}
    from_model = request.wants("attributions") and _asks_the_model(family, model, request.options)
    if from_model and not request.shows_rows and not request.redacted:
        bodies = family.explain(from_answers.without_attributions(request), answer)
        columns["attributions"] = from_answers.of_probability(request, outcome.answers)
    else:
        bodies = family.explain(request, answer)
    # Where members have a model space of their own, the family shows the instance's vector with each one's working.
    if request.wants("vectors") and not model.members[0].has_own_space:
        columns["vector"] = vectors_of(request, answer.spaces[0])
    if request.wants("features"):
        columns |= model.input.shown(answer.spaces[0])
    if request.wants("counterfactual"):
        columns["counterfactual"] = counterfactual.counterfactuals(request, answer, family.exact_search)
    if request.wants("robustness"):
        columns["robustness"] = robustness(family, request, answer)
    if request.wants("novelty"):
        columns["novelty"] = novelty(request, answer)
    if request.wants("std"):
        columns["std"] = _deviations(request, answer)
    source = reasons.source_request(request)
    sources = None if source is None else _lay_out(family, source, answer)
    explanations, words, ranked = [], Words(request), reasons.Reasons(family, request, outcome)
    for row, (prediction, body) in checked(enumerate(zip(model.labels(outcome.answers), bodies, strict=True))):
        explanation = {"prediction": prediction, "summary": ""}
        if outcome.probabilities is not None:
            explanation["probabilities"] = outcome.probabilities[row].tolist()
        if model.rule is not None:
            explanation["decided_by"] = model.rule.decided_by if model.traits.scores else "probability"
        explanation |= body | {name: entries[row] for name, entries in columns.items()}
        if request.hidden:
            withhold(request, explanation)
        words.mark(row, explanation)
        if request.wants("reasons"):
            explanation |= ranked.of(row, sources[row] if sources else explanation)
        if model.threshold is not None:
            explanation["decided_by"] = "threshold"
        if explanation.get("decided_by") in ("threshold", "probability"):
            add_verdict(family, model, outcome, row, explanation)
        explanations.append(explanation)
    return explanations
