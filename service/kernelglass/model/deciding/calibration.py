"""Probabilities fitted to other estimators' scores, or else to their probabilities, as by CalibratedClassifierCV."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from kernelglass.core.arrays import Dense, Vector, all_finite
from kernelglass.core.parts import part, require
from kernelglass.model.deciding.ensembles import Rule
from kernelglass.model.estimator import Outcome, Traits
from kernelglass.numerics.links import logistic


class Calibrator:
    method: ClassVar[str]

    def probabilities(self, scores: Dense) -> Dense:
        """From a column of scores for each class, or one for two classes, to a column for each of those."""
        raise NotImplementedError

    def falls(self, column: int) -> bool:
        """Whether a higher score makes that column's class less probable."""
        raise NotImplementedError

    def as_scores(self, probabilities: Dense) -> Dense:
        """What stands in for the scores of an estimator that has none."""
        return probabilities[:, 1:] if probabilities.shape[1] == 2 else probabilities


@part("sigmoid_calibrator")
class SigmoidCalibrator(Calibrator):
    method = "sigmoid"
    slopes: Vector
    offsets: Vector

    def check(self) -> None:
        require(all_finite(self.slopes) and all_finite(self.offsets), "a calibrator is not finite")

    def probabilities(self, scores: Dense) -> Dense:
        return logistic(self.slopes * scores + self.offsets)

    def falls(self, column: int) -> bool:
        return self.slopes.item(column) < 0


@part("isotonic_calibrator")
class IsotonicCalibrator(Calibrator):
    """For each column, straight lines between knots, and flat beyond them."""

    method = "isotonic"
    knots: tuple[Vector, ...]
    levels: tuple[Vector, ...]

    def check(self) -> None:
        for knots, levels in zip(self.knots, self.levels, strict=True):
            rising = knots.size and knots.shape == levels.shape and (np.diff(knots) >= 0).all()
            require(rising and all_finite(knots) and all_finite(levels), "an isotonic calibrator is malformed")

    def probabilities(self, scores: Dense) -> Dense:
        return np.stack([np.interp(*each) for each in zip(scores.T, self.knots, self.levels, strict=True)], axis=1)

    def falls(self, column: int) -> bool:
        return bool(self.levels[column][-1] < self.levels[column][0])


@part("temperature_calibrator")
class TemperatureCalibrator(Calibrator):
    """softmax(beta * scores), where a single score s stands for (-s, s)."""

    method = "temperature"
    beta: float

    def check(self) -> None:
        require(np.isfinite(self.beta), "a temperature is not finite")

    def as_scores(self, probabilities: Dense) -> Dense:
        logits = np.log(probabilities + 1e-12)
        return np.diff(logits) / 2 if logits.shape[1] == 2 else logits

    def probabilities(self, scores: Dense) -> Dense:
        logits = self.beta * scores
        if scores.shape[1] == 1:
            return logistic(2 * logits)
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def falls(self, column: int) -> bool:
        return self.beta < 0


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

    def traits(self, members: Sequence[Traits]) -> Traits:
        inner = [fold.rule.traits(members) for fold in self.folds]
        ranked = all(each.scores or each.probabilities for each in inner)
        require(self.class_count > 1 and ranked, "a fold has nothing to calibrate")
        return replace(inner[0], class_count=self.class_count, scores=False, probabilities=True)

    def calibration(self, one_value: bool) -> dict[str, Any]:
        first = self.folds[0].calibrator
        entry: dict[str, Any] = {"method": first.method, "folds": len(self.folds)}
        if one_value and isinstance(first, SigmoidCalibrator):
            entry |= {"slope": first.slopes.item(0), "offset": first.offsets.item(0)}
        return entry

    def combine(self, outcomes: Sequence[Outcome]) -> Outcome:
        mean = np.sum([self._probabilities(fold, outcomes) for fold in self.folds], axis=0) / len(self.folds)
        return Outcome(mean.argmax(axis=1), None, mean)

    def _probabilities(self, fold: Fold, outcomes: Sequence[Outcome]) -> Dense:
        own = fold.rule.combine(outcomes)
        scores = fold.calibrator.as_scores(own.ranking()) if own.scores is None else own.scores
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

    def pulls(self, position: int) -> dict[int, float]:
        found: dict[int, float] = {}
        for fold in self.folds:
            if position in fold.classes:
                own = fold.classes.index(position)
                weight = (-1 if fold.calibrator.falls(own if len(fold.classes) > 2 else 0) else 1) / len(self.folds)
                found |= {member: weight * pull for member, pull in fold.rule.pulls(own).items()}
        return found
