"""From a model to a new version in the models folder: attach its training data, check its answers, write it."""

import logging
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kernelglass.core.arrays import Vector
from kernelglass.core.progress import progress, showing_progress
from kernelglass.core.quoting import listed
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.rows import RowArranger, as_list
from kernelglass.model import Model
from kernelglass.publishing.attach import attach
from kernelglass.publishing.attach_columns import with_metadata
from kernelglass.publishing.baseline import with_default_baseline
from kernelglass.publishing.coded_data import rows_in_names
from kernelglass.publishing.indexing import IndexAsked, index_asked, index_report, with_index
from kernelglass.publishing.live_check import check_against
from kernelglass.publishing.thresholds import with_threshold
from kernelglass.publishing.versions import Published, write_version
from kernelglass.registry.direct import settings_warnings
from kernelglass.registry.writing import check_name

__all__ = ["Published", "TrainingData", "check_name", "index_asked", "publish", "renumbered"]


@dataclass(frozen=True)
class TrainingData:
    instances: Any  # as in a request
    ids: Any = None
    targets: Any = None
    fitted_rows: Vector | None = None  # the positions of the rows that the fit saw, if it skipped some
    locate: Callable[[list[Fault]], list[Fault]] = list  # gives faults their lines and columns, if a file has the rows
    other_columns: tuple[str, ...] = ()  # those of a file that are neither features nor the ids or targets
    totals_remark: str | None = None  # for the user, if a file had totals that were passed over
    metadata: Any = None  # the columns to keep with the rows


def publish(
    model: Model,
    name: str,
    models: Path,
    data: TrainingData | None = None,
    estimator: Any = None,
    index: IndexAsked | None = None,
    report: Callable[[str], None] | None = None,
    threshold: float | None = None,
    positive: Any = None,
) -> Published:
    """`estimator` is the live one that the model was read from, if there is one. A failed check writes nothing.

    `report` is told what an `index` reached.
    """
    left_out: list[str] = []
    with showing_progress():
        if data is not None:
            progress("Attaching the training rows")
            try:
                left_out = _columns_left_out(model, data)
                data = replace(data, instances=rows_in_names(model, data.instances))
                model = renumbered(model, data.fitted_rows)
                model = attach(model, data.instances, data.ids, data.targets, data.fitted_rows)
                model = with_metadata(model, data.metadata)
            except InvalidInputError as error:
                raise InvalidInputError(data.locate(error.errors)) from None
        if estimator is not None:
            progress("Checking the answers")
            check_against(estimator, model, None if data is None else data.instances)
        model = with_threshold(model, threshold, positive)
        if index is not None:
            progress("Building the index")
            model = with_index(model, index)
        progress("Writing the version")
        model = with_default_baseline(model)
        published = write_version(model, name, models)
    if index is not None and report is not None:
        report(index_report(model))
    _warn_of_settings(published, model, report)
    if left_out:
        note = f"These columns of the data are not stored, as the model does not use them: {listed(left_out, 50)}."
        (report or logging.getLogger("kernelglass").warning)(note)
    return published


def _columns_left_out(model: Model, data: TrainingData) -> list[str]:
    ignored = RowArranger(model.features, model.named).ignored_keys(as_list(data.instances, model.features))
    unused = [feature.name for feature in model.features if feature.type == "unused"]
    # A frame's column is stored after all if it was given as the ids, the targets or metadata.
    kept = [getattr(column, "name", None) for column in (data.ids, data.targets)]
    kept += list(getattr(data.metadata, "columns", data.metadata if isinstance(data.metadata, dict) else ()))
    return [str(name) for name in (*data.other_columns, *ignored, *unused) if name not in kept]


def _warn_of_settings(published: Published, model: Model, report: Callable[[str], None] | None) -> None:
    """Say where the model's settings will miss the new version."""
    for note in settings_warnings(published.path, model):
        if report is None:
            warnings.warn(note, stacklevel=4)
        else:
            report(f"Warning: {note}")


def renumbered(model: Model, fitted_rows: Vector | None) -> Model:
    """So that `training_row` counts all rows of the data, and not only those that the fit saw."""
    if fitted_rows is None:
        return model
    members = (
        member if member.training_rows is None else replace(member, training_rows=fitted_rows[member.training_rows])
        for member in model.members
    )
    return replace(model, members=tuple(members))
