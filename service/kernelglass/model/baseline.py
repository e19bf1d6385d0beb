"""The rows that a version's attributions compare with, unless a request brings its own."""

from typing import Literal

import numpy as np

from kernelglass.core.arrays import Matrix, entries
from kernelglass.core.parts import part, require
from kernelglass.model.member import Member


@part("baseline")
class StoredBaseline:
    source: Literal["training", "stored"]  # chosen from the training rows, or given by the publisher
    points: tuple[Matrix, ...]  # in each member's model space. Of training rows, a costly model uses the first few
    mean_of: int = 0  # for a linear model, whose one point may be the mean of so many rows

    def check_against(self, members: tuple[Member, ...]) -> None:
        require(len(self.points) == len(members) and self.mean_of >= 0, "the baseline does not fit")
        for points, member in zip(self.points, members, strict=True):
            traits, shape = member.estimator.traits, (self.count, member.estimator.traits.width)
            require(getattr(points, "shape", None) == shape and self.count > 0, "the baseline does not fit")
            require(points.dtype == np.float64, "the baseline holds no numbers")
            unusable = np.isinf(entries(points)) if traits.takes_missing else ~np.isfinite(entries(points))
            require(not unusable.any(), "a value of the baseline is not finite")

    @property
    def count(self) -> int:
        return next(iter(getattr(self.points[0], "shape", ())), 0)
