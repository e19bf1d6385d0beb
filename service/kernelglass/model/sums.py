"""Models that add up an intercept and some terms, and put the sum through a link."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector, all_finite
from kernelglass.core.parts import require
from kernelglass.model.estimator import Estimator, Outcome, Trace, Traits
from kernelglass.model.links import TO_PREDICTION, TO_PROBABILITIES

_BOUNDARY = np.zeros(1)  # a score's place beside it is the class: 1 above it, and else 0


class SumOfTerms(Estimator[Dense]):
    """Regression and two classes have one sum, and more classes one each. Its working is the sums' values.

    A subclass is a part with the fields `task`, `link` and `intercepts`. It writes `width`, `values`, `terms` and
    `work`, and `term_columns` unless each column of model space is one term.
    """

    takes_missing: ClassVar[bool] = False
    zero_is_baseline: ClassVar[bool] = False  # whether attributions may compare with zeros, where no row is known
    link: str
    intercepts: Vector

    @property
    def width(self) -> int:
        raise NotImplementedError

    @property
    def term_columns(self) -> tuple[tuple[int, ...], ...] | None:
        """For each term, the columns of model space that it depends on. None if term j depends on column j alone."""
        return None

    def values(self, points: Matrix) -> Dense:
        """[row, sum], with the intercepts. A row's label must not depend on the rows beside it."""
        raise NotImplementedError

    def terms(self, points: Matrix, which: int) -> Matrix:
        """[row, term] of one sum."""
        raise NotImplementedError

    def varying_terms(self, points: Matrix, which: int) -> Matrix:
        """`terms`, less anything that is the same for all points. Attributions need no more, and it may be sparse."""
        return self.terms(points, which)

    def term(self, points: Dense, which: int, term: int) -> Vector:
        """One column of `terms`. Shapley values ask for it often where a term has several features."""
        return self.terms(points, which)[:, term]

    def total_of(self, points: Dense, which: int, terms: list[int]) -> Vector:
        """What some terms add up to."""
        return np.sum([self.term(points, which, term) for term in terms], axis=0)

    def landmarks(self, most: int) -> Dense:
        """Points that lie closer together where the terms have more detail. NaN where a column has no more."""
        return np.full((1, self.width), np.nan)

    def check(self) -> None:
        classifies = self.task == "classification"
        require(classifies or self.task == "regression", "its task is unknown")
        require(self.link in (("identity", *TO_PROBABILITIES) if classifies else TO_PREDICTION), "its link is unknown")
        require(self.intercepts.ndim == 1 and self.intercepts.dtype == np.float64, "the intercepts are no vector")
        count = len(self.intercepts)
        require(count == 1 or (classifies and count > 2), "wrong number of intercepts")
        require(all_finite(self.intercepts), "an intercept is not finite")

    @cached_property
    def traits(self) -> Traits:
        if self.task == "regression":
            return Traits(width=self.width, takes_missing=self.takes_missing)
        count = max(len(self.intercepts), 2)
        return Traits(
            width=self.width,
            class_count=count,
            scores=True,
            probabilities=self.link != "identity",
            takes_missing=self.takes_missing,
        )

    def trace(self, points: Matrix, details: bool = True) -> Trace[Dense]:
        return self.trace_of(self.values(points), details)

    def outcome_at(self, values: Vector) -> Outcome:
        return self.trace_of(values[:, None], details=True).outcome

    def trace_of(self, values: Dense, details: bool) -> Trace[Dense]:
        if self.task == "regression":
            answers = TO_PREDICTION[self.link](values[:, 0])
            checked = values if self.link == "identity" else values + 0 * answers[:, None]
            return Trace(Outcome(answers).noting_overflow(checked), values)
        if values.shape[1] == 1:
            scores = values[:, 0]
            outcome = Outcome(_BOUNDARY.searchsorted(scores), scores)
        else:
            outcome = Outcome(values.argmax(axis=1), values)
        if details and self.link != "identity":
            outcome.probabilities = TO_PROBABILITIES[self.link](values)
        return Trace(outcome.noting_overflow(values), values)

    def doubt_about(self, points: Matrix, answers: Vector | None) -> str | None:
        """It keeps nothing of its rows. Targets are compared with all of a model's members together."""
        return None
