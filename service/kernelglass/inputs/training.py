"""Training data that the user attached to a model."""

from typing import Any

import numpy as np

from kernelglass.core.arrays import Dense, Vector, blocks
from kernelglass.core.parts import later, part, require
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.metadata import Metadata
from kernelglass.inputs.schema import Feature
from kernelglass.inputs.strings import Strings


@part("training")
class Training:
    values: Dense  # a row of codes for each training row, as `schema` describes them; float32 if a kNN's rows are
    texts: Strings
    ids: Strings | Vector | None = None
    targets: Vector | None = None  # in regression
    # Only for an estimator without examples, whose explanations may name any row:
    classes: Vector | None = later(None)  # each row's position in the model's classes
    skipped: Vector | None = later(None)  # the rows that the fit did not see
    # For any estimator:
    metadata: Metadata | None = later(None)

    def check_against(self, features: tuple[Feature, ...]) -> None:
        count = len(self.values)
        require(self.values.shape == (count, len(features)) and count > 0, "the training data does not fit")
        require(self.values.dtype in (np.float64, np.float32), "the training values are no floats")
        infinite = (np.isinf(self.values[block]).any() for block in blocks(*self.values.shape))
        require(not any(infinite), "a training value is not finite")
        for column in (self.ids, self.targets, self.classes):
            require(column is None or len(column) == count, "the ids or targets do not fit the training data")
            numbers = isinstance(column, np.ndarray)
            require(not numbers or (np.ndim(column) == 1 and np.isfinite(column).all()), "an id or target is no number")  # type: ignore[arg-type]
        require(self.metadata is None or len(self.metadata) == count, "the metadata does not fit the training data")
        positions = self.values[:, [feature.is_text for feature in features]]
        require(not ((positions < 0) | (positions >= len(self.texts))).any(), "a training text is not there")

    @property
    def fitted_rows(self) -> Vector:
        return np.setdiff1d(np.arange(len(self.values)), () if self.skipped is None else self.skipped)

    def ids_of(self, rows: Vector) -> list[Any]:
        if isinstance(self.ids, Strings):
            return [self.ids[row] for row in rows.tolist()]
        return [None] * len(rows) if self.ids is None else self.ids[rows].tolist()

    def batch(self, rows: Vector | slice, features: tuple[Feature, ...]) -> Batch:
        """These rows as if a caller had sent them."""
        batch = Batch(np.array(self.values[rows], dtype=np.float64))
        for column, feature in enumerate(features):
            if feature.type == "unused":
                batch.values[:, column] = 0
            elif feature.type == "text":
                present = np.flatnonzero(~np.isnan(batch.values[:, column]))
                texts = [self.texts[int(position)] for position in batch.values[present, column]]
                batch.values[present, column] = len(batch.texts) + np.arange(len(texts))
                batch.texts += texts
        return batch


def metadata_names(training: Training | None) -> tuple[str, ...]:
    """Of the columns that are kept with a model's rows."""
    return () if training is None or training.metadata is None else training.metadata.names
