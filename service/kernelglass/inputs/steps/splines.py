"""Steps for additive models: a number as the values of B-splines, and the limits of what a model takes."""

from functools import cached_property

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector, all_finite, dense
from kernelglass.core.parts import part, require
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.steps.curves import Sources
from kernelglass.inputs.steps.step import Recovered, Step

EXTRAPOLATIONS = ("constant", "linear", "continue", "periodic")
HIGHEST_DEGREE = 20


@part("within")
class Within(Step):
    """Refuses a number outside its column's limits."""

    low: Vector
    high: Vector
    sources: Sources

    def check(self) -> None:
        require(self.low.shape == self.high.shape == self.sources.owners.shape, "the limits do not fit the columns")

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        values = dense(values)
        message = "the model takes no value outside the range that it was fitted on."
        self.sources.refuse_any(values, (values < self.low) | (values > self.high), batch, message)
        return values

    def invert(self, outputs: Recovered) -> Recovered:
        return outputs


@part("splines")
class Splines(Step):
    """Each number becomes the values of its column's B-splines. A missing one becomes zeros."""

    knots: Dense  # a row for each column, with `degree` more beyond each end of its range
    degree: int
    extrapolation: str
    drops_last: bool  # the splines add up to 1, so one of them tells nothing new

    def check(self) -> None:
        require(self.extrapolation in EXTRAPOLATIONS and 0 <= self.degree <= HIGHEST_DEGREE, "unknown splines")
        require(self.knots.ndim == 2 and self.knots.shape[1] > 2 * self.degree + 1, "the splines have too few knots")
        require(all_finite(self.knots) and (np.diff(self.knots) >= 0).all(), "the knots of the splines do not rise")
        require(self.count > self.drops_last, "a column has no spline")

    @property
    def count(self) -> int:
        """The splines of one column."""
        return self.knots.shape[1] - 1 - self.degree * (2 if self.extrapolation == "periodic" else 1)

    @cached_property
    def ends(self) -> tuple[Vector, Vector]:
        return self.knots[:, self.degree], self.knots[:, -self.degree - 1]

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        values = dense(values)
        places = self._places(values)
        inner = self.knots[:, self.degree + 1 : -self.degree - 1]
        first = np.empty(values.shape, dtype=np.intp)
        for column, knots in enumerate(inner):
            first[:, column] = knots.searchsorted(places[:, column], side="right")
        starts = first + np.arange(len(self.knots)) * self.knots.shape[1]
        windows = self.knots.take(starts + np.arange(1, 2 * self.degree + 1)[:, None, None])
        weights, which = _local_basis(windows, places), first + np.arange(self.degree + 1)[:, None, None]
        if self.extrapolation in ("constant", "linear") and (places != values).any():
            weights = self._beyond_the_ends(weights, which, windows, places, values)
        weights[:, np.isnan(values)] = 0
        result = np.zeros((*values.shape, self.knots.shape[1] - 1 - self.degree))
        result.put(which + np.arange(values.size).reshape(values.shape) * result.shape[2], weights)
        result[:, :, : result.shape[2] - self.count] += result[:, :, self.count :]  # periodic ones wrap round
        return result[:, :, : self.count - self.drops_last].reshape(len(values), -1)

    def _places(self, values: Dense) -> Dense:
        low, high = self.ends
        if self.extrapolation == "periodic":
            return low + np.where(high > low, (values - low) % np.where(high > low, high - low, 1), 0)
        return values if self.extrapolation == "continue" else np.minimum(np.maximum(values, low), high)

    def _beyond_the_ends(self, weights: Dense, which: Dense, windows: Dense, places: Dense, values: Dense) -> Dense:
        """scikit-learn carries on only the outermost splines, which are not all that count where knots coincide."""
        below, above = self.degree, max(self.degree, 1)
        if self.extrapolation == "linear":
            weights = weights + _local_basis(windows, places, slopes=True) * (values - places)
            below = above = self.degree + (self.degree < 2)
        return weights * ~(((values < places) & (which >= below)) | ((values > places) & (which < self.count - above)))


def _local_basis(windows: Dense, places: Dense, slopes: bool = False) -> Dense:
    """The values or slopes of the degree + 1 splines that are not 0 at a place, by de Boor's recurrence.

    The first axis of `windows` has the knots around each place: `degree` of them on each side.
    """
    degree = len(windows) // 2
    values = np.ones((1, *places.shape)) if degree or not slopes else np.zeros((1, *places.shape))
    for level in range(1, degree + 1):
        low, high = windows[degree - level : degree], windows[degree : degree + level]
        shares = values / np.where(high > low, high - low, np.inf)  # knots may coincide
        falling, rising = (-level, level) if slopes and level == degree else (high - places, places - low)
        values = np.zeros((level + 1, *places.shape))
        values[:-1] = shares * falling
        values[1:] += shares * rising
    return values
