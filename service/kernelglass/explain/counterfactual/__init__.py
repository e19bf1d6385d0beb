"""What would change the answer: a nearby instance that is verified to get another label."""

import sys
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector, stored_like, widened
from kernelglass.core.checkpoints import checked
from kernelglass.explain.counterfactual.judge import Judge
from kernelglass.explain.counterfactual.made_up import made_up_pools
from kernelglass.explain.counterfactual.rules import Rules, read_rules
from kernelglass.explain.counterfactual.search import Walk
from kernelglass.explain.examples import Entry
from kernelglass.explain.request import Request
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.schema import UNSEEN
from kernelglass.inputs.wider import SURPLUS_COLUMN
from kernelglass.model import Model
from kernelglass.model.answering import Answer, evaluate

# For a batch of one row, the nearest row within the rules that the judge accepts. None means that there is no such row.
ExactSearch = Callable[[Rules, Judge, Batch], Vector | None]

_NEAR_ROWS = 128
_SPREAD_ROWS = 1024
_POOL_VALUES = 2**23  # a very wide model gets a smaller pool
_WORK = 2 * 10**10
_WORK_FOR_A_VALUE = 300  # made-up rows are dense, even if the model is sparse
_MADE_UP = (
    "The model knows no training rows, so a counterfactual may have values that never occur. Give bounds, or attach "
    "the training data."
)


def _work_for_a_row(model: Model) -> int:
    return model.work(explaining=False) + _WORK_FOR_A_VALUE * len(model.features)


def _budget(model: Model) -> int:
    """How many rows the search for one instance may have the model answer."""
    return int(np.clip(_WORK // _work_for_a_row(model), 200, 4000))


def work(model: Model) -> int:
    if not model.input.has_columns:
        return 0
    return 2 * (1 + model.knows_no_rows) * _budget(model) * _work_for_a_row(model) + model.members[0].scan_work


def counterfactuals(
    request: Request, answer: Answer, own_search: Callable[[Model, Rules], ExactSearch | None]
) -> list[Any]:
    model, points, answers = request.model, answer.spaces[0], answer.outcome.answers
    rules = read_rules(model, request.options.counterfactual, request.own_rules, request.redacted, request.shows_rows)
    reason = None
    if len(model.classes) < 2:
        reason = "only a classifier has another label to reach."
    elif not model.input.has_columns:
        reason = "strings, trees and graphs are never changed."
    elif set(model.feature_names) <= set(request.redacted) or all(f.type in ("text", "unused") for f in model.features):
        reason = "texts and redacted features are never changed, and there are no others."
    elif not model.knows_no_rows and np.isnan(model.profile.low).all():
        reason = "the preprocessing has no exact inverse. Attach the training data."
    if reason:
        request.unavailable(f"counterfactual: {reason}")
        return [None] * len(answers)
    exact = own_search(model, rules)
    return [_find(request, rules, exact, row, points[row : row + 1], own) for row, own in checked(enumerate(answers))]


def _find(
    request: Request, rules: Rules, exact: ExactSearch | None, row: int, point: Matrix, answer: int
) -> Entry | None:
    model, batch = request.model, request.batch
    if model.members[0].column_names[point.shape[1] - 1] == SURPLUS_COLUMN and point[0, -1]:
        request.unavailable_for(row, "counterfactual: it could not keep the values past the model's last feature.")
        return None
    original, positions = batch.values[row], np.arange(len(model.classes))
    wanted = positions != answer if rules.target is None else positions == rules.target
    rules = rules.starting_at(original)
    if model.knows_no_rows:
        batch.notes.add("no_training_rows", None, [batch.first_row + row], _MADE_UP)
    if exact is None:
        found, proof = _walk(model, rules, batch[row : row + 1], point, wanted), {}
    else:
        judge = Judge(model, batch.texts, wanted, sys.maxsize, takes_ties=True, margin=rules.recourse.margin)
        found, proof = exact(rules, judge, batch[row : row + 1]), {"exact": True}
    if found is None:
        return {"found": False, "prediction": None, "instance": None, "changes": [], **proof}
    before, after = (_instance(request, row, values) for values in (original, found))
    changed = (model.feature_names[column] for column in np.flatnonzero(rules.costs(found, original)))
    return {
        "found": True,
        "prediction": model.labels(evaluate(model, Batch(found[None], batch.texts), details=False).answers)[0],
        "instance": after,
        "changes": [{"feature": name, "from": before[name], "to": after[name]} for name in changed],
        **proof,
    }


def _walk(model: Model, rules: Rules, row: Batch, point: Matrix, wanted: Vector) -> Vector | None:
    original = row.values[0]
    if rules.copies_rows:
        pools = [_pool(model, point, wanted)]
    else:
        size = min(_SPREAD_ROWS, _POOL_VALUES // 4 // len(model.features) + 8, _budget(model) // 2)
        pools = made_up_pools(model, rules, original, size)
    for takes_ties, pool in checked(product((False, True), pools)):
        judge = Judge(model, row.texts, wanted, _budget(model), takes_ties, rules.recourse.margin)
        if (found := Walk(judge, rules, original).best(rules.recourse.widened(pool))) is not None:
            return found
    return None


def _pool(model: Model, point: Matrix, wanted: Vector) -> Dense:
    """Rows to borrow values from: the nearest examples of a wanted class, and some from all over."""
    member = model.members[0]
    near, spread = (min(rows, _POOL_VALUES // len(model.features) + 8) for rows in (_NEAR_ROWS, _SPREAD_ROWS))
    chosen = np.arange(member.examples.shape[0])
    if chosen.size:
        own = np.array(member.class_positions)[member.estimator.example_answers(chosen)]
        candidates = np.flatnonzero(np.append(wanted, True)[own])  # "the rest" may hold any class
        distances = model.traits.metric.between(stored_like(point, member.examples), member.examples)[0]
        ordered = candidates[np.argsort(distances[candidates], kind="stable")]
        chosen = np.union1d(ordered[:near], ordered[:: len(ordered) // near + 1])
    if model.training is None or member.training_rows is None:
        return model.recover(member, chosen)[0]
    rows, total = member.training_rows[chosen], len(model.training.values)
    return widened(model.training.values[np.union1d(rows[rows >= 0], np.arange(0, total, total // spread + 1))])


def _instance(request: Request, row: int, values: Vector) -> Entry:
    batch, instance = request.batch, {}
    for column, (feature, code) in enumerate(zip(request.model.features, values.tolist(), strict=True)):
        value = feature.decode(code)
        if feature.type == "text" and code == code:
            value = batch.texts[int(code)]
        elif feature.type == "category" and code == UNSEEN:
            value = batch.unseen[batch.first_row + row, column]
        elif (
            feature.type == "number" and request.model.profile.whole[column] and code.is_integer() and abs(code) < 2**53
        ):
            value = int(code)
        instance[feature.name] = value
    return instance
