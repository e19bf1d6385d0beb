"""Explanations: the computation behind an answer, laid out so that it can be checked."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from kernelglass.arrays import Matrix, blocks
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.explain import counterfactual, summary
from kernelglass.explain.examples import Entry, vectors_of
from kernelglass.explain.novelty import novelty
from kernelglass.explain.options import ExplainOptions
from kernelglass.explain.request import Request
from kernelglass.explain.robustness import robustness
from kernelglass.families.neighbors import explanation as neighbors
from kernelglass.families.svm import ledger
from kernelglass.features.batch import Batch
from kernelglass.features.rows import as_list
from kernelglass.model import Model

# Each kind of model has a module with `explain`, `summarize`, `reply_values` and `attribution_work`.
_KINDS: dict[str, Any] = {"svm": ledger, "knn": neighbors}
# What `include` can add to the explanation of any kind: one entry for each row, from the points and their answers.
_ADDITIONS = {"counterfactual": counterfactual.counterfactuals, "robustness": robustness, "novelty": novelty}


def reply_values(model: Model, options: ExplainOptions) -> int:
    """The most values that one instance adds to the reply."""
    added = options.wants("counterfactual") * 4 * len(model.features)
    return _KINDS[model.kind].reply_values(model, options) + 2 * len(model.classes) + added


def work(model: Model, options: ExplainOptions) -> int:
    """The most multiply-adds that one instance takes."""
    total = model.work(explaining=True)
    if options.wants("attributions"):
        rows = None if options.baseline is None else len(_baseline_instances(model, options))
        total += _KINDS[model.kind].attribution_work(model, rows)
    if options.wants("counterfactual"):
        total += counterfactual.work(model)
    if options.wants("robustness"):
        total += model.scan_work
    if options.wants("novelty") and model.novelty_scale is not None:
        total += model.novelty_scale.search.work
    return total


@np.errstate(all="ignore")
def explain(
    model: Model, batch: Batch, options: ExplainOptions, hidden: Collection[str] = (), immutable: Collection[str] = ()
) -> list[Entry]:
    baseline = None if options.baseline is None else _baseline(model, batch, options, hidden)
    stored = sum(member.estimator.examples.shape[0] for member in model.members)
    pieces = blocks(len(batch), min(stored, 2**16), 2**22)
    requests = (Request(model, batch[block], options, hidden, immutable, baseline) for block in pieces)
    return [entry for request in requests for entry in _explain(request)]


@contextmanager
def _blaming_the_baseline() -> Iterator[None]:
    try:
        yield
    except InvalidInputError as refusal:
        raise InvalidInputError([Fault(None, "baseline", str(fault)) for fault in refusal.errors]) from None


def _baseline_instances(model: Model, options: ExplainOptions) -> Any:
    with _blaming_the_baseline():
        return as_list(options.baseline, model.features)


def _baseline(model: Model, batch: Batch, options: ExplainOptions, hidden: Collection[str]) -> list[Matrix]:
    instances = _baseline_instances(model, options)
    with _blaming_the_baseline():
        baseline = model.checker.read(instances, hidden)
        spaces = model.points(baseline)
    for warning in baseline.notes.as_reply():
        batch.notes.add("baseline", warning.get("feature"), range(len(batch)), f"In the baseline: {warning['message']}")
    return spaces


def _explain(request: Request) -> list[Entry]:
    model, kind = request.model, _KINDS[request.model.kind]
    spaces = model.points(request.batch)
    outcome, bodies = kind.explain(request, spaces)
    # Members with a model space of their own carry the instance's vector on their decisions.
    vectors = (
        vectors_of(request, spaces[0]) if request.wants("vectors") and not model.members[0].has_own_space else None
    )
    added = {name: add(request, spaces, outcome.answers) for name, add in _ADDITIONS.items() if request.wants(name)}
    explanations = []
    for row, (prediction, body) in enumerate(zip(model.labels(outcome.answers), bodies, strict=True)):
        explanation = {"prediction": prediction, "summary": ""}
        if outcome.probabilities is not None:
            explanation["probabilities"] = outcome.probabilities[row].tolist()
        explanation |= body | {name: entries[row] for name, entries in added.items()}
        if vectors is not None:
            explanation["vector"] = vectors[row]
        explanation["summary"] = kind.summarize(model.task, explanation) + summary.of_features(explanation)
        explanations.append(explanation)
    return explanations
