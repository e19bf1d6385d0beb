"""Refuses rows that are one place off for a LIBSVM model whose file does not show the first feature's index.

Data that counts from 0 gives the same file as data that counts from 1 if its first column is 0 in every support
vector. Its rows are wider than the model and begin with 0. So do many sound rows of sparse data, so the support
vectors decide.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from kernelglass.core.arrays import Dense, Matrix, Vector, blocks, squared_norms
from kernelglass.core.checkpoints import checked
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.wider import FIRST_INDEX_ADVICE, WideBatch

# The log odds for the other reading at which a row is refused, if it begins with 0 and if it does not.
_ODDS_AFTER_ZERO, _ODDS_OTHERWISE = 6, 20
_DISTANCE_WEIGHT = 20
_MESSAGE = (
    "the row is wider than the model, and fits the support vectors better without its first value. "
    f"If that value is an id or a label, leave it out. {FIRST_INDEX_ADVICE}"
)


@dataclass(frozen=True)
class FirstIndexCheck:
    """The statistics are for each column, with a column of zeros before the first and another after the last."""

    examples: Matrix
    rates: Vector  # how often it is not 0
    centers: Vector  # of the logarithms of its sizes, where it is not 0
    spreads: Vector

    @classmethod
    def of(cls, examples: Matrix, width: int) -> "FirstIndexCheck":
        stored = csr_array(examples)
        filled = stored.data != 0
        columns, sizes = stored.indices[filled] + 1, np.log(np.abs(stored.data[filled]))
        counts = np.bincount(columns, minlength=width + 2)
        # Each column gets one more value, typical of them all, so that a rare one claims nothing for certain.
        center = sizes.sum() / max(len(sizes), 1)
        spread = np.abs(sizes - center).sum() / max(len(sizes), 1)
        centers = (np.bincount(columns, sizes, width + 2) + center) / (counts + 1)
        spreads = (np.bincount(columns, np.abs(sizes - centers[columns]), width + 2) + spread) / (counts + 1)
        return cls(examples, (counts + 0.5) / (stored.shape[0] + 1), centers, np.maximum(spreads, 0.1))

    def refuse_shifted_rows(self, batch: Batch) -> None:
        if not isinstance(batch, WideBatch) or not batch.cut.any():
            return
        wide, shifted = np.flatnonzero(batch.cut), np.zeros(len(batch), dtype=bool)
        for block in checked(blocks(len(wide), max(self.examples.shape))):
            rows = wide[block]
            shifted[rows] = self._are_shifted(np.column_stack([batch.values[rows], batch.surplus[rows]]))
        if shifted.any():
            batch.refuse(None, shifted, _MESSAGE)

    @np.errstate(all="ignore")
    def _are_shifted(self, values: Dense) -> Vector:
        odds = self._log_likelihoods(values, 0) - self._log_likelihoods(values, 1)
        after_zero = values[:, 0] == 0
        # Neighbouring columns may look alike, as pixels do. The nearest whole vector then tells more.
        suspects = values[after_zero]
        odds[after_zero] += _DISTANCE_WEIGHT * np.log(self._nearest(suspects, 1) / self._nearest(suspects, 0))
        return odds > np.where(after_zero, _ODDS_AFTER_ZERO, _ODDS_OTHERWISE)

    def _log_likelihoods(self, values: Dense, first_index: int) -> Vector:
        """Of each row, if its first value has this index. The sizes' logarithms follow a Laplace distribution."""
        own = slice(first_index, first_index + values.shape[1])
        rates, centers, spreads = self.rates[own], self.centers[own], self.spreads[own]
        rows, columns = np.nonzero(values)
        gaps = np.abs(np.log(np.abs(values[rows, columns])) - centers[columns]) / spreads[columns]
        terms = np.log(rates[columns] / (1 - rates[columns]) / spreads[columns]) - gaps
        # A row of zeros is as likely in one reading as in the other, so only the other values count.
        return np.bincount(rows, terms, len(values)).astype(np.float64)

    def _nearest(self, values: Dense, first_index: int) -> Vector:
        """Each row's squared distance from the nearest support vector, if its first value has this index."""
        aligned = np.roll(values, first_index - 1, axis=1)[:, : self.examples.shape[1]]
        lengths = squared_norms(values)
        distances = squared_norms(self.examples)[:, None] - 2 * (self.examples @ aligned.T) + lengths
        return np.maximum(distances.min(axis=0, initial=np.inf), 1e-9 * lengths)
