"""A servable model: the user's features, the steps into model space, and the estimators that decide there."""

from collections.abc import Iterator
from dataclasses import field
from functools import cached_property
from typing import Any

import numpy as np

from kernelglass.arrays import (
    BLOCK_VALUES,
    Dense,
    Matrix,
    Vector,
    blocks,
    compact,
    dense,
    entries,
    largest_magnitudes,
    row_size,
)
from kernelglass.families.neighbors.voting import Neighbors
from kernelglass.families.svm.machine import Svm
from kernelglass.features.batch import Batch
from kernelglass.features.checking import LARGEST, Checker
from kernelglass.features.profile import Profile, profile_of
from kernelglass.features.schema import Category, Decoder, Feature, is_plain
from kernelglass.features.steps.compose import Chain
from kernelglass.features.steps.step import UNTOUCHED, Recovered, Step
from kernelglass.features.strings import Strings
from kernelglass.features.training import Training
from kernelglass.model.ensembles import Council, Rule, convene
from kernelglass.model.estimator import DIRECT_COST, Estimator, Outcome
from kernelglass.model.novelty import NEIGHBORS, NoveltyScale
from kernelglass.numerics.distances import Metric, Minkowski
from kernelglass.numerics.search.choice import choose_search
from kernelglass.parts import derived, part, require

MIXED = -1  # the owner of a column made from several features
OVERFLOW = "a value is so large that the model's arithmetic overflows."
SAMPLE_ROWS = 16
REST = -1  # the class position of "all other classes" in one-vs-rest
_REFUSALS = {"overflow": OVERFLOW, "alone": "no training row is within the model's radius, so it has no answer."}
_WARNINGS = {
    "no_neighbors": "No training row is within the model's radius, so the answer is its outlier label.",
    "probability_disagrees": "Another class is more probable than the prediction, which the decision values chose.",
}


def _some_of(count: int) -> Vector:
    # The legacy generator's stream is frozen, so the sample is the same with every NumPy.
    return np.random.RandomState(0).permutation(count)[:SAMPLE_ROWS]


@part("member")
class Member:
    """An estimator and its model space."""

    estimator: Estimator
    owners: Vector  # for each column of model space, the feature that it comes from
    column_names: Strings
    training_rows: Vector | None  # of its examples, where the file or attached data can say; -1 for a made-up one
    preprocessing: Step = Chain()  # its own, after the model's
    classes: tuple[int, ...] = ()  # in an ensemble, where its classes stand among the model's

    @property
    def metric(self) -> Metric:
        """What "near" means in its model space: its own distance, or else the Euclidean."""
        return self.estimator.metric if isinstance(self.estimator, Neighbors) else Minkowski(2.0)

    @property
    def has_own_space(self) -> bool:
        return not (isinstance(self.preprocessing, Chain) and not self.preprocessing.steps)

    @property
    def class_positions(self) -> tuple[int, ...]:
        return self.classes or tuple(range(self.estimator.class_count))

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
    rule: Rule | None = None  # how several members decide together
    outlier_label: Category | None = None

    def check(self) -> None:
        require(len(set(self.feature_names)) == len(self.features) > 0, "two features have one name")
        require(all(map(is_plain, (*self.classes, *self.feature_names))), "a class or a name cannot be put in JSON")
        require(self.outlier_label is None or is_plain(self.outlier_label), "the outlier label cannot be put in JSON")
        if self.rule is None:
            require(len(self.members) == 1, "it holds several estimators but no rule for them")
            require(len(self.classes) == self.members[0].estimator.class_count, "the classes do not fit the estimator")
        else:
            require(self.members and all(isinstance(m.estimator, Svm) for m in self.members), "a member is no SVM")
            shape = self._rehearsal.scores if self._rehearsal.probabilities is None else self._rehearsal.probabilities
            require(
                shape is not None and shape.size in (len(self.classes), 1) and len(self.classes) > 1,
                "the rule has other classes",
            )
        if self.training is not None:
            self.training.check_against(self.features)
        for member in self.members:
            positions = member.class_positions
            known = all(REST <= position < len(self.classes) for position in positions)
            require(known and len(positions) == member.estimator.class_count, "a member has unknown classes")
            if self.training is not None:
                rows = member.training_rows
                require(rows is not None and ((rows >= -1) & (rows < len(self.training.values))).all(), "a bad row")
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
        return self._rehearsal.probabilities is not None if self.rule else self.members[0].estimator.has_probabilities

    @property
    def has_scores(self) -> bool:
        if self.rule is not None:
            return self._rehearsal.scores is not None
        return isinstance(self.members[0].estimator, Svm) and self.task != "regression"

    @cached_property
    def _svms(self) -> list[Svm]:
        return [member.estimator for member in self.members if isinstance(member.estimator, Svm)]

    @cached_property
    def _rehearsal(self) -> Outcome:
        """What the rule makes of one row of zero values, which shows what it gives."""
        assert self.rule is not None
        return self.rule.combine([svm.decide(np.zeros((1, len(svm.intercepts)))) for svm in self._svms])

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @cached_property
    def takes_text(self) -> bool:
        return any(feature.type == "text" for feature in self.features)

    @cached_property
    def decoder(self) -> Decoder:
        return Decoder(self.features)

    @cached_property
    def checker(self) -> Checker:
        return Checker(self.features, self.named, self.profile)

    @derived
    def profile(self) -> Profile:
        complete = self.training is not None or not isinstance(self.members[0].estimator, Svm)
        return profile_of(self.features, self._known_values(), complete)

    def _known_values(self) -> Iterator[Dense]:
        if self.training is not None:
            values = self.training.values
            yield from (values[block] for block in blocks(*values.shape))
            return
        for member in self.members:
            examples = member.estimator.examples
            for block in blocks(examples.shape[0], max(row_size(examples), len(self.features))):
                values, doubtful = self._undo(member, block)
                # An imputed mean must not make a feature of 0s and 1s look fractional.
                yield np.where(doubtful & (values % 1 > 0), np.nan, values) if doubtful.any() else values

    @derived
    def novelty_scale(self) -> NoveltyScale | None:
        """In the first member's model space. None without a fair sample of the training data."""
        estimator = self.members[0].estimator
        if isinstance(estimator, Neighbors) and not self.resampled:
            return NoveltyScale.of(estimator.search)
        if self.training is None:
            return None
        metric = self.members[0].metric
        return NoveltyScale.of(choose_search(metric, compact(self._training_points(slice(None))[0]), NEIGHBORS))

    @derived
    def sample(self) -> tuple[Matrix, ...]:
        """For each member a few fixed rows in its model space: training rows if attached, else its own examples."""
        if self.training is not None:
            return tuple(self._training_points(_some_of(len(self.training.values))))
        return tuple(m.estimator.examples[_some_of(m.estimator.examples.shape[0])] for m in self.members)

    @np.errstate(all="ignore")
    def _training_points(self, rows: Vector | slice) -> list[Matrix]:
        assert self.training is not None
        return self.points(self.training.batch(rows, self.features))

    @property
    def scan_work(self) -> int:
        """The multiply-adds that measuring one point directly against every example is worth."""
        examples = self.members[0].estimator.examples
        return DIRECT_COST * examples.shape[0] * (row_size(examples) + 8)

    def recover(self, member: Member, positions: Vector) -> tuple[Dense, Dense]:
        """Some of a member's examples in the user's own units, as far as the steps can be undone exactly.

        The second array marks the values that equal an imputer's fill value.
        """
        if (kept := self._all_recovered[self.members.index(member)]) is None:
            return self._undo(member, positions)
        return kept[0][positions], kept[1][positions]

    @derived
    def _all_recovered(self) -> tuple[tuple[Dense, Dense] | None, ...]:
        """Kept where it is small, since undoing the steps takes longer than the rest of an explanation."""
        small = (0 < m.estimator.examples.shape[0] * self._values_each <= BLOCK_VALUES for m in self.members)
        wanted = (is_small and self.training is None for is_small in small)
        return tuple(self._undo(m, slice(None)) if keep else None for m, keep in zip(self.members, wanted, strict=True))

    @np.errstate(all="ignore")
    def _undo(self, member: Member, positions: Vector | slice) -> tuple[Dense, Dense]:
        examples = member.estimator.examples[positions]
        outputs = Recovered(examples, np.full(examples.shape[1], UNTOUCHED), self.precision)
        inputs = Chain((self.preprocessing, member.preprocessing)).invert(outputs) or outputs.blank(len(self.features))
        values = inputs.tidied()
        return values, np.zeros(values.shape, dtype=bool) if inputs.doubtful is None else inputs.doubtful

    def decode(self, feature: Feature, code: float) -> Any:
        """A training value as the user knows it."""
        if feature.type == "text" and self.training is not None and code == code:
            return self.training.texts[int(code)]
        return feature.decode(code)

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
        if len(batch) * self._values_each <= BLOCK_VALUES:
            return self._predict(batch, details)
        return Outcome.joined([self._predict(batch[block], details) for block in blocks(len(batch), self._values_each)])

    @cached_property
    def _values_each(self) -> int:
        return max(len(self.features), sum(row_size(member.estimator.examples) for member in self.members))

    def _predict(self, batch: Batch, details: bool) -> Outcome:
        spaces = self.points(batch)
        outcome = self.convene(spaces).outcome if self.rule else self.members[0].estimator.evaluate(spaces[0], details)
        self.review(outcome, batch)
        return outcome

    def convene(self, spaces: list[Matrix]) -> Council:
        """For a model of SVMs: each member's decision values and outcome, and the whole's."""
        if self.rule is not None:
            return convene(self.rule, self._svms, spaces)
        values = self._svms[0].values(spaces[0])
        outcome = self._svms[0].decide(values)
        return Council([values], [outcome], outcome)

    def review(self, outcome: Outcome, batch: Batch) -> None:
        """Refuse the rows that have no answer, and warn of answers that may surprise."""
        for flag, rows in outcome.flags.items():
            if flag in _REFUSALS:
                batch.refuse(None, rows, _REFUSALS[flag])
            batch.warn(flag, None, rows, _WARNINGS[flag])
        if outcome.probabilities is not None and outcome.scores is not None:
            of_label = outcome.probabilities[np.arange(len(batch)), np.maximum(outcome.answers, 0)]  # an outlier is -1
            rows = outcome.probabilities.max(axis=1) > of_label + 1e-9
            batch.warn("probability_disagrees", None, rows, _WARNINGS["probability_disagrees"])

    def labels(self, answers: Vector) -> list[Any]:
        """Position -1, or one past the classes, is the outlier label; that is None for the rest in one-vs-rest."""
        if not self.classes:
            return answers.tolist()
        labels = (*self.classes, self.outlier_label)
        return [labels[position] for position in answers.tolist()]

    def warm_up(self) -> None:
        """Do now whatever the first request would otherwise wait for."""
        _ = self.checker, self._all_recovered
        for member in self.members:
            examples = member.estimator.examples
            with np.errstate(all="ignore"):
                member.estimator.warm_up(examples[:1] if examples.shape[0] else np.zeros((1, examples.shape[1])))

    def work(self, explaining: bool) -> int:
        return self._works[explaining]

    @cached_property
    def _works(self) -> list[int]:
        return [sum(member.estimator.work(explaining) for member in self.members) for explaining in (False, True)]
