"""What a model knows of its training data: the attached rows if there are any, and else its estimators' examples."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kernelglass.core.arrays import (
    BLOCK_VALUES,
    Dense,
    Matrix,
    Vector,
    blocks,
    compact,
    complete_rows,
    row_size,
    widened,
)
from kernelglass.inputs.profile import Profile, profile_of
from kernelglass.inputs.training import Training
from kernelglass.model.novelty import NEIGHBORS, NoveltyScale
from kernelglass.model.pipeline import Pipeline
from kernelglass.model.structures import KernelDistance, KernelSearch, Structures
from kernelglass.numerics.search.choice import choose_search

SAMPLE_ROWS = 16


def _some_of(count: int) -> Vector:
    # The legacy generator's stream is frozen, so the sample is the same with every NumPy.
    return np.random.RandomState(0).permutation(count)[:SAMPLE_ROWS]


@dataclass(frozen=True)
class ReferenceRows:
    pipeline: Pipeline
    training: Training | None

    def profile(self) -> Profile:
        complete = self.training is not None or self.pipeline.members[0].estimator.traits.examples == "all"
        return profile_of(self.pipeline.features, self._known_values(), complete)

    def _known_values(self) -> Iterator[Dense]:
        if self.training is not None:
            values = self.training.values
            yield from (widened(values[block]) for block in blocks(*values.shape))
            return
        for member in self.pipeline.members:
            examples = member.examples
            for block in blocks(examples.shape[0], max(row_size(examples), len(self.pipeline.features))):
                values, doubtful = self.pipeline.undo(member, examples[block])
                # An imputed mean must not make a feature of 0s and 1s look fractional.
                yield np.where(doubtful & (values % 1 > 0), np.nan, values) if doubtful.any() else values

    def novelty_scale(self, resampled: bool) -> NoveltyScale | None:
        estimator = self.pipeline.members[0].estimator
        if not resampled and (search := estimator.search_of_all_rows()) is not None:
            return NoveltyScale.of(search)
        return self._new_novelty_scale(resampled)

    def _new_novelty_scale(self, resampled: bool) -> NoveltyScale | None:
        estimator = self.pipeline.members[0].estimator
        if self.training is not None:
            points = compact(self._training_points(self.training, slice(None))[0])
        elif estimator.traits.examples == "all" and not resampled:
            points = estimator.examples
        else:
            return None
        if estimator.traits.takes_missing:
            points = points[complete_rows(points)]  # the others have no distance
            if points.shape[0] <= NEIGHBORS:
                return None
        return NoveltyScale.of(choose_search(estimator.traits.metric, points, NEIGHBORS))

    def sample(self) -> tuple[Matrix, ...]:
        if self.training is not None:
            return tuple(self._training_points(self.training, _some_of(len(self.training.values))))
        return self._some_examples()

    def _some_examples(self) -> tuple[Matrix, ...]:
        return tuple(widened(member.examples[_some_of(member.examples.shape[0])]) for member in self.pipeline.members)

    @np.errstate(all="ignore")
    def _training_points(self, training: Training, rows: Vector | slice) -> list[Matrix]:
        return self.pipeline.points(training.batch(rows, self.pipeline.features))

    def recovered_examples(self) -> tuple[tuple[Dense, Dense] | None, ...]:
        """For each member with few examples, all of them in the user's units, unless data is attached."""
        most = 0 if self.training is not None else BLOCK_VALUES // self.pipeline.values_each
        return tuple(
            self.pipeline.undo(member, member.examples) if 0 < member.examples.shape[0] <= most else None
            for member in self.pipeline.members
        )


class StructureReference(ReferenceRows):
    """Strings, trees or graphs, which a model always holds."""

    training: Training

    def _new_novelty_scale(self, resampled: bool) -> NoveltyScale | None:
        own = self.pipeline.members[0].estimator.traits.structures
        assert own is not None
        return NoveltyScale.of(KernelSearch(KernelDistance(Structures(own.kernel, self.training.texts))))

    def sample(self) -> tuple[Matrix, ...]:
        return self._some_examples()
