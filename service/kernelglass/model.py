"""A servable model: the user's features, the steps into model space, and the estimators that decide there."""

from collections.abc import Iterator
from dataclasses import field
from functools import cached_property
from typing import Any

import numpy as np

from kernelglass.arrays import Dense, Matrix, Vector, blocks, dense, entries, largest_magnitudes, row_size
from kernelglass.engine.estimator import Estimator, Outcome
from kernelglass.features.batch import Batch
from kernelglass.features.checking import LARGEST, Checker
from kernelglass.features.profile import Profile, profile_of
from kernelglass.features.schema import Category, Feature, is_plain
from kernelglass.features.steps.compose import Chain
from kernelglass.features.steps.step import UNTOUCHED, Recovered, Step
from kernelglass.features.strings import Strings
from kernelglass.features.training import Training
from kernelglass.parts import derived, part, require

MIXED = -1  # the owner of a column made from several features
OVERFLOW = "a value is so large that the model's arithmetic overflows."


@part("member")
class Member:
    """An estimator and its model space."""

    estimator: Estimator
    owners: Vector  # for each column of model space, the feature that it comes from
    column_names: Strings
    training_rows: Vector | None  # of its examples, where the file or attached data can say; -1 for a made-up one
    preprocessing: Step = Chain()  # its own, after the model's

    def check(self) -> None:
        count, width = self.estimator.examples.shape
        require(self.owners.shape == (width,) == (len(self.column_names),), "the steps do not fit the estimator")
        require(self.owners.dtype.kind == "i" and width > 0, "the estimator has no usable columns")
        rows = self.training_rows
        require(rows is None or (rows.shape == (count,) and rows.dtype.kind == "i"), "the row numbers do not fit")
        stored = entries(self.estimator.examples)
        require(max(stored.max(initial=0), -stored.min(initial=0)) <= LARGEST, "a training value is too large")


@part("model")
class Model:
    """Immutable, so threads share it freely."""

    features: tuple[Feature, ...]
    named: bool  # False if it was fitted on an array, and the names are our x0, x1, ...
    preprocessing: Step
    members: tuple[Member, ...]
    classes: tuple[Category, ...] = ()
    precision: float = 2.0**-52  # of the floats that it was fitted in
    provenance: dict[str, Any] = field(default_factory=dict)
    training: Training | None = None
    resampled: bool = False  # a sampler stood before the estimator, so its examples are not the user's rows

    def check(self) -> None:
        require(len(set(self.feature_names)) == len(self.features) > 0, "two features have one name")
        require(all(map(is_plain, (*self.classes, *self.feature_names))), "a class or a name cannot be put in JSON")
        require(len(self.members) == 1, "it holds several estimators")
        require(len(self.classes) == self.members[0].estimator.class_count, "the classes do not fit the estimator")
        for member in self.members:
            require(
                member.owners.min() >= MIXED and member.owners.max() < len(self.features), "a column has no feature"
            )

    @property
    def kind(self) -> str:
        return self.members[0].estimator.kind

    @property
    def task(self) -> str:
        return self.members[0].estimator.task

    @property
    def has_probabilities(self) -> bool:
        return self.members[0].estimator.has_probabilities

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @cached_property
    def checker(self) -> Checker:
        return Checker(self.features, self.named, self.profile)

    @derived
    def profile(self) -> Profile:
        return profile_of(self.features, self._known_values())

    def _known_values(self) -> Iterator[Dense]:
        for member in self.members:
            examples = member.estimator.examples
            for block in blocks(examples.shape[0], max(row_size(examples), len(self.features))):
                yield self.recover(member, block).tidied()

    def recover(self, member: Member, positions: Vector | slice) -> Recovered:
        """Some of a member's examples in the user's own units, as far as the steps can be undone exactly."""
        examples = member.estimator.examples[positions]
        outputs = Recovered(examples, np.full(examples.shape[1], UNTOUCHED), self.precision)
        with np.errstate(all="ignore"):
            inputs = Chain((self.preprocessing, member.preprocessing)).invert(outputs)
        return outputs.blank(len(self.features)) if inputs is None else inputs

    def points(self, batch: Batch) -> list[Matrix]:
        """The batch in each member's model space."""
        shared = self.preprocessing.apply(batch.values, batch)
        spaces = [member.preprocessing.apply(shared, batch) for member in self.members]
        for member, points in zip(self.members, spaces, strict=True):
            if points is not batch.values and not np.abs(entries(points)).max(initial=0) <= LARGEST:
                message = f"preprocessing gives no usable number for it: a category is unknown, or {OVERFLOW}"
                self._refuse(batch, member, points, ~(largest_magnitudes(points) <= LARGEST), message)
            if not member.estimator.takes_negatives and entries(points).min(initial=0) < 0:
                negative = (points < 0) * points
                message = "the chi2 kernel takes no negative value, and this one is negative in model space."
                self._refuse(batch, member, negative, largest_magnitudes(negative) > 0, message)
        return spaces

    def _refuse(self, batch: Batch, member: Member, points: Matrix, rows: Vector, message: str) -> None:
        """Blames the feature behind each row's largest value, starting with the first such row's."""
        owners = np.full(len(rows), MIXED - 1)
        for block in blocks(len(rows), points.shape[1]):
            owners[block] = member.owners[np.abs(dense(points[block])).argmax(axis=1)]
        owner = owners[rows.argmax()]
        batch.refuse(None if owner == MIXED else self.feature_names[owner], rows & (owners == owner), message)

    @np.errstate(all="ignore")
    def predict(self, batch: Batch, details: bool = True) -> Outcome:
        size = max(len(self.features), row_size(self.members[0].estimator.examples))
        return Outcome.joined([self._predict(batch[block], details) for block in blocks(len(batch), size)])

    def _predict(self, batch: Batch, details: bool) -> Outcome:
        outcome = self.members[0].estimator.evaluate(self.points(batch)[0], details)
        self.review(outcome, batch)
        return outcome

    def review(self, outcome: Outcome, batch: Batch) -> None:
        """Refuse what overflowed, and warn where probabilities and labels part ways."""
        if outcome.overflowed is not None:
            batch.refuse(None, outcome.overflowed, OVERFLOW)
        if outcome.probabilities is not None:
            of_label = outcome.probabilities[np.arange(len(batch)), outcome.answers]
            message = "Another class than the prediction is more probable: the label comes from the decision values."
            batch.warn("probability_disagrees", None, outcome.probabilities.max(axis=1) > of_label + 1e-9, message)

    def labels(self, answers: Vector) -> list[Any]:
        classes = self.classes
        return [classes[position] for position in answers.tolist()] if classes else answers.tolist()

    def warm_up(self) -> None:
        """Do now whatever the first request would otherwise wait for."""
        _ = self.checker
        for member in self.members:
            examples = member.estimator.examples
            with np.errstate(all="ignore"):
                member.estimator.warm_up(examples[:1] if examples.shape[0] else np.zeros((1, examples.shape[1])))

    def work(self, explaining: bool) -> int:
        return sum(member.estimator.work(explaining) for member in self.members)
