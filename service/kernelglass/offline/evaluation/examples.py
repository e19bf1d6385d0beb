"""The training examples that weigh most in a file's answers, and those that look mislabelled."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from kernelglass.core.arrays import Vector, blocks
from kernelglass.explain.examples import describe_examples
from kernelglass.explain.request import Request
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.refusals import without_refused
from kernelglass.model import Member, Model
from kernelglass.offline.evaluation import Report, UnavailableError
from kernelglass.registry import Served
from kernelglass.service import inference
from kernelglass.service.budgets import costs

_LISTED = 10
_OPTIONS = inference.ExplainOptions(top=50)
_MOST_ROWS = 200
_MOST_VALUES = 2**21
_WORK = 2 * 10**10  # multiply-adds: a few seconds
_NEIGHBORS = 10
_OUTVOTED = 0.8
_IDENTITY = ("training_row", "id", "label", "target", "features")


def _require_examples(model: Model) -> None:
    if not model.members[0].examples.shape[0]:
        raise UnavailableError("this kind of model answers without any stored examples.")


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


class _Suspect(NamedTuple):
    member: Member
    position: int
    looks_like: Any
    doubt: float

    def shown(self, request: Request) -> Report:
        name, content = describe_examples(request, self.member, np.array([self.position]))[self.position]
        return _identity(name | content) | {"looks_like": self.looks_like, "doubt": self.doubt}


def mislabelled(model: Model, batch: Batch, hidden: Collection[str]) -> Report:
    _require_examples(model)
    if model.task != "classification":
        raise UnavailableError("only an example with a class can have the wrong one.")
    naming = Request(model, batch, inference.ExplainOptions(include=()), hidden, {}, None)
    suspects: dict[Any, _Suspect] = {}
    checked = stored = 0
    for number, member in enumerate(model.members):
        count, affordable = member.examples.shape[0], _WORK // (model.work(False) + 1)
        positions = np.sort(np.random.default_rng(0).permutation(count)[: np.clip(affordable, 100, 50_000)])
        checked, stored = checked + len(positions), stored + count
        rivals, doubts = np.hstack([_doubts(member, positions[block]) for block in blocks(len(positions), 1, 1024)])
        doubted = np.flatnonzero(doubts > 0)
        described = describe_examples(naming, member, positions[doubted])
        labels = model.labels(np.array(member.class_positions)[rivals[doubted].astype(int)])
        for position, rival, doubt in zip(positions[doubted].tolist(), labels, doubts[doubted].tolist(), strict=True):
            name, _ = described[position]
            key = (number, position) if name["training_row"] is None else name["training_row"]
            # In one-vs-rest, only the member for an example's own class knows its label.
            if name["label"] is not None and (key not in suspects or doubt > suspects[key].doubt):
                suspects[key] = _Suspect(member, position, rival, doubt)
    showing = replace(naming, options=_OPTIONS)
    leading = [each.shown(showing) for each in sorted(suspects.values(), key=lambda each: -each.doubt)[:_LISTED]]
    by = "score" if model.members[0].estimator.search_of_all_rows() is None else "neighbors"
    if hidden and by == "score":  # an example's own score is an equation for its values
        leading = [each | {"doubt": None} for each in leading]
    found = {"by": by, "stored": stored, "checked": checked, "count": len(suspects), "examples": leading}
    return {"mislabelled": found}


def _doubts(member: Member, positions: Vector) -> tuple[Vector, Vector]:
    """For each example the class that it looks most like, of the others, and how much; 0 or less is no doubt."""
    estimator, points, each = member.estimator, member.examples[positions], np.arange(len(positions))
    own = estimator.example_answers(positions)
    if own is None:
        raise UnavailableError("the model does not keep its examples' classes.")
    if (search := estimator.search_of_all_rows()) is None:
        leads = estimator.evaluate(points).ranking()
        leads = leads - leads[each, own][:, None]
        return leads.argmax(axis=1), leads.max(axis=1)
    # An example would vote for itself, so it is judged by the others.
    rows = search.nearest(points, min(_NEIGHBORS + 1, member.examples.shape[0])).rows
    others = np.take_along_axis(rows, np.argsort(rows == positions[:, None], axis=1, kind="stable"), axis=1)[:, :-1]
    votes = np.zeros((len(positions), estimator.traits.class_count))
    np.add.at(votes, (each[:, None], np.reshape(estimator.example_answers(others.ravel()), others.shape)), 1)  # type: ignore[arg-type]
    votes[each, own] = 0
    against = votes.sum(axis=1) / max(others.shape[1], 1)
    return votes.argmax(axis=1), np.where(against >= _OUTVOTED, against, 0)
