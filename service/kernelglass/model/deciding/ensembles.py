"""Several estimators deciding together. A rule turns its members' outcomes into one, and rules nest."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kernelglass.core.arrays import Vector, divide_rows
from kernelglass.core.parts import later, part, require
from kernelglass.model.estimator import Outcome, Traits


class Rule:
    decided_by = "score"

    def traits(self, members: Sequence[Traits]) -> Traits:
        raise NotImplementedError

    def combine(self, outcomes: Sequence[Outcome]) -> Outcome:
        """`outcomes` has one entry for each of the model's members."""
        raise NotImplementedError

    def involved(self, outcomes: Sequence[Outcome], answers: Vector, rivals: int) -> list[list[int]]:
        """For each row, the members that explain why it got this class."""
        raise NotImplementedError

    def pulls(self, position: int) -> dict[int, float]:
        """By member, how much its evidence for this class counts for it. Below 0 where a calibration reverses it."""
        raise NotImplementedError

    def calibration(self, one_value: bool) -> dict[str, Any] | None:
        """For the card. With `one_value`, the model has one member, which gives one score."""
        return None


@part("one_member")
class OneMember(Rule):
    member: int

    def traits(self, members: Sequence[Traits]) -> Traits:
        return members[self.member]

    def combine(self, outcomes: Sequence[Outcome]) -> Outcome:
        return outcomes[self.member]

    def involved(self, outcomes: Sequence[Outcome], answers: Vector, rivals: int) -> list[list[int]]:
        return [[self.member] for _ in answers]

    def pulls(self, position: int) -> dict[int, float]:
        return {self.member: 1.0}


@part("one_vs_rest")
class OneVsRest(Rule):
    """One binary rule for each class; with two classes, one for the later."""

    rules: tuple[Rule, ...]
    ties_to_last: bool = later(False)  # as scikit-learn had it before 1.8

    @property
    def decided_by(self) -> str:  # type: ignore[override]
        return self.rules[0].decided_by

    def calibration(self, one_value: bool) -> dict[str, Any] | None:
        return self.rules[0].calibration(one_value)

    def traits(self, members: Sequence[Traits]) -> Traits:
        inner = [rule.traits(members) for rule in self.rules]
        require(all(each.class_count == 2 for each in inner), "a class's estimator has other than two classes")
        require(all(each.scores or each.probabilities for each in inner), "a class's estimator has nothing to rank")
        return replace(inner[0], class_count=max(len(inner), 2))

    def combine(self, outcomes: Sequence[Outcome]) -> Outcome:
        inner = [rule.combine(outcomes) for rule in self.rules]
        scores = [each.scores for each in inner if each.scores is not None]
        chances = [each.probabilities[:, 1] for each in inner if each.probabilities is not None]
        if len(inner) == 1:
            probabilities = np.stack([1 - chances[0], chances[0]], axis=1) if chances else None
            is_later = scores[0] > 0 if scores else chances[0] > 0.5
            return Outcome(is_later.astype(np.intp), inner[0].scores, probabilities)
        ranking = np.stack(scores or chances, axis=1)
        probabilities = divide_rows(np.stack(chances, axis=1), np.sum(chances, axis=0)) if chances else None
        answers = len(inner) - 1 - ranking[:, ::-1].argmax(axis=1) if self.ties_to_last else ranking.argmax(axis=1)
        return Outcome(answers, ranking if scores else None, probabilities)

    def involved(self, outcomes: Sequence[Outcome], answers: Vector, rivals: int) -> list[list[int]]:
        """The class's own members, then those of its strongest rivals."""
        inner = [rule.involved(outcomes, np.ones_like(answers), rivals) for rule in self.rules]
        if len(inner) == 1:
            return inner[0]
        ranking = self.combine(outcomes).ranking().copy()
        ranking[np.arange(len(answers)), answers] = np.inf
        orders = np.argsort(-ranking, axis=1, kind="stable")[:, : rivals + 1].tolist()
        return [[member for rule in order for member in inner[rule][row]] for row, order in enumerate(orders)]

    def pulls(self, position: int) -> dict[int, float]:
        return self.rules[0].pulls(position) if len(self.rules) == 1 else self.rules[position].pulls(1)
