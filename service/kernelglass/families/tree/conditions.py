"""A tree's splits in the user's own units, and the attached rows in its leaves. Each is worked out when needed."""

from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from kernelglass.core.arrays import BLOCK_VALUES, Dense, Vector, blocks, dense
from kernelglass.families.tree.model import Tree
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.refusals import without_refused
from kernelglass.inputs.schema import UNSEEN
from kernelglass.inputs.steps.compose import Chain
from kernelglass.inputs.steps.monotone import Slope, slope_of
from kernelglass.inputs.training import Training
from kernelglass.model import MIXED, Model

_SINGLE = 2.0**-23  # a threshold is the middle of two float32 values, so it is blurred by about this share


class Crossings(NamedTuple):
    """Where the splits on one column lie, in some units."""

    nodes: Vector
    exact: Vector  # values up to this go one way, and larger ones the other
    low: Vector  # the ends of the blur around it
    high: Vector
    rises: bool  # the smaller values go left

    def of(self, node: int) -> tuple[float, float]:
        """The exact threshold, and the shortest number that only rounding tells from it."""
        at = self.nodes.searchsorted(node)
        exact, (low, high) = float(self.exact[at]), sorted((float(self.low[at]), float(self.high[at])))
        if not np.isfinite(high - low):
            return exact, exact
        slack = 1e-14 * abs(exact)
        shortened = (float(f"{exact:.{digits}e}") for digits in range(17))
        short = next((each for each in (0.0, *shortened) if low - slack <= each <= high + slack), exact)
        # Real values often sit on a whole number or on the edge of a bin, so those must be on their true side.
        return exact, exact if short > exact and (short.is_integer() or low == high) else short


class Reading:
    """For one member of a model. It holds no model, so that it goes when the model does."""

    def __init__(self, model: Model, number: int) -> None:
        self.member, self.tree = model.members[number], model.estimators(Tree)[number]
        self._number, self._pipeline = number, model.pipeline
        self.tested: Vector = np.unique(self.tree.columns[self.tree.splits])
        self._crossings: dict[tuple[int, bool], Crossings | None] = {}
        self._encodings: dict[int, tuple[Vector, Dense]] = {}
        self._leaves: tuple[Vector, Vector] | None = None

    def columns_of(self, features: Vector | int) -> Vector:
        """Those that the tree tests."""
        return self.tested[np.isin(self.member.owners[self.tested], features)]

    def crossings(self, column: int, in_model_space: bool = False) -> Crossings | None:
        """None where the column is no monotone function of one number."""
        if (key := (column, in_model_space)) not in self._crossings:
            steps = Chain((self._pipeline.shared, self.member.preprocessing))
            slope = Slope(None) if in_model_space else slope_of(steps, column, self._pipeline.features)
            usable = in_model_space or self.member.owners[column] != MIXED
            self._crossings[key] = self._crossings_along(slope, column) if slope and usable else None
        return self._crossings[key]

    def _crossings_along(self, slope: Slope, column: int) -> Crossings:
        nodes = self.tree.splits[self.tree.columns[self.tree.splits] == column]
        cuts = self.tree.cuts[nodes]
        blur = np.where(np.isfinite(cuts), _SINGLE * np.maximum(2 * np.abs(cuts), 1), 0)
        values, rises = slope.crossings(np.concatenate([cuts, cuts - blur, cuts + blur]))
        exact, low, high = np.split(values, 3)
        return Crossings(nodes, exact, low, high, rises)

    def encoding(self, feature: int, column: int, row: Batch) -> tuple[Vector, Vector] | None:
        """The codes of the categories that the model takes, and the column's value for each. None if too many."""
        columns, count = self.columns_of(feature), len(self._pipeline.features[feature].categories)
        if count * len(columns) > 4 * BLOCK_VALUES:
            return None
        if feature not in self._encodings:
            codes = np.append(np.arange(count), [UNSEEN] * self._pipeline.features[feature].takes_unseen)
            taken, values = self.probe(row, np.array([feature]), codes[:, None])
            self._encodings[feature] = codes[taken], values
        codes, values = self._encodings[feature]
        return codes, values[:, columns.searchsorted(column)]

    def probe(self, row: Batch, features: Vector, cells: Dense) -> tuple[Vector, Dense]:
        """Puts each row of `cells` into the instance. Gives those that the steps take, and their tested columns."""
        columns = self.columns_of(features)

        def ask(start: int, which: list[int]) -> Dense:
            rows = np.repeat(row.values, len(which), axis=0)
            rows[:, features] = cells[start:][which]
            return dense(self._pipeline.points(Batch(rows, row.texts))[self._number][:, columns])

        taken, pieces = list[int](), [np.zeros((0, len(columns)))]
        for block in blocks(len(cells), self._pipeline.values_each):
            values, which, _ = without_refused(partial(ask, block.start), block.stop - block.start)
            taken += [block.start + at for at in which]
            pieces += [] if values is None else [values]
        return np.array(taken, dtype=np.intp), np.concatenate(pieces)

    def rows_in(self, leaf: int, training: Training) -> Vector:
        if self._leaves is None:
            rows, pipeline = training.fitted_rows, self._pipeline
            batches = (training.batch(rows[at], pipeline.features) for at in blocks(len(rows), pipeline.values_each))
            leaves = np.concatenate([self.tree.trace(pipeline.points(b)[self._number], False).working for b in batches])
            order = np.argsort(leaves, kind="stable")
            self._leaves = leaves[order], rows[order]
        leaves, rows = self._leaves
        return rows[leaves.searchsorted(leaf) : leaves.searchsorted(leaf, side="right")]


_READINGS = WeakKeyDictionary[Model, list[Reading]]()


def readings_of(model: Model) -> list[Reading]:
    if model not in _READINGS:
        _READINGS[model] = [Reading(model, number) for number in range(len(model.members))]
    return _READINGS[model]
