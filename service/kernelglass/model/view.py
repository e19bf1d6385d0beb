"""A model restricted to some of its training rows. The rest of the code takes it as any model."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from kernelglass.core.arrays import Matrix, Vector
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.schema import Feature
from kernelglass.inputs.strings import Strings
from kernelglass.inputs.training import Training
from kernelglass.model.model import Model

# They tell how instances are read, which no filter changes.
_SHARED = ("conventions", "vocabularies", "_scaling_check", "_first_index_check")


class Filterable:
    """An estimator that is nothing but its examples, so that some of them are an estimator too."""

    def among(self, positions: Vector) -> Self:
        """As if it had been fitted on these examples alone."""
        raise NotImplementedError

    def deciding(self, point: Matrix, k: int | None) -> Vector | None:
        """Examples that give this point the same answer as all do, even with one left out. None if it takes all."""
        return None

    @property
    def rows_needed(self) -> int:
        """How many examples an answer takes."""
        return 1


@dataclass(frozen=True, eq=False, kw_only=True)
class View(Model):
    """It is no part, so it can never be stored in the place of the whole model."""

    numbers: Vector  # each of its training rows' place in the whole model's
    rows_needed: int  # by the whole model's estimator
    lost_index: bool  # the whole model's search is not exact

    def row_numbers(self, rows: Vector) -> Vector:
        return self.numbers[rows]

    @cached_property
    def own_categories(self) -> dict[int, Vector]:
        """For each category feature, the codes that its rows have. The others were learned from other rows."""
        assert self.training is not None
        columns = zip(self.features, self.training.values.T, strict=True)
        return {
            column: np.unique(codes[codes >= 0]).astype(np.intp)
            for column, (feature, codes) in enumerate(columns)
            if feature.type == "category"
        }

    def read(self, instances: Any, hidden: Collection[str] = ()) -> Batch:
        """No message lists categories, since some are those of other rows."""
        return super().read(instances, self._category_names.union(hidden))

    @cached_property
    def _category_names(self) -> frozenset[str]:
        return frozenset(self.feature_names[column] for column in self.own_categories)


def why_no_filter(model: Model) -> str | None:
    member = model.members[0]
    if not isinstance(member.estimator, Filterable):
        return "only a kNN, radius, search or smoother model can answer from some of its rows"
    if model.rule is not None:
        return "its calibration or one-vs-rest was fitted on all its rows"
    if model.training is None or member.training_rows is None:
        return "its training data is not attached"
    if model.resampled:
        return "a sampler changed its training rows"
    return None


def view_of(model: Model, positions: Vector) -> View:
    """With only the examples at these positions, which ascend. Ask `why_no_filter` first."""
    (member,) = model.members
    assert isinstance(member.estimator, Filterable)
    assert member.training_rows is not None
    assert model.training is not None
    rows, own_rows = np.unique(member.training_rows[positions], return_inverse=True)
    kept = {each.name: getattr(model, each.name) for each in fields(Model)}
    kept["members"] = (replace(member, estimator=member.estimator.among(positions), training_rows=own_rows),)
    kept["training"] = _training_among(model.training, rows, model.features)
    kept["baseline"] = None  # It may hold other rows.
    rows_needed, lost_index = member.estimator.rows_needed, not model.exact
    if isinstance(model, View):
        rows_needed, lost_index = model.rows_needed, model.lost_index
    view = View(**kept, numbers=model.row_numbers(rows), rows_needed=rows_needed, lost_index=lost_index)
    vars(view).update({name: getattr(model, name) for name in _SHARED})
    return view


def _training_among(training: Training, rows: Vector, features: tuple[Feature, ...]) -> Training:
    values, ids = training.values[rows], training.ids
    is_text = [feature.is_text for feature in features]
    codes = values[:, is_text]
    present = ~np.isnan(codes)
    used, codes[present] = np.unique(codes[present], return_inverse=True)
    values[:, is_text] = codes
    if ids is not None:
        ids = Strings.of(training.ids_of(rows)) if isinstance(ids, Strings) else ids[rows]
    return Training(
        values=values,
        texts=Strings.of(training.texts[int(position)] for position in used.tolist()),
        ids=ids,
        targets=None if training.targets is None else training.targets[rows],
        metadata=None if training.metadata is None else training.metadata.take(rows),
    )
