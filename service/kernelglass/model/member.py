"""One estimator of a model, with its model space."""

from functools import cached_property

import numpy as np

from kernelglass.core.arrays import DIRECT_COST, Matrix, Vector, entries, row_size
from kernelglass.core.parts import part, require
from kernelglass.inputs.checking import LARGEST
from kernelglass.inputs.steps.compose import Chain
from kernelglass.inputs.steps.step import Step
from kernelglass.inputs.strings import Strings
from kernelglass.model.estimator import Estimator

MIXED = -1  # the owner of a column made from several features
REST = -1  # the class position of "all other classes" in one-vs-rest


@part("member")
class Member:
    estimator: Estimator
    owners: Vector  # for each column of model space, the feature that it comes from
    column_names: Strings
    training_rows: Vector | None  # of its examples, where the file or attached data can say; -1 for a made-up one
    preprocessing: Step = Chain()  # its own, after the model's
    classes: tuple[int, ...] = ()  # in an ensemble, where its classes stand among the model's

    def check(self) -> None:
        count, width = self.examples.shape
        require(self.owners.shape == (width,) == (len(self.column_names),), "the steps do not fit the estimator")
        require(self.owners.dtype.kind == "i" and width > 0, "the estimator has no usable columns")
        rows = self.training_rows
        require(rows is None or (rows.shape == (count,) and rows.dtype.kind == "i"), "the row numbers do not fit")
        stored = entries(self.examples)
        largest = float(max(stored.max(initial=0), -stored.min(initial=0)))  # LARGEST is beyond float32
        require(largest <= LARGEST, "a training value is too large")

    @cached_property
    def examples(self) -> Matrix:
        """The training rows that the estimator keeps, in model space. There may be none."""
        traits = self.estimator.traits
        return np.zeros((0, traits.width)) if traits.examples == "none" else self.estimator.examples

    @property
    def has_own_space(self) -> bool:
        return not (isinstance(self.preprocessing, Chain) and not self.preprocessing.steps)

    @property
    def class_positions(self) -> tuple[int, ...]:
        return self.classes or tuple(range(self.estimator.traits.class_count))

    @property
    def scan_work(self) -> int:
        """The multiply-adds that measuring one point directly against every example is worth."""
        return DIRECT_COST * self.examples.shape[0] * (row_size(self.examples) + 8)
