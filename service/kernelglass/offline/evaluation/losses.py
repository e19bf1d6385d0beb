"""What each row's answer loses, how sure the mean loss is, and whether one model loses less than another."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import stats

from kernelglass.core.arrays import Vector
from kernelglass.core.quoting import quoted
from kernelglass.model import Model
from kernelglass.offline.evaluation import Report
from kernelglass.offline.evaluation.costs import Costs
from kernelglass.tables.labels import classes_of

_CONFIDENCE = 0.95
_ROUNDING = 1e-9  # of an answer


class _Mean:
    """Of a stream of numbers."""

    def __init__(self) -> None:
        self.count, self.total, self.largest = 0, 0.0, 0.0
        self._squares = 0.0

    def add(self, values: Vector) -> None:
        self.count += len(values)
        self.total += float(values.sum())
        self.largest = float(np.abs(values).max(initial=self.largest))
        self._squares += float(values @ values)

    def interval(self, low: float, high: float) -> list[float]:
        """Student's interval, with one more row at each extreme. Without those, a few rows alike would seem certain."""
        count = self.count + 2
        mean = (self.total + low + high) / count
        variance = (self._squares + low * low + high * high - count * mean * mean) / (count - 1)
        reach = float(stats.t.ppf((1 + _CONFIDENCE) / 2, count - 1)) * math.sqrt(variance / count)
        return [mean - reach, mean + reach]


class Losses:
    """A wrong class loses its row's stake, which is 1 without costs. An amount loses its absolute error.

    `models` are the one evaluated and perhaps another, and every sequence has an entry for each.
    """

    def __init__(self, models: Sequence[Model], costs: Costs | None) -> None:
        self._models, self._costs = models, costs
        self._has_classes = models[0].task_type.has_boundary
        self._measure = "cost_per_row" if costs else "accuracy" if self._has_classes else "mae"
        self._ours, self._excess = _Mean(), _Mean()  # our loss, and how far it exceeds the other's
        # A costly class counts even if no row has it, since the next one may.
        self._stakes = costs.levels() if costs else set()
        self._sums = defaultdict[str, Counter[int]](Counter)  # by group
        self._at_stake = np.zeros(len(classes_of(models[0])) + 1)  # in the rows of each class, and then of none

    @property
    def rows(self) -> int:
        return self._ours.count

    def add(self, groups: Vector, labels: Sequence[Vector], answers: Sequence[Sequence[Any]]) -> None:
        known = ~np.isnan(labels[0])
        groups = groups[known]
        if self._has_classes:
            stakes = (self._costs.stakes(labels) if self._costs else np.ones(len(known)))[known]
            losses = [stakes * _wrong(*each)[known] for each in zip(self._models, labels, answers, strict=True)]
            self._stakes.update(np.unique(stakes).tolist())
            np.add.at(self._at_stake, np.minimum(labels[0][known], len(self._at_stake) - 1).astype(int), stakes)
        else:
            losses = [np.abs(np.subtract(given, labels[0]))[known] for given in answers]
        self._ours.add(losses[0])
        self._count("rows", groups, np.ones(len(groups)))
        self._count("ours", groups, losses[0])
        if len(losses) == 2:
            excess = losses[0] - losses[1]
            if not self._has_classes:
                excess[np.isclose(answers[0], answers[1], rtol=_ROUNDING, atol=0)[known]] = 0
            self._excess.add(excess)
            self._count("theirs", groups, losses[1])
            self._count("fixed", groups, excess < 0)
            self._count("broken", groups, excess > 0)
            self._count("fixed_cost", groups, np.maximum(-excess, 0))
            self._count("broken_cost", groups, np.maximum(excess, 0))

    def _count(self, name: str, groups: Vector, values: Vector) -> None:
        self._sums[name].update(dict(enumerate(np.bincount(groups, values).tolist())))

    def _sum(self, name: str, group: int | None) -> float:
        return self._sums[name].total() if group is None else self._sums[name][group]

    def _cost(self, whose: str, group: int | None) -> Report:
        if self._costs is None or not (rows := self._sum("rows", group)):
            return {}
        return {"cost": self._sum(whose, group), "cost_per_row": self._sum(whose, group) / rows}

    def ours(self, group: int | None = None) -> Report:
        """Of one group, or of all rows."""
        return self._cost("ours", group)

    def theirs(self, group: int | None = None) -> Report:
        labelled = self._sum("rows", group) > 0
        counts = {name: int(self._sum(name, group)) if labelled else None for name in ("fixed", "broken")}
        if cost := self._cost("theirs", group):
            cost |= {name: self._sum(name, group) for name in ("fixed_cost", "broken_cost")}
        return cost | counts

    def baseline(self) -> Report:
        """The cheapest way to give every row the same answer."""
        best = int(self._at_stake[:-1].argmax())
        cost = float(np.delete(self._at_stake, best).sum())
        return {"always": classes_of(self._models[0])[best], "cost": cost, "cost_per_row": cost / self.rows}

    def result(self) -> Report:
        """The one measure that the evaluated model is judged by, with its interval."""
        if self._measure == "accuracy":
            right = stats.binomtest(self.rows - int(self._ours.total), self.rows)
            value, (low, high) = right.statistic, right.proportion_ci(_CONFIDENCE)
        else:
            value = self._ours.total / self.rows
            low, high = self._ours.interval(0, max(self._stakes, default=self._ours.largest))
            low, high = max(low, 0), min(high, max(self._stakes, default=math.inf))
        return {"measure": self._measure, "value": float(value), "interval": [float(low), float(high)]}

    def verdict(self) -> Report:
        """`difference` is our result less the other's. The verdict is unclear exactly when its interval holds 0."""
        if not self.rows:
            return {"verdict": "unclear"}
        extreme = max(self._stakes, default=self._excess.largest)
        low, high = (min(max(end, -extreme), extreme) for end in self._excess.interval(-extreme, extreme))
        value, p_value = self._excess.total / self.rows, None
        # Where all mistakes weigh alike there is an exact test, McNemar's, and it is the stricter.
        if len(self._stakes) == 1:
            fixed, broken = int(self._sum("fixed", None)), int(self._sum("broken", None))
            p_value = float(stats.binomtest(fixed, fixed + broken).pvalue) if fixed + broken else 1.0
            if p_value > 1 - _CONFIDENCE:
                low, high = min(low, 0.0), max(high, 0.0)
        verdict = "better" if high < 0 else "worse" if low > 0 else "unclear"
        if self._measure == "accuracy":
            value, low, high = 0 - value, 0 - high, 0 - low  # unlike a negation, it gives no -0.0
        return {"verdict": verdict, "difference": {"value": value, "interval": [low, high], "p_value": p_value}}


def cost_warnings(report: Report) -> Iterator[str]:
    baseline = report["costs"]["baseline"]
    if report["cost"] >= baseline["cost"] > 0:
        yield (
            f"Warning: the mistakes cost {report['cost']:,.10g}, no better than the {baseline['cost']:,.10g} of "
            f"always answering {quoted(baseline['always'])}."
        )


def _wrong(model: Model, labels: Vector, answers: Sequence[Any]) -> Vector:
    positions = {label: position for position, label in enumerate(classes_of(model))}
    return labels != [positions.get(answer, len(positions)) for answer in answers]
