"""What a step is, and what comes out of undoing one."""

from dataclasses import dataclass

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector, dense
from kernelglass.inputs.batch import Batch

UNTOUCHED = -1.0  # the offset of a column that no arithmetic has rounded


@dataclass(slots=True)
class Recovered:
    """Training rows, traced back through some steps."""

    values: Matrix  # NaN where not known, or known to have been missing
    # For each column, the size of what was added to it. Rounding errors are relative to |value| + offset.
    # After a curve has been undone, there is one for each cell.
    offsets: Vector
    precision: float  # of the floats that the model was fitted in
    doubtful: Dense | None = None  # equal to an imputer's fill value or to a bound of clipping: real, or put there

    @property
    def added(self) -> Vector:
        return np.maximum(self.offsets, 0)

    def tolerance(self) -> Dense:
        return 4 * self.precision * (np.abs(dense(self.values)) + self.added)

    def sure_values(self) -> Matrix:
        """For a step that mixes columns, and so cannot hand a doubt on."""
        return self.values if self.doubtful is None else np.where(self.doubtful, np.nan, dense(self.values))

    def columns(self, which: slice | Vector) -> "Recovered":
        doubtful = None if self.doubtful is None else self.doubtful[:, which]
        return Recovered(self.values[:, which], self.offsets[..., which], self.precision, doubtful)

    def rows(self, block: slice) -> "Recovered":
        offsets = self.offsets if self.offsets.ndim == 1 else self.offsets[block]
        doubtful = None if self.doubtful is None else self.doubtful[block]
        return Recovered(self.values[block], offsets, self.precision, doubtful)

    @classmethod
    def stacked(cls, pieces: list["Recovered"]) -> "Recovered":
        values = np.concatenate([dense(piece.values) for piece in pieces])
        offsets = np.concatenate([np.broadcast_to(piece.offsets, piece.values.shape) for piece in pieces])
        doubts = [piece.doubtful for piece in pieces if piece.doubtful is not None]
        return cls(values, offsets, pieces[0].precision, np.concatenate(doubts) if doubts else None)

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
        if other.offsets.ndim > self.offsets.ndim:
            self.offsets = np.tile(self.offsets, (len(values), 1))
        self.offsets[..., columns] = np.maximum(self.offsets[..., columns], other.offsets)

    def tidied(self) -> Dense:
        """The values without the rounding noise of the round trip: 39.1, not 39.099999999999994."""
        if (self.offsets < 0).all():
            return np.array(dense(self.values), dtype=np.float64)
        values, tolerance = dense(self.values), self.tolerance()
        with np.errstate(all="ignore"):
            scale = 10.0 ** np.clip(np.floor(-np.log10(2 * tolerance)), 0, 22)
            short = np.round(values * scale) / scale + 0.0
            return np.where((np.abs(short - values) <= tolerance) & (self.offsets >= 0), short, values)


class Step:
    cross_fitted = False  # it gave the training rows other values than `apply` gives them

    @property
    def work(self) -> int:
        """The multiply-adds for one row, where they grow with the training data. Inner steps count their own."""
        return 0

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        """Never changes `values` in place. `batch` takes warnings and refusals, and holds the texts."""
        raise NotImplementedError

    def invert(self, outputs: Recovered) -> Recovered | None:
        """None where the step has no exact inverse."""
        return None

    @property
    def invertible(self) -> bool:
        """False if `invert` is sure to tell nothing, which saves undoing the steps after it."""
        return type(self).invert is not Step.invert

    @property
    def inverse_row_size(self) -> int:
        """How many values `invert` adds to each row."""
        return 0
