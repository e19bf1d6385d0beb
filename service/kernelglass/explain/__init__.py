"""Explanations: the computation behind an answer, laid out so that it can be checked."""

from collections.abc import Collection
from typing import Any

import numpy as np

from kernelglass.arrays import blocks
from kernelglass.explain import ledger, neighbors
from kernelglass.explain.examples import Entry, vectors_of
from kernelglass.explain.options import ExplainOptions
from kernelglass.explain.request import Request
from kernelglass.features.batch import Batch
from kernelglass.model import Model

# Each kind of model has a module with `explain`, `summarize` and `reply_values`.
_KINDS: dict[str, Any] = {"svm": ledger, "knn": neighbors}


def reply_values(model: Model, options: ExplainOptions) -> int:
    """The most values that one instance adds to the reply."""
    return _KINDS[model.kind].reply_values(model, options) + 2 * len(model.classes)


def work(model: Model, options: ExplainOptions) -> int:
    """The most multiply-adds that one instance takes."""
    return model.work(explaining=True)


@np.errstate(all="ignore")
def explain(model: Model, batch: Batch, options: ExplainOptions, hidden: Collection[str] = ()) -> list[Entry]:
    stored = sum(member.estimator.examples.shape[0] for member in model.members)
    pieces = blocks(len(batch), min(stored, 2**16), 2**22)
    return [entry for block in pieces for entry in _explain(Request(model, batch[block], options, hidden))]


def _explain(request: Request) -> list[Entry]:
    model, kind = request.model, _KINDS[request.model.kind]
    spaces = model.points(request.batch)
    outcome, bodies = kind.explain(request, spaces)
    # Members with a model space of their own carry the instance's vector on their decisions.
    vectors = (
        vectors_of(request, spaces[0]) if request.wants("vectors") and not model.members[0].has_own_space else None
    )
    explanations = []
    for row, (prediction, body) in enumerate(zip(model.labels(outcome.answers), bodies, strict=True)):
        explanation = {"prediction": prediction, "summary": ""}
        if outcome.probabilities is not None:
            explanation["probabilities"] = outcome.probabilities[row].tolist()
        explanation |= body
        if vectors is not None:
            explanation["vector"] = vectors[row]
        explanation["summary"] = kind.summarize(model.task, explanation)
        explanations.append(explanation)
    return explanations
