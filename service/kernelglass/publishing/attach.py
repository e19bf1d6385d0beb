"""Attaching training data: each of a model's examples must be found, by value, among the user's rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from kernelglass.core.arrays import (
    Dense,
    Matrix,
    Vector,
    blocks,
    dense,
    fits_float32,
    is_sparse,
    same_bytes,
    stored_like,
    widened,
)
from kernelglass.core.parts import walk
from kernelglass.errors import InvalidInputError
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.checking import Checker
from kernelglass.inputs.rows import as_list
from kernelglass.inputs.steps.compose import Chain
from kernelglass.inputs.strings import Strings
from kernelglass.inputs.training import Training
from kernelglass.model import MIXED, REST, Member, Model
from kernelglass.model.sums import SumOfTerms
from kernelglass.publishing.attach_columns import read_ids, read_targets
from kernelglass.publishing.attach_matching import NO_ROW, Matcher
from kernelglass.publishing.attach_misses import misses_widely

_SHARE_OF_RANGE = 1e-5  # of a column, within which two values count as one; svm-scale keeps six digits
_SINGLE = float(np.finfo(np.float32).eps)
_LARGEST_SINGLE = float(np.finfo(np.float32).max)
_MOST_SPARSE_CELLS = 2**27


def attach(model: Model, data: Any, ids: Any = None, targets: Any = None, fitted_rows: Vector | None = None) -> Model:
    """`data` holds instances as in a request. `fitted_rows` are those that the fit saw, if it skipped some."""
    if not model.input.has_columns:
        raise InvalidInputError("a model of strings, trees or graphs already has its training data. Give none.")
    if hasattr(data, "toarray") and data.shape[0] * data.shape[1] > _MOST_SPARSE_CELLS:
        raise InvalidInputError(
            "the sparse data is too large to attach, since attached rows are kept in full. "
            "Put the step that made it in the pipeline and attach that step's input, or publish without data."
        )
    instances = as_list(data, model.features)
    batch, spaces = _read_in_float32(model, instances) or _read_in_float64(model, instances)
    examples = model.members[0].examples
    # Rows that are the examples themselves are stored once.
    values = examples if model.kind == "knn" and same_bytes(batch.values, examples) else batch.values
    kept_ids = None if ids is None else read_ids(ids, len(batch))
    answers = None if targets is None else read_targets(model, targets, len(batch))
    with np.errstate(all="ignore"):
        members_and_spaces = zip(model.members, spaces, strict=True)
        rows = [_rows_of(model, member, points, values, answers) for member, points in members_and_spaces]
        _refuse_wide_misses(model, spaces, as_fitted(model, answers)[0])
    _refuse_unmatched(model, np.concatenate(rows), len(batch), answers is not None)
    training = Training(values, Strings.of(batch.texts), kept_ids, None if model.classes else answers)
    if model.traits.examples == "none":
        skipped = np.setdiff1d(np.arange(len(batch)), np.arange(len(batch)) if fitted_rows is None else fitted_rows)
        classes = answers.astype(np.int64) if model.classes and answers is not None else None
        training = replace(training, classes=classes, skipped=skipped if skipped.size else None)
    members = tuple(replace(member, training_rows=own) for member, own in zip(model.members, rows, strict=True))
    return replace(model, training=training, members=members)


@np.errstate(all="ignore")
def _read_in_float64(model: Model, instances: Any) -> tuple[Batch, list[Matrix]]:
    batch = read_rows(model, instances)
    batch.values = np.array(batch.values, dtype=np.float64)  # it may be the caller's own array
    return batch, model.pipeline.points(batch)


@np.errstate(all="ignore")
def _read_in_float32(model: Model, instances: Any) -> tuple[Batch, list[Matrix]] | None:
    """Block by block, for examples in float32. None if a value would be rounded, or there is a fault to report."""
    examples = model.members[0].examples
    if len(model.members) > 1 or examples.dtype != np.float32 or model.takes_text:
        return None
    values = np.empty((len(instances), len(model.features)), np.float32)
    has_steps = any(not isinstance(step, Chain) for step in walk((model.preprocessing, model.members[0].preprocessing)))
    points = np.empty((len(values), examples.shape[1]), np.float32) if has_steps else values
    for block in blocks(len(values), model.pipeline.values_each):
        try:
            batch, (own,) = _read_in_float64(model, getattr(instances, "iloc", instances)[block])
        except InvalidInputError:
            return None
        if not fits_float32(np.nan_to_num(batch.values)):
            return None
        values[block] = batch.values
        if has_steps:
            points[block] = np.clip(dense(own), -_LARGEST_SINGLE, _LARGEST_SINGLE)
    return Batch(values), [points]


def read_rows(model: Model, instances: Any) -> Batch:
    try:
        return model.checker.read(instances)
    except InvalidInputError:
        # Behind a step without an inverse, only this data can show that a feature holds true and false.
        ones = np.ones(len(model.features))
        lenient = replace(model.profile, low=0 * ones, high=ones, whole=ones > 0)
        return Checker(model.features, model.named, lenient).read(instances)


def _refuse_wide_misses(model: Model, spaces: list[Matrix], answers: Vector | None) -> None:
    if answers is None or not isinstance(model.members[0].estimator, SumOfTerms):
        return
    if misses_widely(model, spaces, [own_answers(model, member, answers) for member in model.members]):
        raise InvalidInputError(
            "these rows cannot be taken for the model's training data: its answers for them are far from their "
            "targets. Give the rows as they went into the fit, and put any scaler in the model's pipeline."
        )


def _refuse_unmatched(model: Model, rows: Vector, count: int, with_targets: bool) -> None:
    lost = int((rows == NO_ROW).sum())
    if lost and (lost == len(rows) or not model.resampled):
        raise InvalidInputError(
            f"the data does not match the model: {lost:,} of its {len(rows):,} vectors found no row among these "
            f"{count:,}{' with the same values and target' if with_targets else ''}. Give all the rows that it was "
            "fitted on, repeated ones too, unrounded and as they were before the model's own preprocessing."
        )


def _rows_of(model: Model, member: Member, points: Matrix, values: Dense, answers: Vector | None) -> Vector:
    examples, recorded = member.examples, member.training_rows
    answers, blur = as_fitted(model, answers)
    keeps_none = member.estimator.traits.examples == "none"
    if keeps_none and (doubt := member.estimator.doubt_about(points, own_answers(model, member, answers))):
        raise InvalidInputError(f"these rows cannot be taken for the model's training data: {doubt}.")
    everyone = np.arange(examples.shape[0])
    if not everyone.size:
        return everyone
    example_answers, row_answers = _comparable_answers(model, member, answers, blur, len(values))
    is_in_order = recorded is not None and np.array_equal(recorded, everyone) and same_bytes(points, examples)
    if is_in_order and (np.abs(example_answers - row_answers) <= 1).all():
        return everyone
    tolerances, unstable = _tolerances(model, member, values), _cross_fitted_columns(model, member)
    matcher = Matcher(
        examples,
        points if points.dtype == np.float32 else stored_like(points, examples),
        np.where(unstable, np.inf, tolerances),
        example_answers,
        row_answers,
    )
    if not unstable.any():
        return matcher.match(recorded)[0]
    if not unstable.all():
        if recorded is not None and matcher.agree(everyone, recorded).all():
            return recorded
        rows, had_choice = matcher.match(recorded)
        if not had_choice.any():
            return rows
    raise InvalidInputError(
        "the data cannot be checked against the model: TargetEncoder encodes training rows by folds that it does not "
        "keep, and the other columns do not tell the rows apart. "
        + ("Publish without data." if unstable.all() else "Give exactly the training rows in their order, or no data.")
    )


def own_answers(model: Model, member: Member, answers: Vector | None) -> Vector | None:
    """Classes as positions among the member's own, with -1 for one that it does not know."""
    if answers is None or not member.classes:
        return answers
    rest = member.classes.index(REST) if REST in member.classes else -1
    places = [member.classes.index(each) if each in member.classes else rest for each in range(len(model.classes))]
    return np.array(places)[answers.astype(np.intp)]


def as_fitted(model: Model, answers: Vector | None) -> tuple[Vector | None, float]:
    """The answers as the estimator saw them, and how far a transform in float32 may have moved one."""
    if answers is None or model.target is None:
        return answers, 0
    transformed = model.target.forward(answers)
    if not np.isfinite(transformed).all():
        raise InvalidInputError("the model's target transform cannot take all these targets. Give them untransformed.")
    moved = np.abs(model.target.forward(answers * (1 + 4 * _SINGLE)) - transformed)
    return transformed, float(np.median(np.nan_to_num(moved)))


def _comparable_answers(
    model: Model, member: Member, answers: Vector | None, blur: float, count: int
) -> tuple[Vector, Vector]:
    own = member.estimator.example_answers(np.arange(member.examples.shape[0]))
    if answers is None or own is None:
        return np.zeros(member.examples.shape[0]), np.zeros(count)
    if model.classes:
        positions = member.class_positions
        own = np.array(positions)[own]
        answers = np.where(np.isin(answers, positions) | (REST not in positions), answers, REST)
    tolerance = 1e-9 if model.classes else 4 * _SINGLE * (np.abs(own).max() or 1) + blur
    return own / tolerance, answers / tolerance


def _tolerances(model: Model, member: Member, values: Dense) -> Vector:
    """For each column of model space, how far rounding may have moved an example from its row."""
    examples, mixed = member.examples, member.owners == MIXED
    low, high = (widened(dense(end)).ravel() for end in (examples.min(axis=0), examples.max(axis=0)))
    spans, sizes = high - low, np.maximum(high, -low)
    if mixed.any():  # a projection spreads each input's rounding over all its outputs
        sizes[mixed] = sizes[mixed].max()
    # Centring makes a value small and leaves its rounding error as it was.
    numbers = np.array([feature.type == "number" for feature in model.features])
    raw_low, raw_high = widened(np.fmin.reduce(values)), widened(np.fmax.reduce(values))
    raw_sizes, raw_spans = np.nan_to_num(np.maximum(raw_high, -raw_low)) * numbers, np.nan_to_num(raw_high - raw_low)
    ratios = np.divide(raw_sizes, raw_spans, out=np.zeros_like(raw_sizes), where=raw_spans > 0)
    removed = np.where(mixed, ratios.max() * sizes, ratios[member.owners] * spans)
    removed = np.where(~mixed & (raw_spans[member.owners] == 0), raw_sizes[member.owners], removed)
    precisions = np.maximum(model.precision, np.where(_single_columns(examples), _SINGLE, 1e-13))
    tolerances = _SHARE_OF_RANGE * spans + 4 * precisions * (sizes + removed)
    return np.where(tolerances > 1e-140, tolerances, 1e-12)


def _single_columns(examples: Matrix) -> Vector:
    """Those that may have been computed in float32, as some columns of a table can be while others are not."""
    single = np.ones(examples.shape[1], dtype=bool)
    if is_sparse(examples):
        single[examples.indices[examples.data.astype(np.float32) != examples.data]] = False
    else:
        for block in blocks(*examples.shape):
            single &= (examples[block].astype(np.float32) == examples[block]).all(axis=0)
    return single


def _cross_fitted_columns(model: Model, member: Member) -> Vector:
    """The columns in which a training row may have had other values than the steps now give it."""
    if not any(getattr(step, "cross_fitted", False) for step in walk((model.preprocessing, member.preprocessing))):
        return np.zeros(len(member.owners), dtype=bool)
    categories = np.array([feature.type == "category" for feature in model.features])
    return categories[member.owners] | (member.owners == MIXED)
