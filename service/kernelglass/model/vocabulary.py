"""The words that a model knows, and the rows whose text has none of them."""

from collections.abc import Sequence

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.steps.text import CountTerms
from kernelglass.model.member import MIXED, Member


class Vocabulary:
    """Of one text feature."""

    def __init__(self, feature: str, position: int, steps: Sequence[CountTerms], members: Sequence[Member]) -> None:
        self.feature, self.position = feature, position
        self.steps = [step for step in steps if step.feature == feature]
        counted = {term for step in self.steps for term in step.terms}
        columns = set[str]()
        for member in members:
            owned = np.isin(member.owners, (position, MIXED)).tolist()
            columns.update(name for name, is_owned in zip(member.column_names, owned, strict=True) if is_owned)
        # A selector may have dropped some. Where a step mixes the columns, every word still counts.
        self.words = columns if columns <= counted else counted
        self._used = [np.fromiter(map(self.words.__contains__, step.terms), float) for step in self.steps]

    def unread(self, batch: Batch) -> Vector:
        """A mask of the rows with no known word, for a batch that has been through the steps."""
        unread = np.full(len(batch), bool(self.steps))
        for step, used in zip(self.steps, self._used, strict=True):
            unread &= batch.term_counts[step] @ used == 0
        if batch.values.shape[1] > 1:  # beside other features, a blank text is an ordinary value
            for row in np.flatnonzero(unread).tolist():
                unread[row] = bool(batch.texts[int(batch.values[row, self.position])].strip())
        return unread
