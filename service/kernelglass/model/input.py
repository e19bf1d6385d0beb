"""What a model takes: rows of features, or one string, tree or graph. Each knows how it is read, costed and shown."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np

from kernelglass.core.arrays import Matrix, Vector, complete_rows
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.checking import Checker
from kernelglass.inputs.conventions import Conventions, conventions_of
from kernelglass.inputs.profile import Profile
from kernelglass.inputs.schema import Feature
from kernelglass.inputs.structure_checking import StructureChecker
from kernelglass.inputs.training import Training
from kernelglass.model.member import Member
from kernelglass.model.novelty import NoveltyScale
from kernelglass.model.pipeline import Pipeline, StructurePipeline
from kernelglass.model.reference import ReferenceRows, StructureReference
from kernelglass.model.structures import KernelSearch
from kernelglass.numerics.structured.kernel import StructuredKernel


class Cost(NamedTuple):
    """Of one instance."""

    work: int  # multiply-adds
    values: int  # in the reply


class Asked(NamedTuple):
    """What a request wants for each instance, as far as the cost of that depends on the instance."""

    explanation: bool = False
    shared_decisions: int = 0  # those that are shared out among an instance's letters or nodes
    novelty: NoveltyScale | None = None


@dataclass(frozen=True)
class Input:
    """Rows of numbers, categories and texts."""

    features: tuple[Feature, ...]
    named: bool
    members: tuple[Member, ...]
    training: Training | None

    has_columns: ClassVar[bool] = True  # to be named, shown as a vector, changed or compared with a baseline
    is_read_before_costing: ClassVar[bool] = False
    pipeline_class: ClassVar[type[Pipeline]] = Pipeline
    reference_class: ClassVar[type[ReferenceRows]] = ReferenceRows

    def conventions(self) -> Conventions | None:
        return None

    def checker(self, profile: Profile, conventions: Conventions | None) -> Checker | StructureChecker:
        return Checker(self.features, self.named, profile)

    def cost(self, instances: Any, usual: Cost, asked: Asked) -> Cost:
        """Of the mean instance. `usual` is the estimate that was made without looking at any."""
        return usual

    def describe(self, hidden: Collection[str]) -> dict[str, Any]:
        """Its entries in the card."""
        return {}

    def shown(self, points: Matrix) -> dict[str, list[Any]]:
        """Its fields in an explanation that includes features, with a value for each point."""
        return {}

    def texts(self, batch: Batch) -> Sequence[str]:
        return batch.texts

    def trial_texts(self) -> list[Any]:
        """The texts of a batch that tries the model out."""
        return ["text"]

    def complete_rows(self, points: Matrix) -> Vector:
        """The positions of the points that have no missing value."""
        return complete_rows(points)


@dataclass(frozen=True)
class StructureInput(Input):
    """Strings, trees or graphs, which a kernel compares as they are."""

    training: Training
    kernel: StructuredKernel

    has_columns = False
    is_read_before_costing = True
    pipeline_class = StructurePipeline
    reference_class = StructureReference

    def conventions(self) -> Conventions:
        return conventions_of(self.kernel, self.training.texts)

    def checker(self, profile: Profile, conventions: Conventions | None) -> StructureChecker:
        return StructureChecker(self.features[0], self.named, self.kernel, conventions)

    def cost(self, instances: Batch, usual: Cost, asked: Asked) -> Cost:
        work = shares = 0
        for item in instances.texts:
            for member in self.members:
                work += member.estimator.work_on(item, asked.explanation, asked.shared_decisions)
            if asked.novelty is not None:
                work += cast(KernelSearch, asked.novelty.search).work_on(item)
            if asked.shared_decisions:
                # No item has more letters or nodes than its text has characters.
                shares += len(self.members) * asked.shared_decisions * len(self.kernel.text(item))
        return Cost(work // len(instances), usual.values + shares // len(instances))

    def describe(self, hidden: Collection[str]) -> dict[str, Any]:
        # An alphabet is taken from the training data, as categories are.
        options = self.kernel.options()
        return {"kernel": {name: value for name, value in options.items() if name != "alphabet" or not hidden}}

    def shown(self, points: Matrix) -> dict[str, list[Any]]:
        return {"structure": list(map(self.kernel.shown, points[:, 0]))}

    def texts(self, batch: Batch) -> Sequence[str]:
        return list(map(self.kernel.text, batch.texts))

    def trial_texts(self) -> list[Any]:
        return self.kernel.read_all(list(self.training.texts))

    def complete_rows(self, points: Matrix) -> Vector:
        return np.arange(len(points))
