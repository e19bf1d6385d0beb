"""Steps that turn categories into numbers."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from kernelglass.core.arrays import NARROW, Dense, Matrix, Vector, all_finite, dense, entries, with_entries
from kernelglass.core.masks import all_true
from kernelglass.core.parts import part, require
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.schema import UNSEEN
from kernelglass.inputs.steps.step import UNTOUCHED, Recovered, Step


@part("encoded_column")
class EncodedColumn:
    """One input column of an encoder: `codes[i]` becomes `outputs[i]`, and any other code `other`."""

    codes: Vector  # NaN stands for the category "missing"
    outputs: Vector
    other: float
    takes_other: bool
    # Whether every training value is among `codes`. It may not be where the user listed the categories.
    closed: bool = True
    feature: str | None = None  # to name in messages
    coded: bool = False  # its feature is a category, whose unseen values were reported on the way in

    def check(self) -> None:
        require(self.codes.ndim == 1 and self.codes.shape == self.outputs.shape, "an encoder's arrays differ in size")
        require(self.codes.size and not np.isinf(self.codes).any(), "an encoder has no usable categories")

    @cached_property
    def _inverse(self) -> tuple[Vector, Vector]:
        outputs = self.outputs if self.closed else np.append(self.outputs, self.other)
        distinct, first, counts = np.unique(outputs, return_index=True, return_counts=True)
        return distinct, np.where(counts == 1, np.append(self.codes, np.nan)[first], np.nan)

    def invert(self, outputs: Vector, tolerance: Vector | float = 0.0) -> Vector:
        """The code behind each output; NaN where several share it, as infrequent categories do."""
        distinct, codes = self._inverse
        at = np.minimum(np.searchsorted(distinct, outputs - tolerance), len(distinct) - 1)
        return np.where(np.abs(distinct[at] - outputs) <= tolerance, codes[at], np.nan)


def _keys(columns: Vector, codes: np.ndarray) -> np.ndarray:
    """Complex numbers sort by their real part first, so one search serves all columns."""
    keys = np.empty(codes.shape, dtype=complex)
    keys.real, keys.imag = columns, np.fmin(codes, np.inf)  # NaN becomes infinity, which equals itself
    return keys


class Encoder(Step):
    columns: tuple[EncodedColumn, ...]

    @cached_property
    def _table(self) -> tuple[Vector, Vector, Vector]:
        keys = np.concatenate([_keys(np.array(j), column.codes) for j, column in enumerate(self.columns)])
        order = np.argsort(keys)
        outputs = np.concatenate([column.outputs for column in self.columns])
        return keys[order], outputs[order], np.array([column.other for column in self.columns])

    def _look_up(self, values: Matrix, batch: Batch) -> Dense:
        keys, outputs, others = self._table
        values = dense(values)
        wanted = _keys(np.arange(len(self.columns)), values)
        at = keys[:-1].searchsorted(wanted)
        found = keys[at] == wanted
        if all_true(found):
            return outputs[at]
        for j in np.flatnonzero(~found.all(axis=0)).tolist():
            column = self.columns[j]
            if not column.takes_other:
                message = "the model never saw this value, or its being missing, as a category, and cannot take it."
                batch.refuse(column.feature, ~found[:, j], message)
            unreported = ~found[:, j] & ~(column.coded & (values[:, j] == UNSEEN))
            message = "The model never saw this value, or its being missing; it was encoded as an unknown category."
            batch.warn("unknown_category", column.feature, unreported, message)
        return np.where(found, outputs[at], others)


@part("recode")
class Recode(Encoder):
    """Each category becomes one number."""

    columns: tuple[EncodedColumn, ...]

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        return self._look_up(values, batch)

    def invert(self, outputs: Recovered) -> Recovered:
        values, tolerance = dense(outputs.values), outputs.tolerance()
        codes = [column.invert(values[:, j], tolerance[:, j]) for j, column in enumerate(self.columns)]
        return Recovered(np.stack(codes, axis=1), np.full(len(codes), UNTOUCHED), outputs.precision, outputs.doubtful)


@part("target_means")
class TargetMeans(Encoder):
    """Each category becomes the row of `means` that its output points to."""

    columns: tuple[EncodedColumn, ...]
    means: Dense

    def check(self) -> None:
        require(self.columns and self.means.ndim == 2 and all_finite(self.means), "the target means are not finite")
        for column in self.columns:
            rows = np.append(column.outputs, column.other)
            require(((rows >= 0) & (rows < len(self.means))).all(), "a category has no target mean")

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        rows = self._look_up(values, batch).astype(np.intp)
        return self.means[rows].reshape(len(rows), len(self.columns) * self.means.shape[1])


@part("cross_fitted_target_means")
class CrossFittedTargetMeans(TargetMeans):
    """Each training row got the means of the other folds, which are not kept."""

    cross_fitted = True


@part("one_hot")
class OneHot(Encoder):
    """Each category sets one of its feature's `widths` columns, or none if its output is -1."""

    columns: tuple[EncodedColumn, ...]
    widths: tuple[int, ...]

    def check(self) -> None:
        require(len(self.columns) == len(self.widths) > 0, "an encoder's widths do not fit its columns")
        for column, width in zip(self.columns, self.widths, strict=True):
            outputs = np.append(column.outputs, column.other)
            valid = 0 <= width <= len(column.codes) and np.isin(outputs, np.arange(-1, width)).all()
            require(valid, "a category has no column")

    @cached_property
    def _starts(self) -> Vector:
        return np.cumsum([0, *self.widths])

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        places = self._look_up(values, batch).astype(np.intp)
        hot, shape = places >= 0, (len(places), int(self._starts[-1]))
        cells = hot.nonzero()[0], (places + self._starts[:-1])[hot]
        if shape[1] > NARROW:
            return csr_array((np.ones(len(cells[0])), cells), shape=shape)
        result = np.zeros(shape)
        result[cells] = 1
        return result

    @cached_property
    def _place_values(self) -> csr_array:
        """Multiplying by this gives, for each feature, 1 + the place of its hot column."""
        owners = np.repeat(np.arange(len(self.widths)), self.widths)
        columns = np.arange(len(owners))
        return csr_array(
            (columns - self._starts[owners] + 1.0, (owners, columns)), shape=(len(self.widths), len(owners))
        )

    def invert(self, outputs: Recovered) -> Recovered:
        values = outputs.sure_values()
        stored = entries(values)
        places = dense(self._place_values @ with_entries(values, np.nan_to_num(stored)).T) - 1
        if (lost := np.isnan(stored)).any():
            # Where a selector dropped some of a feature's columns, only a hot one among the others tells.
            gaps = dense(self._place_values @ with_entries(values, lost.astype(float)).T) > 0
            places[gaps & (places < -0.5)] = np.nan
        # Rows made up by a sampler lie between categories, and belong to none.
        codes = [column.invert(row, 1e-3) for column, row in zip(self.columns, places, strict=True)]
        return Recovered(np.stack(codes, axis=1), np.full(len(codes), UNTOUCHED), outputs.precision)
