"""Several SVMs deciding together. A rule turns its members' outcomes into one, and rules nest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kernelglass.arrays import Dense, Matrix, Vector, all_finite, divide_rows
from kernelglass.families.svm.machine import Svm
from kernelglass.families.svm.probabilities import logistic
from kernelglass.model.estimator import Outcome
from kernelglass.parts import part, require

_CLOSE = 1e-7  # a lead below this could be rounding


class Rule:
    decided_by = "score"

    def combine(self, outcomes: Sequence[Outcome]) -> Outcome:
        """`outcomes` has one entry for each of the model's members."""
        raise NotImplementedError

    def involved(self, outcomes: Sequence[Outcome], answers: Vector, rivals: int) -> list[list[int]]:
        """For each row, the members that explain why it got this class."""
        raise NotImplementedError


@part("one_member")
class OneMember(Rule):
    member: int

    def combine(self, outcomes: Sequence[Outcome]) -> Outcome:
        return outcomes[self.member]

    def involved(self, outcomes: Sequence[Outcome], answers: Vector, rivals: int) -> list[list[int]]:
        return [[self.member] for _ in answers]


@part("one_vs_rest")
class OneVsRest(Rule):
    """One binary rule for each class; with two classes, one for the later."""

    rules: tuple[Rule, ...]

    @property
    def decided_by(self) -> str:  # type: ignore[override]
        return self.rules[0].decided_by

    def combine(self, outcomes: Sequence[Outcome]) -> Outcome:
        inner = [rule.combine(outcomes) for rule in self.rules]
        scores = [each.scores for each in inner if each.scores is not None]
        chances = [each.probabilities[:, 1] for each in inner if each.probabilities is not None]
        if len(inner) == 1:
            probabilities = np.stack([1 - chances[0], chances[0]], axis=1) if chances else None
            answers = scores[0] > 0 if scores else chances[0] > 0.5
            return Outcome(answers.astype(np.intp), inner[0].scores, probabilities)
        ranking = np.stack(scores or chances, axis=1)
        probabilities = divide_rows(np.stack(chances, axis=1), np.sum(chances, axis=0)) if chances else None
        return Outcome(ranking.argmax(axis=1), ranking if scores else None, probabilities)

    def involved(self, outcomes: Sequence[Outcome], answers: Vector, rivals: int) -> list[list[int]]:
        """The class's own members, then those of its strongest rivals."""
        inner = [rule.involved(outcomes, np.ones_like(answers), rivals) for rule in self.rules]
        if len(inner) == 1:
            return inner[0]
        ranking = self.combine(outcomes).ranking().copy()
        ranking[np.arange(len(answers)), answers] = np.inf
        orders = np.argsort(-ranking, axis=1, kind="stable")[:, : rivals + 1].tolist()
        return [[member for rule in order for member in inner[rule][row]] for row, order in enumerate(orders)]


class Calibrator:
    def probabilities(self, scores: Dense) -> Dense:
        """From a column of scores for each class, or one for two classes, to a column for each of those."""
        raise NotImplementedError


@part("sigmoid_calibrator")
class SigmoidCalibrator(Calibrator):
    slopes: Vector
    offsets: Vector

    def check(self) -> None:
        require(all_finite(self.slopes) and all_finite(self.offsets), "a calibrator is not finite")

    def probabilities(self, scores: Dense) -> Dense:
        return logistic(self.slopes * scores + self.offsets)


@part("isotonic_calibrator")
class IsotonicCalibrator(Calibrator):
    """For each column, straight lines between knots, and flat beyond them."""

    knots: tuple[Vector, ...]
    levels: tuple[Vector, ...]

    def check(self) -> None:
        for knots, levels in zip(self.knots, self.levels, strict=True):
            rising = knots.size and knots.shape == levels.shape and (np.diff(knots) >= 0).all()
            require(rising and all_finite(knots) and all_finite(levels), "an isotonic calibrator is malformed")

    def probabilities(self, scores: Dense) -> Dense:
        return np.stack([np.interp(*each) for each in zip(scores.T, self.knots, self.levels, strict=True)], axis=1)


@part("temperature_calibrator")
class TemperatureCalibrator(Calibrator):
    """softmax(beta * scores), where a single score s stands for (-s, s)."""

    beta: float

    def check(self) -> None:
        require(np.isfinite(self.beta), "a temperature is not finite")

    def probabilities(self, scores: Dense) -> Dense:
        logits = self.beta * scores
        if scores.shape[1] == 1:
            return logistic(2 * logits)
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)


@part("fold")
class Fold:
    rule: Rule
    calibrator: Calibrator
    classes: tuple[int, ...]  # those that it was fitted on, as positions among all


@part("calibrated")
class Calibrated(Rule):
    """The mean of the folds' calibrated probabilities. The most probable class wins."""

    decided_by = "probability"
    folds: tuple[Fold, ...]
    class_count: int

    def combine(self, outcomes: Sequence[Outcome]) -> Outcome:
        mean = np.sum([self._probabilities(fold, outcomes) for fold in self.folds], axis=0) / len(self.folds)
        return Outcome(mean.argmax(axis=1), None, mean)

    def _probabilities(self, fold: Fold, outcomes: Sequence[Outcome]) -> Dense:
        scores = np.asarray(fold.rule.combine(outcomes).scores)
        chances = fold.calibrator.probabilities(scores.reshape(len(scores), -1))
        if self.class_count == 2:
            return np.concatenate([1 - chances, chances], axis=1)
        spread = np.zeros((len(scores), self.class_count))
        spread[:, fold.classes[: chances.shape[1]]] = chances
        totals = spread.sum(axis=1, keepdims=True)
        return np.divide(spread, totals, out=np.full_like(spread, 1 / self.class_count), where=totals != 0)

    def involved(self, outcomes: Sequence[Outcome], answers: Vector, rivals: int) -> list[list[int]]:
        inner = [
            fold.rule.involved(outcomes, np.searchsorted(fold.classes, answers).clip(max=len(fold.classes) - 1), rivals)
            for fold in self.folds
        ]
        return [[member for members in row for member in members] for row in zip(*inner, strict=True)]


@dataclass(slots=True)
class Council:
    """All that went into an ensemble's answers."""

    values: list[Dense]
    outcomes: list[Outcome]
    outcome: Outcome


def convene(rule: Rule, svms: Sequence[Svm], spaces: Sequence[Matrix]) -> Council:
    values = [svm.values(points) for svm, points in zip(svms, spaces, strict=True)]
    council = _council(rule, svms, values)
    second, best = np.sort(council.outcome.ranking())[:, -2:].T
    if (close := np.flatnonzero(best - second < _CLOSE)).size:
        for svm, points, own_values in zip(svms, spaces, values, strict=True):
            own_values[close] = svm.direct_values(points[close])
        council = _council(rule, svms, values)
    council.outcome.noting_overflow(np.concatenate(values, axis=1))
    return council


def _council(rule: Rule, svms: Sequence[Svm], values: list[Dense]) -> Council:
    outcomes = [svm.decide(own_values) for svm, own_values in zip(svms, values, strict=True)]
    return Council(values, outcomes, rule.combine(outcomes))
