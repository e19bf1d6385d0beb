"""From the user's features into each member's model space, and back."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernelglass.core.arrays import (
    NARROW,
    Dense,
    Matrix,
    Vector,
    blocks,
    dense,
    entries,
    largest_magnitudes,
    row_size,
    widened,
    with_entries,
)
from kernelglass.core.masks import is_shorter_than
from kernelglass.errors import InvalidInputError
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.checking import LARGEST
from kernelglass.inputs.schema import Feature
from kernelglass.inputs.steps.compose import Chain
from kernelglass.inputs.steps.step import UNTOUCHED, Recovered, Step
from kernelglass.model.member import MIXED, Member
from kernelglass.model.structures import as_points

OVERFLOW = "a value is so large that the model's arithmetic overflows."


@dataclass(frozen=True)
class Pipeline:
    features: tuple[Feature, ...]
    shared: Step  # before each member's own steps
    members: tuple[Member, ...]
    precision: float

    @cached_property
    def values_each(self) -> int:
        """About how many values an instance takes up on its way."""
        return max(len(self.features), sum(map(self._row_size, self.members)))

    @np.errstate(all="ignore")
    def _row_size(self, member: Member) -> int:
        count, width = member.examples.shape
        if not count and width > NARROW:  # no example shows whether its rows are sparse, so an empty one is tried
            blank = Batch(np.zeros((1, len(self.features))), [""])
            with suppress(InvalidInputError):
                points = member.preprocessing.apply(self.shared.apply(blank.values, blank), blank)
                return min(row_size(points) + NARROW, width)
        return row_size(member.examples)

    def points(self, batch: Batch) -> list[Matrix]:
        """The batch in each member's model space."""
        shared = self.shared.apply(batch.values, batch)
        spaces = []
        for member in self.members:
            points = member.preprocessing.apply(shared, batch)
            spaces.append(points)
            if points is not batch.values and not is_shorter_than(entries(points), LARGEST):
                self._refuse_unusable(batch, member, points)
            if (refuser := member.estimator.traits.refuses_negatives) and entries(points).min(initial=0) < 0:
                negative = (points < 0) * points
                message = f"{refuser} takes no negative value, and this one is negative in model space."
                self._refuse(batch, member, negative, largest_magnitudes(negative) > 0, message)
        return spaces

    def _refuse_unusable(self, batch: Batch, member: Member, points: Matrix) -> None:
        if member.estimator.traits.takes_missing:
            points = with_entries(points, np.where(np.isnan(entries(points)), 0, entries(points)))
        if (rows := ~(largest_magnitudes(points) <= LARGEST)).any():
            message = f"preprocessing gives no usable number for it: a category is unknown, or {OVERFLOW}"
            self._refuse(batch, member, points, rows, message)

    def _refuse(self, batch: Batch, member: Member, points: Matrix, rows: Vector, message: str) -> None:
        """Blames the feature behind each row's largest value, starting with the first such row's."""
        owners = np.full(len(rows), MIXED - 1)
        for block in blocks(len(rows), points.shape[1]):
            owners[block] = member.owners[np.abs(dense(points[block])).argmax(axis=1)]
        owner = owners[rows.argmax()]
        batch.refuse(None if owner == MIXED else self.features[owner].name, rows & (owners == owner), message)

    @np.errstate(all="ignore")
    def undo(self, member: Member, points: Matrix) -> tuple[Dense, Dense]:
        """Points in the user's own units, as far as the steps can be undone exactly, and else NaN.

        The second array marks the values that equal an imputer's fill value.
        """
        outputs = Recovered(widened(points), np.full(points.shape[1], UNTOUCHED), self.precision)
        inputs = Chain((self.shared, member.preprocessing)).invert(outputs) or outputs.blank(len(self.features))
        values = inputs.tidied()
        return values, np.zeros(values.shape, dtype=bool) if inputs.doubtful is None else inputs.doubtful


class StructurePipeline(Pipeline):
    """Strings, trees and graphs go through no steps."""

    def points(self, batch: Batch) -> list[Matrix]:
        items = [batch.texts[position] for position in batch.values[:, 0].astype(np.intp).tolist()]
        return [as_points(items)] * len(self.members)
