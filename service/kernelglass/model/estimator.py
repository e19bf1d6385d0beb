"""What every kind of estimator offers to the layers above."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from kernelglass.arrays import Dense, Matrix, Vector

TASKS = ("classification", "regression", "novelty")
# A step done directly costs about as much as this many multiply-adds inside a matrix product.
DIRECT_COST = 20


@dataclass(slots=True)
class Outcome:
    answers: Vector  # positions in the classes, regression values, or 1 and -1 for novelty
    scores: Vector | Dense | None = None
    probabilities: Dense | None = None
    flags: dict[str, Vector] = field(default_factory=dict)  # masks of the rows where something unusual happened

    @staticmethod
    def joined(pieces: list["Outcome"]) -> "Outcome":
        if len(pieces) == 1:
            return pieces[0]
        whole = Outcome(np.concatenate([piece.answers for piece in pieces]))
        for name in ("scores", "probabilities"):
            if getattr(pieces[0], name) is not None:
                setattr(whole, name, np.concatenate([getattr(piece, name) for piece in pieces]))
        for flag in {flag for piece in pieces for flag in piece.flags}:
            whole.flags[flag] = np.concatenate([p.flags.get(flag, np.zeros(len(p.answers), bool)) for p in pieces])
        return whole

    def ranking(self) -> Dense:
        """A classifier's scores, or else its probabilities, with a column for each class."""
        numbers = np.asarray(self.probabilities if self.scores is None else self.scores)
        return numbers if numbers.ndim == 2 else np.stack([np.zeros_like(numbers), numbers], axis=1)

    def noting_overflow(self, numbers: Dense) -> "Outcome":
        """`numbers` are what the answers were made from, one row for each."""
        finite = np.isfinite(numbers)
        if np.count_nonzero(finite) < finite.size:  # several times as quick as all() on a few values
            self.flags["overflow"] = ~finite.all(axis=1)
        return self


class Estimator:
    kind: ClassVar[str]
    task: str
    examples: Matrix  # the training rows that it keeps, in model space

    @property
    def class_count(self) -> int:
        """0 unless it classifies."""
        raise NotImplementedError

    @property
    def has_probabilities(self) -> bool:
        raise NotImplementedError

    @property
    def takes_negatives(self) -> bool:
        return True

    def evaluate(self, points: Matrix, details: bool = True) -> Outcome:
        """Without `details`, scores and probabilities may be left out."""
        raise NotImplementedError

    def warm_up(self, point: Matrix) -> None:
        self.evaluate(point)

    def example_answers(self, positions: Vector) -> Vector | None:
        """The class positions or targets of these examples, where the estimator keeps them."""
        raise NotImplementedError

    def work(self, explaining: bool) -> int:
        """The most multiply-adds that a point should take."""
        raise NotImplementedError

    def describe(self) -> dict[str, Any]:
        """Its entries on the model card."""
        raise NotImplementedError
