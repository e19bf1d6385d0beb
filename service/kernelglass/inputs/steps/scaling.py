"""Steps that rescale numbers. They keep scikit-learn's order of operations, so a training row lands on itself."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from kernelglass.core.arrays import (
    Matrix,
    Vector,
    all_finite,
    dense,
    divide_rows,
    entries,
    is_sparse,
    largest_magnitudes,
    squared_norms,
    with_entries,
)
from kernelglass.core.parts import later, part, require
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.steps.step import Recovered, Step

_SINGLE = 4 * float(np.finfo(np.float32).eps)


def _by_column(values: Matrix, operation: np.ufunc, operands: Vector) -> Matrix:
    if is_sparse(values):
        return with_entries(values, operation(values.data, operands[values.indices]))
    return operation(values, operands[None])  # as a row, so that one instance needs no broadcasting


def _check_line(scale: Vector, shift: Vector | None) -> None:
    # NaN is what scikit-learn stores for a column that was empty in training. A later imputer drops it.
    require(scale.ndim == 1 and not np.isinf(scale).any(), "a scale is not finite")
    require(shift is None or (shift.shape == scale.shape and not np.isinf(shift).any()), "a scaler's shift is wrong")


@part("standardize")
class Standardize(Step):
    """(x - center) / scale"""

    scale: Vector
    center: Vector | None = None

    def check(self) -> None:
        _check_line(self.scale, self.center)
        require((self.scale != 0).all(), "a scale is 0")

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        if self.center is None:
            return _by_column(values, np.divide, self.scale)
        center, scale = self._as_rows
        return (dense(values) - center) / scale

    @cached_property
    def _as_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """So that one instance needs no broadcasting."""
        assert self.center is not None
        return self.center[None], self.scale[None]

    def invert(self, outputs: Recovered) -> Recovered:
        values, offsets = _by_column(outputs.values, np.multiply, self.scale), outputs.added * np.abs(self.scale)
        if self.center is not None:
            values, offsets = dense(values) + self.center, offsets + np.abs(self.center)
        return Recovered(values, offsets, outputs.precision, outputs.doubtful)


@part("stretch")
class Stretch(Step):
    """x * scale + shift"""

    scale: Vector
    shift: Vector | None = None

    def check(self) -> None:
        _check_line(self.scale, self.shift)

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        stretched = _by_column(values, np.multiply, self.scale)
        return stretched if self.shift is None else dense(stretched) + self.shift[None]

    def invert(self, outputs: Recovered) -> Recovered:
        values, offsets = outputs.values, outputs.added
        if self.shift is not None:
            values, offsets = dense(values) - self.shift, offsets + np.abs(self.shift)
        scale = np.where(self.scale == 0, np.nan, self.scale)
        values = _by_column(values if all_finite(scale) else dense(values), np.divide, scale)
        return Recovered(values, np.nan_to_num(offsets / np.abs(scale)), outputs.precision, outputs.doubtful)


@part("clip")
class Clip(Step):
    """Ends a scaler that maps the rows that it was fitted on onto [low, high]."""

    low: float
    high: float
    frozen: bool = False  # the scaler was fitted on other rows, so a value at a bound may have been beyond it
    doubts: bool = later(False)  # it may have been fitted on other rows, as in a pipeline put together by hand

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        values = values if self.low <= 0 <= self.high else dense(values)
        return with_entries(values, np.clip(entries(values), self.low, self.high))

    def invert(self, outputs: Recovered) -> Recovered:
        if not (self.frozen or self.doubts):
            return outputs
        if is_sparse(outputs.values) and self.low < 0 < self.high:
            values, slack = outputs.values, 4 * outputs.precision * (self.high - self.low + outputs.added.max())
            stored = entries(values)
            inside = (stored > self.low + slack) & (stored < self.high - slack)
        else:
            values = stored = dense(outputs.values)
            # Its own columns may have been float32, whatever the others were.
            margin = outputs.tolerance() + self.doubts * _SINGLE * (np.abs(stored) + outputs.added)
            inside = (stored > self.low + margin) & (stored < self.high - margin)
        if not self.frozen and not is_sparse(values):
            return replace(outputs, doubtful=~inside if outputs.doubtful is None else ~inside | outputs.doubtful)
        return replace(outputs, values=with_entries(values, np.where(inside, stored, np.nan)))


@part("normalize")
class Normalize(Step):
    """Divides each row by its norm."""

    norm: str

    def check(self) -> None:
        require(self.norm in ("l1", "l2", "max"), f"unknown norm {self.norm!r}")

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        if self.norm == "l2":
            norms = np.sqrt(squared_norms(values))
        else:
            norms = abs(values).sum(axis=1) if self.norm == "l1" else largest_magnitudes(values)
        # scikit-learn takes a norm below ten epsilons for 0. An overflowed one must not turn the row into zeros.
        return divide_rows(
            values, np.where(norms < 10 * np.finfo(float).eps, 0, np.where(norms < np.inf, norms, np.nan))
        )
