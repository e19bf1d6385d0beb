"""Whether an SVM's coefficients solve its problem under a given kernel.

Each row has a *gap*: how far it lies on the safe side of its margin. At the optimum a row without a coefficient has a
gap of at least 0, and a support vector of at most 0. A gap below 0 also needs the coefficient to be at its bound, but
sample weights, which the estimator does not keep, can put that bound anywhere. So the other half of the evidence is
the intercept: LIBSVM sets it from the rows on the margin or, if there are none, midway between the nearest rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kernelglass.core.arrays import Dense, Vector, blocks
from kernelglass.errors import InvalidInputError
from kernelglass.families.svm.structured import StructuredSvm
from kernelglass.formats.sklearn.precomputed import SolverSettings
from kernelglass.model.structures import as_points

_CACHE_ERROR = 1e-6  # LIBSVM holds kernel values in float32
_LOOSEST = 0.25  # a classifier's margin is 1, so a larger tolerance proves nothing
_TELLING_SPREAD = 20  # in tolerances; values that vary less lie on the margin under any kernel
_TOO_ROUGH = (
    "the fit is too rough to be checked against any kernel: the solver's error may be over a "
    "quarter of the margin. Fit with a smaller tol or C, or a larger nu. A small nu leaves almost no margin where rows "
    "that the kernel cannot tell apart have different classes."
)


@dataclass(frozen=True)
class _Problem:
    """One decision's constraints. In regression a row has two, one for each side of the tube."""

    rows: Vector
    signs: Vector
    alphas: Vector
    gaps: Vector
    bounds: Vector  # of the alphas, if there were no sample weights
    tolerance: float
    rounding: float
    spread: float  # of the decision's values
    sides_apart: bool  # a solver that takes nu places each side's margin by itself
    fewest_on_margin: int = 2  # that cannot be there by chance

    def fault(self) -> str | None:
        tolerance, used = self.tolerance + self.rounding, self.alphas > 0
        misses = np.where(used, self.gaps, -self.gaps)
        if not misses.max() <= tolerance:
            worst = int(misses.argmax())
            article, side = ("a", "beyond") if used[worst] else ("no", "inside")
            return f"row {self.rows[worst]} is {article} support vector, but lies {misses[worst]:.3g} {side} the margin"
        free = used & (np.abs(self.gaps) <= tolerance) & (self.alphas != self.bounds)  # as exactly as LIBSVM tests it
        if free.sum() >= self.fewest_on_margin and self.spread > _TELLING_SPREAD * tolerance:
            return None
        groups = [self.signs > 0, self.signs < 0] if self.sides_apart else [self.signs != 0]
        # With sample weights, the rows near the margin may be at their bounds after all.
        guesses = free, np.zeros_like(free)
        if all(any(abs(self.offset(group, guess)) <= self.rounding for guess in guesses) for group in groups):
            return None
        return "the intercept is not where the support vectors put it"

    def offset(self, group: Vector, free: Vector) -> float:
        """How far the values are from where LIBSVM would have put them, going by these rows."""
        shifts = self.signs * self.gaps
        if (group & free).any():
            return float(shifts[group & free].mean())
        from_below = (self.alphas > 0) == (self.signs > 0)
        return (shifts[group & from_below].max(initial=-np.inf) + shifts[group & ~from_below].min(initial=np.inf)) / 2


def why_not_optimal(
    svm: StructuredSvm, rows: Vector, items: list[Any], answers: Vector | None, settings: SolverSettings
) -> str | None:
    """`rows` are the support vectors' among `items`. `answers` are class positions or targets."""
    values = svm.values(as_points(items))
    if svm.class_count:
        own = svm.example_answers(np.arange(len(rows)))
        if answers is None:
            # A row that is no support vector wins all its pairs, so no other class could pass the check.
            answers = svm.pairs.elected(values)
            answers[rows] = own
        elif (other := rows[answers[rows] != own]).size:
            return f"the target of row {other[0]} is not the one that the estimator was fitted on"
    roundings = _CACHE_ERROR * _sizes_of_terms(svm, items) + 1e-12 * np.abs(svm.intercepts)
    for decision, rounding in enumerate(roundings.tolist()):
        rivals, vectors = svm.terms_of(decision)
        coefficients = np.zeros(len(items))
        coefficients[rows[vectors]] = svm.coefficients[rivals, vectors]
        problem = _problem(svm, decision, values, coefficients, answers, settings, rounding)
        if svm.class_count and problem.tolerance + rounding > _LOOSEST:
            raise InvalidInputError(_TOO_ROUGH)
        faults = [each.fault() for each in (_tubes(problem) if settings.nu and not svm.class_count else [problem])]
        if all(faults):
            return faults[0]
    return None


def _sizes_of_terms(svm: StructuredSvm, items: list[Any]) -> Vector:
    """For each decision, a bound on the root of any row's summed squared terms."""
    squares = svm.weights() ** 2
    if svm.kernel.kernel.normalize:
        return np.sqrt(squares.sum(axis=0))
    pieces = (svm.kernel.index.values(items[block]) ** 2 @ squares for block in blocks(len(items), len(squares)))
    return np.sqrt(np.max([piece.max(axis=0) for piece in pieces], axis=0))


def _problem(
    svm: StructuredSvm,
    decision: int,
    all_values: Dense,
    coefficients: Vector,
    answers: Vector | None,
    settings: SolverSettings,
    rounding: float,
) -> _Problem:
    values, rows, tolerance = all_values[:, decision], np.arange(len(all_values)), settings.tolerance
    bounds = np.full(len(rows), settings.cost or np.abs(coefficients).max())
    if answers is None:
        signs, gaps = np.ones(len(rows)), values
    elif svm.task == "regression":
        rows, signs = np.tile(rows, 2), np.repeat([1.0, -1.0], len(rows))
        gaps = signs * (values - answers)[rows] + settings.epsilon
    else:
        rows = np.flatnonzero(np.isin(answers, (svm.pairs.earlier[decision], svm.pairs.later[decision])))
        signs = np.where(answers[rows] == svm.pairs.later[decision], 1.0, -1.0)
        gaps = signs * values[rows] - 1
        if settings.nu:  # its solution was scaled up to a margin of 1, and its errors with it
            tolerance *= max(np.abs(coefficients).sum() / (settings.nu * len(rows)), np.abs(coefficients).max())
        elif settings.class_weights is not None:
            bounds = bounds * settings.class_weights[answers.astype(np.intp)]
    alphas, spread = np.maximum(signs * coefficients[rows], 0), float(np.ptp(values[rows]))
    return _Problem(rows, signs, alphas, gaps, bounds[rows], tolerance, rounding, spread, settings.nu is not None)


def _tubes(problem: _Problem) -> Iterator[_Problem]:
    """NuSVR does not keep the width of the tube that it found, so each way of finding it is tried."""
    used, upper = problem.alphas > 0, problem.signs > 0
    free = used & (problem.alphas != problem.bounds)
    by_sides = [problem.offset(upper, each) for each in (free, np.zeros_like(free))]
    for shift in (*by_sides, problem.gaps[used].max()):
        yield replace(problem, gaps=problem.gaps - shift, fewest_on_margin=3)
