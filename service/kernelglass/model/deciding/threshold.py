"""A chosen cut between two classes, in place of the estimator's own."""

import math
from dataclasses import replace
from typing import cast

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.core.parts import part, require
from kernelglass.model.estimator import Outcome


@part("threshold")
class Threshold:
    """The answer is the positive class where its probability or score is at least `value`, and else the other."""

    value: float
    positive: int  # a position in the classes
    on: str  # "probability" or "score"

    def check(self) -> None:
        require(math.isfinite(self.value) and self.positive in (0, 1), "the threshold is malformed")
        require(self.on in ("probability", "score"), "the threshold is on neither a probability nor a score")

    def measured(self, outcome: Outcome) -> Vector:
        """What is compared with `value`. The earlier class's score is the later one's, negated."""
        if self.on == "probability":
            return cast(Dense, outcome.probabilities)[:, self.positive]
        return cast(Vector, outcome.scores) * (1 if self.positive else -1)

    def applied(self, outcome: Outcome) -> Outcome:
        past = self.measured(outcome) - self.value
        answers = np.where(past >= 0, self.positive, 1 - self.positive)
        return replace(outcome, answers=answers, lead=past if self.positive else -past)
