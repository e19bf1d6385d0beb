"""The nearest counterfactual of a tree, found by visiting its leaves in the order of what it costs to reach them."""

from collections.abc import Iterator
from functools import partial
from heapq import heappop, heappush
from itertools import islice
from typing import NamedTuple

import numpy as np

from kernelglass.core.arrays import BLOCK_VALUES, Dense, Vector, blocks, dense
from kernelglass.core.checkpoints import checked, checkpoint
from kernelglass.core.parts import walk
from kernelglass.explain.counterfactual import ExactSearch
from kernelglass.explain.counterfactual.judge import Judge
from kernelglass.explain.counterfactual.rules import Rules
from kernelglass.families.tree.attributions import WORK_FOR_A_NODE
from kernelglass.families.tree.conditions import Reading, readings_of
from kernelglass.families.tree.model import Tree
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.steps.donors import ImputeFromDonors
from kernelglass.model import MIXED, Model

_LEAVES_AT_A_TIME = 32


def work(model: Model) -> int:
    return 10 * WORK_FOR_A_NODE * len(model.estimators(Tree)[0].rows)


def exact_search(model: Model, rules: Rules) -> ExactSearch | None:
    """None unless there is one tree, whose every test is on one feature alone, in an order that is known."""
    reading, *others = readings_of(model)
    steps = walk((model.preprocessing, reading.member.preprocessing))
    if others or any(isinstance(step, ImputeFromDonors) for step in steps):
        return None
    for column in checked(reading.tested.tolist()):
        if (owner := reading.member.owners[column]) == MIXED:
            return None
        if rules.mutable[owner] and rules.numeric[owner] and reading.crossings(column) is None:
            return None
    return partial(_nearest, model, reading)


def _nearest(model: Model, reading: Reading, rules: Rules, judge: Judge, row: Batch) -> Vector | None:
    rows = _Leaves(model, reading, rules, row).cheapest_first()
    while some := list(islice(rows, min(_LEAVES_AT_A_TIME, BLOCK_VALUES // len(model.features) + 1))):
        if (succeeds := judge(np.array(some))[0]).any():
            return some[succeeds.argmax()]
    return None


class _Choices(NamedTuple):
    """What one feature, or one group of dummies, may become, cheapest first."""

    features: Vector
    cells: Dense
    costs: list[float]
    columns: dict[int, Vector]  # each tested column's value for each choice


class _Leaves:
    def __init__(self, model: Model, reading: Reading, rules: Rules, row: Batch) -> None:
        self._model, self._reading, self._rules, self._row = model, reading, rules, row
        self._original = row.values[0]
        self._start = rules.allowed(self._original, self._original)  # the bounds may force some changes
        self._choices: dict[int, _Choices] = {}

    def cheapest_first(self) -> Iterator[Vector]:
        """For each leaf that the rules let the instance reach, the nearest row in it."""
        tree, rules, owners = self._reading.tree, self._rules, self._reading.member.owners
        point = dense(self._model.pipeline.points(self._row)[0])[0]
        forced = np.unique(rules.units[rules.costs(self._start, self._original) > 0]).tolist()
        # With each node go the choices that are still open there, for the features that have been narrowed.
        open_ = {unit: np.arange(len(self._of(unit).costs)) for unit in forced}
        waiting = [(self._size(open_), 0, open_)] if all(map(len, open_.values())) else []
        while waiting:
            checkpoint()
            _, node, open_ = heappop(waiting)
            if (split := tree.split_at(node)) is None:
                yield self._row_of(open_)
                continue
            column, *children = split
            unit = int(rules.units[owners[column]])
            if not rules.mutable[owners[column]] and unit not in self._choices:
                heappush(waiting, (self._size(open_), children[not tree.goes_left(node, point[column])], open_))
                continue
            choices = self._of(unit)
            own = open_[unit] if unit in open_ else np.arange(len(choices.costs))
            left = tree.goes_left(node, choices.columns[column][own])
            for child, kept in zip(children, (own[left], own[~left]), strict=True):
                if kept.size:
                    narrowed = open_ | {unit: kept}
                    heappush(waiting, (self._size(narrowed), child, narrowed))

    def _size(self, open_: dict[int, Vector]) -> tuple[int, float]:
        """As in the shared search: the fewest changes, then the smallest."""
        costs = [cost for unit, kept in open_.items() if (cost := self._choices[unit].costs[kept[0]])]
        return len(costs), sum(costs)

    def _row_of(self, open_: dict[int, Vector]) -> Vector:
        row = self._original.copy()
        for unit, kept in open_.items():
            row[self._choices[unit].features] = self._choices[unit].cells[kept[0]]
        return row

    def _of(self, unit: int) -> _Choices:
        if unit not in self._choices:
            features = np.flatnonzero(self._rules.units == unit)
            offered = self._offered(features)
            pieces = [self._permitted(features, offered[at]) for at in blocks(len(offered), len(self._original))]
            cells, costs = (np.concatenate(each) for each in zip(*pieces, strict=True))
            order = np.argsort(costs, kind="stable")
            taken, values = self._reading.probe(self._row, features, cells[order])
            columns = dict(zip(self._reading.columns_of(features).tolist(), values.T, strict=True))
            self._choices[unit] = _Choices(features, cells[order][taken], costs[order][taken].tolist(), columns)
        return self._choices[unit]

    def _permitted(self, features: Vector, cells: Dense) -> tuple[Dense, Vector]:
        """The choices as the rules leave them, and their costs."""
        rules, original = self._rules, self._original
        rows = np.tile(original, (len(cells), 1))
        rows[:, features] = cells
        rows[:, features] = rules.allowed(rows, original)[:, features]
        rows = rows[rules.possible(rows, original)]
        return rows[:, features], rules.costs(rows, original).sum(axis=1)

    def _offered(self, features: Vector) -> Dense:
        """The present value, and the nearest one in every set of values that the tree treats alike."""
        feature, present = self._model.features[features[0]], self._start[features]
        if len(features) > 1:
            return np.vstack([present, np.eye(len(features)), np.zeros(len(features))])
        if feature.type == "category":
            return np.append(present, np.arange(len(feature.categories)))[:, None]
        numbers = self._beside_thresholds(int(features[0]))
        return np.append(present, numbers[numbers != feature.missing_code])[:, None]

    def _beside_thresholds(self, feature: int) -> Vector:
        found = [self._reading.crossings(column) for column in self._reading.columns_of(feature).tolist()]
        cuts = np.unique(np.concatenate([[], *(each.exact for each in found if each)]))
        cuts, profile = cuts[np.isfinite(cuts)], self._model.profile
        whole = profile.whole[feature]
        if np.isnan(profile.low[feature]) and not self._original[feature] % 1 > 0:
            # No row is known, but the thresholds between whole numbers are halves.
            whole = np.allclose(2 * cuts, np.round(2 * cuts), 3e-7, 1e-5) and (np.round(2 * cuts) % 2).any()
        scale = 1 if whole else self._rules.scales[feature]
        grid = (np.floor(cuts * scale)[:, None] + np.arange(-1, 3)).ravel() / scale + 0.0
        skipped = np.diff(np.floor(cuts * scale)) == 0  # two thresholds with no round number between them
        between = [] if whole else (cuts[:-1] + np.diff(cuts) / 2)[skipped]
        return np.concatenate(
            [self._rules.typical[feature : feature + 1] if not cuts.size else [], np.unique(grid), between]
        )
