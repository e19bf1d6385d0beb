"""Steps made of steps."""

import numpy as np
from scipy import sparse

from kernelglass.core.arrays import Matrix, Vector, blocks, is_sparse
from kernelglass.core.checkpoints import checkpoint
from kernelglass.core.parts import part, require
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.steps.step import Recovered, Step


@part("chain")
class Chain(Step):
    """One step after another. With none, it passes everything through."""

    steps: tuple[Step, ...] = ()

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        for step in self.steps:
            checkpoint()
            values = step.apply(values, batch)
        return values

    @property
    def invertible(self) -> bool:
        return all(step.invertible for step in self.steps)

    @property
    def inverse_row_size(self) -> int:
        return sum(step.inverse_row_size for step in self.steps)

    def invert(self, outputs: Recovered) -> Recovered | None:
        if not self.invertible:
            return None
        row_blocks = list(blocks(outputs.values.shape[0], self.inverse_row_size))
        if len(row_blocks) <= 1:
            return self._invert(outputs)
        pieces = [piece for block in row_blocks if (piece := self._invert(outputs.rows(block))) is not None]
        return Recovered.stacked(pieces) if pieces else None

    def _invert(self, outputs: Recovered) -> Recovered | None:
        for step in reversed(self.steps):
            inputs = step.invert(outputs)
            if inputs is None:
                return None
            outputs = inputs
        return outputs


@part("branch")
class Branch:
    columns: Vector
    step: Step
    width: int  # of its output


@part("branches")
class Branches(Step):
    """Steps on chosen columns, with their outputs side by side."""

    input_width: int
    branches: tuple[Branch, ...]

    def check(self) -> None:
        require(self.branches, "no column reaches the estimator")
        for branch in self.branches:
            check_positions(branch.columns, self.input_width)

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        outputs = [branch.step.apply(values[:, branch.columns], batch) for branch in self.branches]
        if any(map(is_sparse, outputs)):
            return sparse.hstack([sparse.csr_array(output) for output in outputs], format="csr")
        return np.concatenate(outputs, axis=1)

    @property
    def invertible(self) -> bool:
        return any(branch.step.invertible for branch in self.branches)

    @property
    def inverse_row_size(self) -> int:
        return max(branch.step.inverse_row_size for branch in self.branches)

    def invert(self, outputs: Recovered) -> Recovered:
        inputs, start = outputs.blank(self.input_width), 0
        for branch in self.branches:
            own = slice(start, start + branch.width)
            recovered = branch.step.invert(outputs.columns(own)) if branch.step.invertible else None
            if recovered is not None:
                inputs.absorb(branch.columns, recovered)
            start += branch.width
        return inputs


def check_positions(positions: Vector, width: int) -> None:
    valid = positions.ndim == 1 and positions.dtype.kind == "i" and ((positions >= 0) & (positions < width)).all()
    require(valid, "a step refers to a column that is not there")
