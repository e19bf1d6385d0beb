"""What a step is, and what comes out of undoing one."""

from dataclasses import dataclass

import numpy as np

from kernelglass.arrays import Dense, Matrix, Vector, dense
from kernelglass.features.batch import Batch

UNTOUCHED = -1.0  # the offset of a column that no arithmetic has rounded


@dataclass(slots=True)
class Recovered:
    """Training rows, traced back through some steps."""

    values: Matrix  # NaN where not known, or known to have been missing
    # For each column, the size of what was added to it. Rounding errors are relative to |value| + offset.
    offsets: Vector
    precision: float  # of the floats that the model was fitted in
    doubtful: Dense | None = None  # equal to an imputer's fill value: either real or missing

    @property
    def added(self) -> Vector:
        return np.maximum(self.offsets, 0)

    def tolerance(self) -> Dense:
        return 4 * self.precision * (np.abs(dense(self.values)) + self.added)

    def columns(self, which: slice | Vector) -> "Recovered":
        doubtful = None if self.doubtful is None else self.doubtful[:, which]
        return Recovered(self.values[:, which], self.offsets[which], self.precision, doubtful)

    def blank(self, width: int) -> "Recovered":
        """As many rows, with nothing known."""
        shape = self.values.shape[0], width
        return Recovered(np.full(shape, np.nan), np.full(width, UNTOUCHED), self.precision, np.zeros(shape, dtype=bool))

    def absorb(self, columns: Vector, other: "Recovered") -> None:
        """Take what `other` knows of these columns, unless it is known already and no less surely."""
        assert self.doubtful is not None
        values = dense(other.values)
        doubtful = np.zeros(values.shape, dtype=bool) if other.doubtful is None else other.doubtful
        better = ~np.isnan(values) & (np.isnan(self.values[:, columns]) | (self.doubtful[:, columns] & ~doubtful))
        self.values[:, columns] = np.where(better, values, self.values[:, columns])
        self.doubtful[:, columns] = np.where(better, doubtful, self.doubtful[:, columns])
        self.offsets[columns] = np.maximum(self.offsets[columns], other.offsets)

    def tidied(self) -> Dense:
        """The values without the rounding noise of the round trip: 39.1, not 39.099999999999994."""
        values, tolerance = dense(self.values), self.tolerance()
        with np.errstate(all="ignore"):
            scale = 10.0 ** np.clip(np.floor(-np.log10(2 * tolerance)), 0, 22)
            short = np.round(values * scale) / scale + 0.0
            return np.where((np.abs(short - values) <= tolerance) & (self.offsets >= 0), short, values)


class Step:
    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        """Never changes `values` in place. `batch` takes warnings and refusals, and holds the texts."""
        raise NotImplementedError

    def invert(self, outputs: Recovered) -> Recovered | None:
        """None where the step has no exact inverse."""
        return None
