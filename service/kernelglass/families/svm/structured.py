"""An SVM over strings, trees or graphs. Its support vectors collapse into a table of weights, which predicts."""

from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from kernelglass.core.arrays import DIRECT_COST, Dense, Matrix
from kernelglass.core.parts import derived, part
from kernelglass.families.svm.model import Svm
from kernelglass.model.estimator import Traits
from kernelglass.model.structures import Structures
from kernelglass.numerics.structured.kernel import Table


@part("structured_svm")
class StructuredSvm(Svm):
    kernel: Structures
    # Only a LIBSVM file has these, so they are not stored.
    precedence: ClassVar[tuple[int, ...]] = ()  # type: ignore[misc]
    density: ClassVar[None] = None  # type: ignore[misc]

    def check(self) -> None:
        super().check()
        self.kernel.check_examples(self.examples)

    @cached_property
    def traits(self) -> Traits:
        return replace(super().traits, structures=self.kernel)

    def weights(self) -> Dense:
        """alpha * y for each support vector and decision."""
        weights = np.zeros((len(self.examples), len(self.intercepts)))
        for decision in range(len(self.intercepts)):
            rivals, vectors = self.terms_of(decision)
            weights[vectors, decision] = self.coefficients[rivals, vectors]
        return weights

    @derived
    def table(self) -> Table:
        return self.kernel.index.table(self.weights())

    @derived
    def product(self) -> None:
        """There is no matrix to multiply."""

    def direct_values(self, points: Matrix) -> Dense:
        return self.table.sums(self.kernel.items(points)) + self.intercepts

    def work(self, explaining: bool) -> int:
        return self.work_on(self.kernel.usual_item, explaining)

    def work_on(self, item: Any, explaining: bool, shared_decisions: int = 0) -> int:
        steps = self.table.work(item) + len(self.intercepts)
        if shared_decisions:
            steps += shared_decisions * self.table.shares_work(item)
        return DIRECT_COST * (steps + (self.kernel.index.work(item) if explaining else 0))
