"""Keeping some columns and dropping the others."""

import numpy as np
from scipy import sparse

from kernelglass.core.arrays import Matrix, Vector, dense, is_sparse
from kernelglass.core.parts import part
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.steps.compose import check_positions
from kernelglass.inputs.steps.step import UNTOUCHED, Recovered, Step


@part("select")
class Select(Step):
    input_width: int
    kept: Vector
    # The dropped columns, but for the terms of a text: those are many, and nothing is traced back from them.
    lost: Vector

    def check(self) -> None:
        check_positions(self.kept, self.input_width)
        check_positions(self.lost, self.input_width)

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        return values[:, self.kept]

    @property
    def inverse_row_size(self) -> int:
        return len(self.lost)

    def invert(self, outputs: Recovered) -> Recovered:
        count, has_terms = outputs.values.shape[0], len(self.kept) + len(self.lost) < self.input_width
        if has_terms:
            outputs = _without_notes_on_cells(outputs)
        offsets = np.full((*outputs.offsets.shape[:-1], self.input_width), UNTOUCHED)
        offsets[..., self.kept] = outputs.offsets
        doubtful = None
        if outputs.doubtful is not None:
            doubtful = np.zeros((count, self.input_width), dtype=bool)
            doubtful[:, self.kept] = outputs.doubtful
        places = np.concatenate([self.kept, self.lost])
        unknown = np.full((count, len(self.lost)), np.nan)
        cells = sparse.hstack([sparse.csr_array(outputs.values), sparse.csr_array(unknown)], format="csr")
        values = sparse.csr_array((cells.data, places[cells.indices], cells.indptr), shape=(count, self.input_width))
        stays_sparse = has_terms or is_sparse(outputs.values)
        return Recovered(values if stays_sparse else dense(values), offsets, outputs.precision, doubtful)


def _without_notes_on_cells(outputs: Recovered) -> Recovered:
    """A note for every term of every row would not fit in memory, so a value that needs one counts as unknown."""
    if outputs.doubtful is None and outputs.offsets.ndim == 1:
        return outputs
    values, offsets = dense(outputs.values), np.atleast_2d(outputs.offsets).max(axis=0)
    unsure = 4 * np.sqrt(outputs.precision) * offsets > np.maximum(np.abs(values), 1)
    if outputs.doubtful is not None:
        unsure |= outputs.doubtful
    return Recovered(np.where(unsure, np.nan, values), offsets, outputs.precision)
