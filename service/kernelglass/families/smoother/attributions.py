"""A smoother's Shapley values. It divides one sum by another, so there is no closed form for them."""

import numpy as np

from kernelglass.core.arrays import Matrix, dense
from kernelglass.core.checkpoints import checked
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.explain.baseline import baseline_of, default_rows
from kernelglass.explain.examples import Entry
from kernelglass.explain.players import Players
from kernelglass.explain.request import Request
from kernelglass.model import Model
from kernelglass.model.pipeline import OVERFLOW
from kernelglass.numerics.shapley import MOST_ENUMERATED, over_coalitions

_DEFAULT_WORK = 4 * 10**9  # a costly model gets fewer baseline rows by default


def _work_for_a_row(model: Model) -> int:
    # Redaction joins a text's words into one player, so a model with many may still have few.
    most, fewest = (Players(model, model.members[0], hidden).count for hidden in ((), model.feature_names))
    each = model.members[0].estimator.work(explaining=False)
    return 0 if fewest > MOST_ENUMERATED else 2 ** min(most, MOST_ENUMERATED) * each


def _afforded_rows(model: Model) -> int:
    return _DEFAULT_WORK // max(_work_for_a_row(model), 1)


def work(model: Model, baseline_rows: int | None) -> int:
    return _work_for_a_row(model) * (baseline_rows or default_rows(model, _afforded_rows(model)))


def attributions(request: Request, points: Matrix) -> list[Entry | None]:
    model, member = request.model, request.model.members[0]
    players = Players(model, member, request.hidden)
    if players.count > MOST_ENUMERATED:
        request.unavailable(
            f"attributions: a smoother's Shapley values have no closed form, so they are found for at most "
            f"{MOST_ENUMERATED} features, and the model has {players.count}."
        )
        return [None] * points.shape[0]
    baseline = baseline_of(request, 0, _afforded_rows(model))
    rows = baseline.points
    count, start = rows.shape[0], float(member.estimator.evaluate(rows).answers.mean())
    entries: list[Entry | None] = []
    for point in range(points.shape[0]):
        x, total = dense(points[point : point + 1])[0], np.zeros(players.count)
        for row in checked(range(count)):
            z = dense(rows[row : row + 1])[0]
            found = over_coalitions(lambda mixed: member.estimator.evaluate(mixed).answers, x, z, players.of_column)
            total[found.players] += found.values[0] / count
        if not np.isfinite([start, *total]).all():
            raise InvalidInputError([Fault(None, "attributions", OVERFLOW)])
        values = players.named(np.arange(players.count), total)
        entries.append(
            {
                "method": "shapley",
                "exact": True,
                "space": players.space,
                "baseline": baseline.entry(start),
                "values": values,
            }
        )
    return entries
