"""Attributions made of nothing but the model's answers for mixtures of the instance and a baseline.

They serve models that have no closed form, and callers to whom a family's own would give training rows away.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kernelglass.core.arrays import DIRECT_COST, Dense, Matrix, Vector, blocks, dense, is_sparse, row_size
from kernelglass.core.checkpoints import checked
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.explain.baseline import Baseline, average_row, baseline_of, default_rows
from kernelglass.explain.examples import Entry
from kernelglass.explain.players import Players
from kernelglass.explain.request import Request
from kernelglass.inputs.batch import Batch
from kernelglass.model import Model, answering
from kernelglass.model.estimator import Estimator
from kernelglass.model.pipeline import OVERFLOW
from kernelglass.numerics.shapley import MOST_ENUMERATED, coalitions

_USUAL_WORK = 4 * 10**9  # for one instance
_MOST_WORK = 4 * 10**10  # with a default baseline, or with each row of another
_LEAST_EACH = 10**5  # what an answer costs, however small the model
_SPARSE_COST = 20 * DIRECT_COST
_MIXTURES_WITH_AVERAGE = 2**10

Worths = Callable[[Dense], Vector]  # the answers for mixtures: a row says which players have the instance's value


def _shapley(worths: Worths, count: int, mixtures: int, seed: int = 0) -> tuple[Vector, bool]:
    """Each player's value, from at most about so many mixtures, and whether that was enough for all of them."""
    if count <= MOST_ENUMERATED and 2**count <= mixtures:
        members, weights = coalitions(count)
        return weights @ worths(members > 0), True
    # Each player's gain as it joins, in some orders and their reverses. They add up in every order.
    # Where there are too many for that, a few join at once and share their gain.
    steps = min(count, mixtures // 2 - 1)
    random = np.random.RandomState(seed)
    orders = np.array([random.permutation(count) % steps for _ in range(mixtures // (2 * steps + 2))])
    joined, total = np.arange(steps + 1)[:, None], np.zeros(count)
    orders = np.concatenate([orders, steps - 1 - orders])
    for block in blocks(len(orders), len(joined) * count):
        present = orders[block, None] < joined
        gains = np.diff(worths(present.reshape(-1, count)).reshape(len(present), -1))
        total += sum(gain[order] / np.bincount(order)[order] for gain, order in zip(gains, orders[block], strict=True))
    return total / len(orders), False


def _method(enumerated: bool) -> str:
    return "shapley" if enumerated else "sampled_shapley"


class _Plan(NamedTuple):
    rows: int  # of the baseline
    mixtures: int  # with each row
    work_each: int


def _work_each(estimator: Estimator, values: int) -> int:
    """For a mixture with so many values other than 0. Its neighbours are measured directly, once they are found."""
    for_a_row = _SPARSE_COST * values if is_sparse(estimator.examples) else DIRECT_COST * estimator.examples.shape[1]
    return max(estimator.work(explaining=False) + (estimator.usual_count + 1) * for_a_row, _LEAST_EACH)


def _plan(model: Model, baseline_rows: int | None) -> _Plan:
    """A costly model gets fewer mixtures, and then fewer default rows. Rows that somebody chose all count."""
    member = model.members[0]
    size = row_size(member.examples)
    each = _work_each(member.estimator, 2 * size)
    # Redaction joins a text's words into one player, so a model with many may still have few.
    most, fewest = (Players(model, member, hidden).count for hidden in ((), model.feature_names))
    # One order and its reverse. A text and a baseline's text seldom have more words than four usual ones.
    least = max(min(2 * min(most, 4 * size) + 2, _MOST_WORK // each), 4)
    rows = baseline_rows or default_rows(model, _MOST_WORK // (least * each))
    mixtures = max(min(_USUAL_WORK // (rows * each), 2 ** min(most, MOST_ENUMERATED)), least)
    chosen = baseline_rows or (model.baseline is not None and model.baseline.source == "stored")
    if chosen and fewest <= MOST_ENUMERATED:
        mixtures = max(mixtures, min(2 ** min(most, MOST_ENUMERATED), _MOST_WORK // each))
    return _Plan(rows, mixtures, each)


def work(model: Model, baseline_rows: int | None) -> int:
    plan = _plan(model, baseline_rows)
    return plan.rows * plan.mixtures * plan.work_each


def of_regression(request: Request, points: Matrix) -> list[Entry]:
    """Shapley values of a lone estimator's result, against the usual baseline."""
    model, member = request.model, request.model.members[0]
    sent = None if request.options.baseline is None else baseline_of(request, 0).points.shape[0]
    plan, players = _plan(model, sent), Players(model, member, request.hidden)
    # An empty text is equally far from all examples, so it has no nearest ones to speak of.
    baseline = baseline_of(request, 0, plan.rows, keeps_words=model.kind == "knn")
    rows, entries = baseline.points, []
    for point in range(points.shape[0]):
        results = _Results(member.estimator)
        start = results.of(rows).mean()
        x, total, enumerated = dense(points[point : point + 1])[0], np.zeros(players.count), True
        for row in checked(range(rows.shape[0])):
            z = dense(rows[row : row + 1])[0]
            playing = np.unique(players.of_column[x != z])
            if playing.size:
                places = np.minimum(playing.searchsorted(players.of_column), len(playing) - 1)  # any, where x is z
                worths = partial(results.of_mixtures, x, z, places)
                each = max(_work_each(member.estimator, len(playing)), plan.work_each)  # a long text costs more
                mixtures = max(plan.mixtures * plan.work_each // each, 4)
                values, complete = _shapley(worths, len(playing), mixtures, seed=row)
                total[playing] += values / rows.shape[0]
                enumerated &= complete
        if not np.isfinite([start, *total]).all():
            raise InvalidInputError([Fault(None, "attributions", OVERFLOW)])
        entries.append(
            {
                "method": _method(enumerated),
                "exact": enumerated and not results.made_up,
                "space": players.space,
                "baseline": baseline.entry(start),
                "values": players.named(np.arange(players.count), total),
            }
        )
    return entries


class _Results:
    """An estimator's. Where a radius holds no row there is none, and the mean of all targets stands in."""

    def __init__(self, estimator: Estimator) -> None:
        self._estimator = estimator
        self.made_up = False

    def of(self, points: Matrix) -> Vector:
        outcome = self._estimator.evaluate(points)
        if "alone" not in outcome.flags:
            return np.where(outcome.flags.get("overflow", False), np.nan, outcome.answers)
        self.made_up |= bool(outcome.flags["alone"].any())
        targets = self._estimator.example_answers(np.arange(self._estimator.examples.shape[0]))
        assert targets is not None
        return np.where(outcome.flags["alone"], targets.mean(), outcome.answers)

    def of_mixtures(self, x: Vector, z: Vector, places: Vector, present: Dense) -> Vector:
        """`places` gives each column's player."""
        sparse = is_sparse(self._estimator.examples)
        columns = np.flatnonzero((x != 0) | (z != 0)) if sparse else np.arange(len(x))
        found = []
        for block in blocks(len(present), len(columns)):
            mixed: Matrix = np.where(present[block][:, places[columns]], x[columns], z[columns])
            if sparse:
                narrow = csr_array(mixed)
                mixed = csr_array((narrow.data, columns[narrow.indices], narrow.indptr), (narrow.shape[0], len(x)))
            found.append(self.of(mixed))
        return np.concatenate(found)


def _mixtures_with_average(model: Model) -> int:
    return max(min(2 ** len(model.features), _MIXTURES_WITH_AVERAGE), 2 * len(model.features) + 2)


def work_of_probability(model: Model) -> int:
    return _mixtures_with_average(model) * (model.work(explaining=False) + len(model.features))


def without_attributions(request: Request) -> Request:
    include = [name for name in request.options.include if name != "attributions"]
    return replace(request, options=replace(request.options, include=include))


def of_probability(request: Request, answers: Vector) -> list[Entry | None]:
    """Shapley values of the predicted class's probability, against the made-up average row."""
    if (average := average_row(request.model)) is None:
        request.unavailable("attributions: the model knows no rows whose average the instance could be compared with.")
        return [None] * len(answers)
    found: list[Entry | None] = []
    for row, answer in checked(enumerate(answers.tolist())):
        try:
            found.append(_of_row(request.model, request.batch[row : row + 1], answer, average))
        except InvalidInputError:
            request.unavailable_for(row, "attributions: the model refuses a mixture of the instance and the average.")
            found.append(None)
    return found


def _of_row(model: Model, row: Batch, answer: float, average: Batch) -> Entry:
    is_text = np.array([feature.is_text for feature in model.features])
    own, other, texts = row.values[0], np.where(is_text, len(row.texts), average.values[0]), [*row.texts, ""]

    def worths(present: Dense) -> Vector:
        found = []
        for block in blocks(len(present), model.pipeline.values_each):
            mixed = Batch(np.where(present[block], own, other), texts)
            chances = answering.answer(model, mixed, with_working=False).outcome.probabilities
            assert chances is not None
            found.append(chances[:, int(answer)])
        return np.concatenate(found)

    values, enumerated = _shapley(worths, len(own), _mixtures_with_average(model))
    return {
        "method": _method(enumerated),
        "exact": enumerated,
        "space": "input",
        "baseline": Baseline("average", other[None]).entry(worths(np.zeros((1, len(own)), dtype=bool))[0]),
        "values": dict(zip(model.feature_names, values.tolist(), strict=True)),
    }
