"""Replacing each number by its rank among the training values."""

from dataclasses import replace

import numpy as np
from scipy import special

from kernelglass.core.arrays import Dense, Matrix, Vector, all_finite, dense, is_sparse
from kernelglass.core.parts import part, require
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.steps.curves import undo_curve
from kernelglass.inputs.steps.step import Recovered, Step

_MARGIN = 1e-7  # with normal output, what comes this close to an end counts as the end
_LOWEST, _HIGHEST = special.ndtri([_MARGIN - np.spacing(1), 1 - (_MARGIN - np.spacing(1))])


@part("quantiles")
class Quantiles(Step):
    """Maps each column's `quantiles` onto `ranks`, with straight lines between them."""

    quantiles: Dense  # a row for each column; NaN for one that was empty in training
    ranks: Vector  # from 0 to 1
    normal: bool  # the ranks then go through the normal distribution's quantile function
    exact_ends: bool  # a training value that got the lowest or the highest rank was that quantile itself

    def check(self) -> None:
        shaped = self.quantiles.ndim == 2 and self.quantiles.shape[1:] == self.ranks.shape and self.ranks.size
        require(shaped, "the quantiles do not fit their ranks")
        require(self.ranks[0] == 0 and self.ranks[-1] <= 1 and (np.diff(self.ranks) > 0).all(), "a rank is wrong")
        known = self.quantiles[~np.isnan(self.quantiles).all(axis=1)]
        require(all_finite(known), "a quantile is not finite")
        # Rounding can leave a quantile just below the one before it.
        require((np.diff(known) >= -1e-6 * np.abs(known[:, 1:])).all(), "the quantiles do not rise")

    @property
    def moves_zero(self) -> bool:
        return self.normal or bool((self.quantiles[:, 0] < 0).any())

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        if not is_sparse(values) or self.moves_zero:
            pairs = zip(dense(values).T, self.quantiles, strict=True)
            return np.stack([self._ranked(column, quantiles) for column, quantiles in pairs], axis=1)
        by_column = values.tocsc(copy=True)
        for j in np.flatnonzero(np.diff(by_column.indptr)).tolist():
            own = slice(by_column.indptr[j], by_column.indptr[j + 1])
            by_column.data[own] = self._ranked(by_column.data[own], self.quantiles[j])
        return by_column.tocsr()

    def _ranked(self, column: Vector, quantiles: Vector) -> Vector:
        # Going up and going down meet opposite ends of a run of equal quantiles. Its middle is the rank.
        up, down = np.interp(column, quantiles, self.ranks), np.interp(-column, -quantiles[::-1], -self.ranks[::-1])
        ranks = np.where(np.isnan(column), np.nan, 0.5 * (up - down))
        lowest, highest = self._at_ends(column, quantiles[0], quantiles[-1])
        ranks[highest], ranks[lowest] = 1, 0
        return np.clip(special.ndtri(ranks), _LOWEST, _HIGHEST) if self.normal else ranks

    def _at_ends(self, values: np.ndarray, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
        return (values - _MARGIN < low, values + _MARGIN > high) if self.normal else (values == low, values == high)

    def _as_ranks(self, outputs: Dense) -> Dense:
        if not self.normal:
            return outputs
        ranks = special.ndtr(outputs)
        lowest, highest = self._at_ends(ranks, 0, 1)
        return np.where(lowest, 0, np.where(highest, 1, ranks))

    def _at_ranks(self, ranks: Dense) -> Dense:
        pairs = zip(ranks.T, self.quantiles, strict=True)
        values = np.stack([np.interp(column, self.ranks, quantiles) for column, quantiles in pairs], axis=1)
        return np.where(np.isnan(ranks), np.nan, values)

    def inverse(self, outputs: Dense) -> Dense:
        """Defined for any output, such as a predicted target: beyond the ends it gives the outermost quantile."""
        return self._at_ranks(self._as_ranks(outputs))

    @property
    def inverse_row_size(self) -> int:
        return len(self.quantiles)

    def invert(self, outputs: Recovered) -> Recovered:
        # A rank's rounding error is relative to 1, however small the rank.
        ranked = replace(outputs, values=self._as_ranks(dense(outputs.values)), offsets=outputs.added + 1)
        inputs = undo_curve(ranked, self._at_ranks)
        if not self.exact_ends:
            slack = ranked.tolerance() + (2 * _MARGIN if self.normal else 0)
            at_end = (ranked.values <= slack) | (ranked.values >= 1 - slack)
            inputs.doubtful = at_end if inputs.doubtful is None else at_end | inputs.doubtful
        return inputs


def ends_stand_apart(quantiles: Dense) -> bool:
    """Whether no quantile is so near an end, without being equal to it, that normal output takes it for the end."""
    gaps = np.minimum(np.abs(quantiles - quantiles[:, :1]), np.abs(quantiles - quantiles[:, -1:]))
    spans = quantiles[:, -1] - quantiles[:, 0]
    return not (((gaps > 0) & (gaps <= _MARGIN)).any() or ((spans > 0) & (spans <= _MARGIN)).any())
