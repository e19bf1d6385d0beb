"""A model with rows added, relabelled and removed: its last step as if refitted, behind the same preprocessing.

An array that an edit does not change stays the same object.
"""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import compress
from typing import Any, cast

import numpy as np
from scipy.sparse import csr_array, vstack

from kernelglass.core.arrays import Matrix, Vector, blocks, fits_float32, is_sparse, same_bytes, stored_like, widened
from kernelglass.core.quoting import listed, quoted
from kernelglass.core.where import Where
from kernelglass.errors import Fault, ForbiddenError, InvalidInputError, NotEditableError
from kernelglass.examples.edit import Edit, Located, locate
from kernelglass.examples.labels import Labels, with_classes
from kernelglass.families.knn.model import Knn, Neighbors
from kernelglass.families.smoother.model import Smoother
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.metadata import Metadata
from kernelglass.inputs.strings import Strings
from kernelglass.inputs.training import Training
from kernelglass.model import Model
from kernelglass.model.structures import KernelDistance, Structures, positions
from kernelglass.numerics.approximate.recall import after_edit
from kernelglass.publishing.baseline import with_default_baseline

# What is derived without a look at the labels, and so outlasts a relabel.
_FROM_ROWS_ALONE = (
    "conventions",
    "profile",
    "novelty_scale",
    "sample",
    "search",
    "index_image",
    "usual_count",
    "_product",
    "_planes",
)
_CACHED_VALUES = 2**16
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")  # that JavaScript does not round


def why_not_editable(model: Model) -> str | None:
    if not isinstance(model.members[0].estimator, Neighbors | Smoother):
        return (
            f"A model of the kind {model.kind} cannot be edited, since its fit depends on all its rows together. "
            "Change the data, refit it and publish it again."
        )
    if model.rule is not None or model.resampled:
        return (
            "A model that is calibrated, one-vs-rest or fitted behind a sampler cannot be edited. "
            "Change the data, refit it and publish it again."
        )
    if model.training is None or model.training.ids is None:
        return "The model's rows have no ids, so it cannot be edited. Publish it with its data and --id, or ids=."
    return None


def rows_open_to(where: Where | None, model: Model, edit: Edit) -> Vector | None:
    """The mask of the rows that a key with this filter may edit. Refuses to add a row that it could not."""
    if not where:
        return None
    metadata, columns = None if model.training is None else model.training.metadata, listed(list(where))
    if metadata is None or not set(where) <= set(metadata.names):
        raise ForbiddenError(f"The key is limited to some rows by {columns}, which the model does not keep.")
    matches = metadata.take(np.arange(0)).appended([each.metadata for each in edit.add]).matching(where)
    if not matches.all():
        message = f"the key may add only rows that match its filter on {columns}."
        raise InvalidInputError([_with_id(Fault(int(matches.argmin()), "metadata", message), edit)])
    return metadata.matching(where)


@np.errstate(all="ignore")
def edited(model: Model, edit: Edit, visible: Vector | None = None, hidden: Collection[str] = ()) -> Model:
    """The model itself if the edit changes nothing. Any fault refuses the whole edit.

    Only the training rows in the mask `visible` can be named. No message shows a value of a feature in `hidden`.
    """
    if reason := why_not_editable(model):
        raise NotEditableError(reason)
    training, member = cast(Training, model.training), model.members[0]
    estimator, rows = cast(Neighbors | Smoother, member.estimator), cast(Vector, member.training_rows)
    located, labels = locate(edit, cast(Vector, training.ids), visible), Labels(model)
    answers = labels.read(edit)
    fitted = answers if model.target is None else model.target.forward(answers)
    first_added = len(edit.relabel)

    targets = _relabelled(estimator.targets, _examples_of(edit, located, rows), fitted)
    if not edit.add and not edit.remove and np.array_equal(targets, estimator.targets):
        return model
    estimator = replace(estimator, targets=targets)  # type: ignore[type-var]
    if training.targets is not None:
        training = replace(training, targets=_relabelled(training.targets, located.relabelled, answers))

    if edit.add or edit.remove:
        batch, points = _read_added(model, edit, hidden)
        stays = located.kept[rows]
        _require_enough(estimator, int(stays.sum()) + len(batch))
        # Without preprocessing the examples are the training values, and one array then serves as both.
        untouched = same_bytes(points, batch.values) and same_bytes(estimator.examples, training.values)
        are_values = untouched and not model.takes_text and np.array_equal(stays, located.kept)
        training = _training_after(model, training, located.kept, edit, batch, answers[first_added:])
        added_rows = located.kept.sum() + np.arange(len(batch))
        rows = np.append((np.cumsum(located.kept) - 1)[rows[stays]], added_rows)
        targets = np.append(targets[stays], fitted[first_added:])
        estimator = _estimator_after(estimator, stays, points, targets, training, rows, are_values)

    result = replace(model, members=(replace(member, estimator=estimator, training_rows=rows),), training=training)
    return with_default_baseline(with_classes(result, labels.classes) if model.classes else result)


def has_same_rows(model: Model, base: Model) -> bool:
    """Whether an edit of `base` has only relabelled."""
    mine, theirs = model.training, base.training
    same_values = mine is not None and theirs is not None and mine.values is theirs.values
    return same_values and model.members[0].examples is base.members[0].examples


def hand_on(base: Model, model: Model) -> None:
    """Give a model with the same rows what `base` has derived from them."""
    for old, new in (base, model), (base.members[0].estimator, model.members[0].estimator):
        vars(new).update({name: vars(old)[name] for name in _FROM_ROWS_ALONE if name in vars(old)})


def _examples_of(edit: Edit, located: Located, rows: Vector) -> list[list[int]]:
    """For each entry of `relabel`, its positions among the estimator's examples."""
    position_of = np.full(len(located.kept), -1)
    position_of[rows] = np.arange(len(rows))
    found = [[at for at in position_of[own].tolist() if at >= 0] for own in located.relabelled]
    advice = "was not in the fit, so it has no label. Remove it and add it in one edit."
    faults = [
        Fault(at, "relabel", f"{quoted(edit.relabel[at].id)} {advice}") for at, own in enumerate(found) if not own
    ]
    if faults:
        raise InvalidInputError(faults)
    return found


def _relabelled(targets: Vector, places: list[list[int]], values: Vector) -> Vector:
    changed = targets.astype(values.dtype)
    for own, value in zip(places, values, strict=False):
        changed[own] = value
    return changed


def _read_added(model: Model, edit: Edit, hidden: Collection[str]) -> tuple[Batch, Matrix]:
    """The new rows as they are stored, and in model space."""
    if not edit.add:
        return Batch(np.zeros((0, len(model.features)))), widened(model.members[0].examples[:0])
    try:
        batch = model.read([each.instance for each in edit.add], hidden)
        return batch, model.pipeline.points(batch)[0]
    except InvalidInputError as error:
        raise InvalidInputError([_with_id(fault, edit) for fault in error.errors]) from None


def _with_id(fault: Fault, edit: Edit) -> Fault:
    if fault.row is None:
        return fault
    return replace(fault, message=f"{fault.message} Its id is {quoted(edit.add[fault.row].id)}.")


def _require_enough(estimator: Neighbors | Smoother, count: int) -> None:
    fewest = estimator.k if isinstance(estimator, Knn) and estimator.task != "search" else 1
    if count < fewest:
        raise InvalidInputError(f"the edit leaves too few rows, since the model needs {fewest}. Remove fewer.")


def _training_after(
    model: Model, training: Training, kept: Vector, edit: Edit, batch: Batch, answers: Vector
) -> Training:
    values = _stacked(training.values, kept, batch.values)
    is_text = [feature.is_text for feature in model.features]
    codes = values[:, is_text]
    codes[int(kept.sum()) :] += len(training.texts)
    # Only the texts that a row still has are kept.
    present = ~np.isnan(codes)
    used, codes[present] = np.unique(codes[present].astype(np.intp), return_inverse=True)
    values[:, is_text] = codes
    texts = [*training.texts, *model.input.texts(batch)]
    return replace(
        training,
        values=values,
        texts=Strings.of(texts[position] for position in used.tolist()),
        ids=_ids_after(training, kept, edit),
        metadata=_metadata_after(training.metadata, kept, edit),
        targets=None if training.targets is None else np.append(training.targets[kept], answers),
    )


def _metadata_after(metadata: Metadata | None, kept: Vector, edit: Edit) -> Metadata | None:
    if metadata is not None:
        return metadata.take(kept).appended([each.metadata for each in edit.add])
    if given := [place for place, each in enumerate(edit.add) if each.metadata]:
        message = "the model keeps none. Leave it out, or publish the model with --keep."
        raise InvalidInputError([Fault(given[0], "metadata", message)])
    return None


def _ids_after(training: Training, kept: Vector, edit: Edit) -> Strings | Vector:
    """Numbers stay numbers until an id comes that is not one."""
    ids, added = cast(Strings | Vector, training.ids), [str(each.id) for each in edit.add]
    if isinstance(ids, Strings):
        return Strings.of([*compress(ids, kept.tolist()), *added])
    if all(map(_WHOLE_NUMBER.fullmatch, added)):
        return np.append(ids[kept], np.array(list(map(int, added)), dtype=np.int64))
    return Strings.of([*map(str, ids[kept].tolist()), *added])


def _estimator_after(
    estimator: Any, stays: Vector, points: Matrix, targets: Vector, training: Training, rows: Vector, are_values: bool
) -> Neighbors | Smoother:
    changes: dict[str, Any] = {"targets": targets}
    if (structures := estimator.traits.structures) is not None:
        texts = Strings.of(training.texts[int(position)] for position in training.values[rows, 0])
        changes |= {"metric": KernelDistance(Structures(structures.kernel, texts)), "examples": positions(len(rows))}
    else:
        points = stored_like(points, estimator.examples)
        changes["examples"] = training.values if are_values else _stacked(estimator.examples, stays, points)
    if not isinstance(estimator, Knn):
        return replace(estimator, **changes)
    exact = replace(estimator, **changes, k=min(estimator.k, len(rows)), index=None)
    return replace(exact, index=cast(Any, estimator.index and after_edit(estimator.index, stays, exact.search)))


def _stacked(matrix: Matrix, kept: Vector, added: Matrix) -> Matrix:
    rows = np.flatnonzero(kept)
    if is_sparse(matrix):
        whole = csr_array(vstack([matrix[rows], added], format="csr"), dtype=np.float64)
        whole.sum_duplicates()
        whole.eliminate_zeros()
        return whole
    # Rows in float32 stay so until one is added that would be rounded.
    whole = np.empty((len(rows) + len(added), matrix.shape[1]), matrix.dtype if fits_float32(added) else np.float64)
    for block in blocks(len(rows), matrix.shape[1], _CACHED_VALUES):
        whole[block] = matrix[rows[block]]
    whole[len(rows) :] = added
    return whole
