"""The training examples that weigh most in a file's answers, and those that look mislabelled."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from kernelglass.examples.doubtful import NO_EXAMPLES, doubtful, why_no_doubts
from kernelglass.examples.entries import doubtful_entries
from kernelglass.inputs.refusals import without_refused
from kernelglass.model import Model
from kernelglass.offline.evaluation import Report, UnavailableError
from kernelglass.registry import Served
from kernelglass.service import inference
from kernelglass.service.budgets import costs

_LISTED = 10
_OPTIONS = inference.ExplainOptions(top=50)
_MOST_ROWS = 200
_MOST_VALUES = 2**21
_WORK = 2 * 10**10  # multiply-adds: a few seconds
_IDENTITY = ("training_row", "id", "label", "target", "features")


def _require_examples(model: Model) -> None:
    if not model.members[0].examples.shape[0]:
        raise UnavailableError(NO_EXAMPLES)


def weightiest(served: Served, instances: Sequence[Any]) -> Report:
    """An example's weight is its mean share of the working, over some of the rows."""
    _require_examples(served.model)
    work, values = costs.explanation_cost(served.model, _OPTIONS)
    count = max(min(_MOST_ROWS, _WORK // max(work, 1), _MOST_VALUES // values), 1)
    reply, rows, _ = without_refused(
        lambda kept: inference.explain(served, [instances[row] for row in kept], _OPTIONS), min(count, len(instances))
    )
    weights = defaultdict[Any, float](float)
    examples: dict[Any, Report] = {}
    for explanation in reply["explanations"] if reply else ():
        for example, share in _shares(explanation):
            # Without its row's number, only its values and its coefficient tell an example from the others.
            row = example["training_row"]
            key = (str(example.get("features")), example["label"], example.get("alpha")) if row is None else row
            examples.setdefault(key, example)
            weights[key] += share / len(rows)
    leading = sorted(weights, key=lambda key: -weights[key])[:_LISTED]
    listed = [_identity(examples[key]) | {"weight": weights[key]} for key in leading]
    return {"weightiest": {"rows": len(rows), "examples": listed}}


def _identity(example: Report) -> Report:
    return {name: example[name] for name in _IDENTITY if name in example}


def _shares(explanation: Report) -> Iterator[tuple[Report, float]]:
    parts = [(each, each["weight"]) for each in explanation.get("neighbors") or ()]
    unlisted = abs((explanation.get("others") or {}).get("weight", 0))
    for decision in explanation.get("decisions") or ():
        parts += [(term, term["term"]) for term in decision["terms"]]
        unlisted += sum(abs(side["sum"]) for side in decision["rest"].values())
    if any(size is None for _, size in parts):
        raise UnavailableError("an example's weight would give away its redacted values.")
    total = unlisted + sum(abs(size) for _, size in parts)
    return ((example, abs(size) / total) for example, size in parts if size)


def mislabelled(model: Model, hidden: Collection[str]) -> Report:
    """The first of what `kernelglass examples --doubtful` lists, from as many examples as a few seconds allow."""
    if reason := why_no_doubts(model):
        raise UnavailableError(reason)
    counts = [member.examples.shape[0] for member in model.members]
    affordable = np.clip(_WORK // (model.work(False) + 1), 100, 50_000)
    checked = [np.sort(np.random.default_rng(0).permutation(count)[:affordable]) for count in counts]
    suspects = doubtful(model, checked)
    leading = [
        _identity(each) | {"looks_like": each["suggested"], "doubt": each["doubt"]}
        for each in doubtful_entries(model, suspects[:_LISTED], hidden)
    ]
    by = "score" if model.members[0].estimator.search_of_all_rows() is None else "neighbors"
    found = {"by": by, "stored": sum(counts), "checked": sum(map(len, checked)), "count": len(suspects)}
    return {"mislabelled": found | {"examples": leading}}
