"""A model as it is stored: the user's features, the steps into model space, and the estimators that decide there."""

import json
from collections.abc import Collection
from dataclasses import field
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector
from kernelglass.core.parts import derived, later, part, require, walk
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.checking import Checker
from kernelglass.inputs.conventions import Conventions
from kernelglass.inputs.profile import Profile
from kernelglass.inputs.schema import STRUCTURES, Category, Decoder, Feature, is_plain
from kernelglass.inputs.steps.donors import ImputeFromDonors
from kernelglass.inputs.steps.step import Step
from kernelglass.inputs.steps.text import CountTerms
from kernelglass.inputs.structure_checking import StructureChecker
from kernelglass.inputs.training import Training
from kernelglass.model.baseline import StoredBaseline
from kernelglass.model.deciding.ensembles import Rule
from kernelglass.model.deciding.threshold import Threshold
from kernelglass.model.estimator import Estimator, Traits
from kernelglass.model.first_index_check import FirstIndexCheck
from kernelglass.model.input import Input, StructureInput
from kernelglass.model.member import MIXED, REST, Member
from kernelglass.model.novelty import NoveltyScale
from kernelglass.model.pipeline import Pipeline
from kernelglass.model.reference import ReferenceRows
from kernelglass.model.scaling_check import ScalingCheck
from kernelglass.model.target import TargetTransform
from kernelglass.model.tasks import TASKS, Task
from kernelglass.model.vocabulary import Vocabulary
from kernelglass.numerics.distances import Metric

E = TypeVar("E", bound=Estimator)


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
    target: TargetTransform | None = later(None)  # what was done to a regression's targets before the fit
    threshold: Threshold | None = later(None)
    baseline: StoredBaseline | None = later(None)  # without one, attributions compare with `sample`
    class_codes: tuple[Category, ...] = later(())  # what stood for each class in the fit, if it was named afterwards

    def check(self) -> None:
        require(len(set(self.feature_names)) == len(self.features) > 0, "two features have one name")
        require(all(map(is_plain, (*self.classes, *self.feature_names))), "a class or a name cannot be put in JSON")
        require(self.outlier_label is None or is_plain(self.outlier_label), "the outlier label cannot be put in JSON")
        require(len(self.members) == 1 or self.rule is not None, "it holds several estimators but no rule for them")
        require(len({member.estimator.kind for member in self.members}) == 1, "its estimators are not of one kind")
        require(len(self.classes) == self.traits.class_count, "the classes do not fit the estimator")
        require(len(self.class_codes) in (0, len(self.classes)), "the codes do not fit the classes")
        self._check_structures()
        if self.target is not None:
            require(self.target.steps and self.task == "regression", "its target cannot be transformed")
        if self.threshold is not None:
            has_measure = self.traits.scores if self.threshold.on == "score" else self.traits.probabilities
            require(has_measure and not self.why_no_threshold(), "its threshold does not fit it")
        self.task_type.check(self)
        if self.training is not None:
            self.training.check_against(self.features)
            own = self.training.classes
            require(own is None or np.isin(own, range(len(self.classes))).all(), "a training row has an unknown class")
        if self.baseline is not None:
            self.baseline.check_against(self.members)
        for member in self.members:
            positions = member.class_positions
            known = all(REST <= position < len(self.classes) for position in positions)
            require(known and len(positions) == member.estimator.traits.class_count, "a member has unknown classes")
            if self.training is not None:
                rows = member.training_rows
                require(rows is not None and ((rows >= -1) & (rows < len(self.training.values))).all(), "a bad row")
            require(
                member.owners.min() >= MIXED and member.owners.max() < len(self.features), "a column has no feature"
            )

    def why_no_threshold(self) -> str | None:
        if self.task != "classification":
            return f"a threshold chooses between two classes, and this model's task is {self.task}"
        if len(self.classes) != 2:
            return f"a threshold chooses between two classes, and this model has {len(self.classes)}"
        return None if self.outlier_label is None else "a threshold would overrule this model's outlier label"

    def describe_threshold(self) -> dict[str, Any] | None:
        cut = self.threshold
        return None if cut is None else {"value": cut.value, "positive": self.classes[cut.positive], "on": cut.on}

    def _check_structures(self) -> None:
        types = [feature.type for feature in self.features]
        each = [member.estimator.traits.structures for member in self.members]
        if each[0] is None:
            require(not any(each) and set(types).isdisjoint(STRUCTURES), "a feature has no kernel")
            return
        kernel = each[0].kernel
        require(types == [kernel.type] and self.training is not None, "the kernel does not fit the feature")
        require(all(own and own.kernel.options() == kernel.options() for own in each), "its kernels differ")

    @property
    def kind(self) -> str:
        return self.members[0].estimator.kind

    @property
    def task(self) -> str:
        return self.members[0].estimator.task

    @cached_property
    def task_type(self) -> Task:
        require(self.task in TASKS, "its task is unknown")
        return TASKS[self.task]

    def estimators(self, of_class: type[E]) -> list[E]:
        """Each member's, for a family, which knows their class."""
        return [cast(E, member.estimator) for member in self.members]

    @cached_property
    def traits(self) -> Traits:
        """The first estimator's, with the classes, scores and probabilities of the whole."""
        each = [member.estimator.traits for member in self.members]
        return each[0] if self.rule is None else self.rule.traits(each)

    @property
    def has_one_value(self) -> bool:
        """Whether all comes down to one decision or sum, between two classes."""
        return len(self.classes) == 2 and len(self.members) == 1 and self.members[0].estimator.traits.scores

    @cached_property
    def calibration(self) -> dict[str, Any] | None:
        return None if self.rule is None else self.rule.calibration(self.has_one_value)

    @cached_property
    def exact(self) -> bool:
        return all(member.estimator.traits.exact for member in self.members)

    @property
    def knows_no_rows(self) -> bool:
        return self.training is None and self.traits.examples == "none"

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @cached_property
    def takes_text(self) -> bool:
        return any(feature.is_text for feature in self.features)

    @cached_property
    def input(self) -> Input:
        structures = self.members[0].estimator.traits.structures
        if structures is None:
            return Input(self.features, self.named, self.members, self.training)
        assert self.training is not None
        return StructureInput(self.features, self.named, self.members, self.training, structures.kernel)

    @cached_property
    def decoder(self) -> Decoder:
        return Decoder(self.features)

    @cached_property
    def checker(self) -> Checker | StructureChecker:
        return self.input.checker(self.profile, self.conventions)

    @derived
    def conventions(self) -> Conventions | None:
        """None unless the model takes strings, trees or graphs."""
        return self.input.conventions()

    @cached_property
    def vocabularies(self) -> list[Vocabulary]:
        texts = [(at, feature.name) for at, feature in enumerate(self.features) if feature.type == "text"]
        return [Vocabulary(name, at, self.text_steps, self.members) for at, name in texts]

    def unread_rows(self, batch: Batch) -> Vector:
        """A mask of those with a text in which no word is known, for a batch that has been through the steps."""
        return np.any([np.zeros(len(batch), bool), *(each.unread(batch) for each in self.vocabularies)], axis=0)

    @cached_property
    def pipeline(self) -> Pipeline:
        return self.input.pipeline_class(self.features, self.preprocessing, self.members, self.precision)

    @cached_property
    def _scaling_check(self) -> ScalingCheck | None:
        return ScalingCheck.of(self.pipeline, self.training)

    @cached_property
    def _first_index_check(self) -> FirstIndexCheck | None:
        in_doubt = self.features[0].index_in_doubt
        return FirstIndexCheck.of(self.members[0].examples, len(self.features)) if in_doubt else None

    def read(self, instances: Any, hidden: Collection[str] = ()) -> Batch:
        """A caller's instances, after every check."""
        batch = self.checker.read(instances, hidden)
        self.refuse_misread_rows(batch)
        if hidden:
            self._refuse_revealing_gaps(batch, hidden)
        return batch

    def _refuse_revealing_gaps(self, batch: Batch, hidden: Collection[str]) -> None:
        """A gap that is filled from one training row carries that row's value into the answer."""
        for imputer in self._single_donor_imputers:
            for feature, values in zip(self.features, batch.values.T, strict=False):
                gaps = np.isnan(values) | (values == imputer.marker)
                if feature.type == "number" and feature.name in hidden and gaps.any():
                    message = "it is redacted, and a gap would be filled with a training row's value. Send a number."
                    batch.refuse(feature.name, gaps, message)

    @cached_property
    def _single_donor_imputers(self) -> list[ImputeFromDonors]:
        steps = walk((self.preprocessing, *(member.preprocessing for member in self.members)))
        return [step for step in steps if isinstance(step, ImputeFromDonors) and (step.count == 1 or step.by_distance)]

    def refuse_misread_rows(self, batch: Batch) -> None:
        """Those that are well formed, but plainly not laid out or scaled as the training rows were."""
        if self._first_index_check is not None:
            self._first_index_check.refuse_shifted_rows(batch)
        if self._scaling_check is not None:
            self._scaling_check.refuse_raw_rows(batch)

    @property
    def _reference(self) -> ReferenceRows:
        return self.input.reference_class(self.pipeline, self.training)

    @derived
    def profile(self) -> Profile:
        return self._reference.profile()

    @derived
    def novelty_scale(self) -> NoveltyScale | None:
        """In the first member's model space. None without a fair sample of the training data."""
        return self._reference.novelty_scale(self.resampled)

    @derived
    def sample(self) -> tuple[Matrix, ...]:
        """For each member a few fixed rows in its model space: training rows if attached, else its own examples."""
        return self._reference.sample()

    @derived
    def _recovered(self) -> tuple[tuple[Dense, Dense] | None, ...]:
        """Kept, since undoing the steps takes longer than the rest of an explanation."""
        return self._reference.recovered_examples()

    def recover(self, member: Member, positions: Vector) -> tuple[Dense, Dense]:
        """`Pipeline.undo` for some of a member's examples."""
        if (kept := self._recovered[self.members.index(member)]) is None:
            return self.pipeline.undo(member, member.examples[positions])
        return kept[0][positions], kept[1][positions]

    def decode(self, feature: Feature, code: float) -> Any:
        """A training value as the user knows it."""
        if feature.is_text and self.training is not None and code == code:
            text = self.training.texts[int(code)]
            return json.loads(text) if feature.type == "graph" else text
        return feature.decode(code)

    def row_numbers(self, rows: Vector) -> Vector:
        """Training rows as replies number them."""
        return rows

    def labels(self, answers: Vector) -> list[Any]:
        return self.task_type.labels(self, answers)

    @cached_property
    def class_labels(self) -> Vector:
        return np.array((*self.classes, self.outlier_label), dtype=object)

    def warm_up(self) -> None:
        """Do now whatever the first request would otherwise wait for."""
        _ = self.checker, self.vocabularies, self._recovered, self._scaling_check, self._first_index_check
        for member in self.members:
            examples = member.examples
            with np.errstate(all="ignore"):
                member.estimator.warm_up(examples[:1] if examples.shape[0] else np.zeros((1, examples.shape[1])))

    def work(self, explaining: bool) -> int:
        return self._works[explaining]

    @cached_property
    def terms_a_character(self) -> int:
        """The most n-grams that one character of a text adds."""
        return max(sum(each.longest - each.shortest + 1 for each in self.text_steps), 1)

    @cached_property
    def text_steps(self) -> list[CountTerms]:
        parts = walk((self.preprocessing, *(member.preprocessing for member in self.members)))
        return [each for each in parts if isinstance(each, CountTerms)]

    @cached_property
    def slowness(self) -> int:
        parts = walk(tuple(member.estimator for member in self.members))
        return max((each.slowness for each in parts if isinstance(each, Metric)), default=1)

    @cached_property
    def _works(self) -> list[int]:
        steps = walk((self.preprocessing, *(member.preprocessing for member in self.members)))
        before = sum(step.work for step in steps if isinstance(step, Step))
        return [
            before + sum(member.estimator.work(explaining) for member in self.members) for explaining in (False, True)
        ]
