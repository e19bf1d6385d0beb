"""What a model knows of rows besides the rows themselves: their words, their categories, donors and a baseline."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

import numpy as np

from kernelglass.core.arrays import Matrix, Vector, blocks, dense
from kernelglass.core.parts import TAG_OF, walk
from kernelglass.errors import InvalidInputError, NeedsRefitError
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.schema import UNSEEN
from kernelglass.inputs.steps.compose import Branches, Chain
from kernelglass.inputs.steps.donors import ImputeFromDonors
from kernelglass.inputs.steps.step import Step
from kernelglass.inputs.steps.text import CountTerms
from kernelglass.inputs.strings import Strings
from kernelglass.model import Model

Row = dict[str, Any]  # values as the user knows them, by feature


def rows_of(model: Model, positions: Vector) -> list[Row]:
    assert model.training is not None
    return [
        {feature.name: model.decode(feature, code) for feature, code in zip(model.features, codes, strict=True)}
        for codes in model.training.values[positions].tolist()
    ]


@np.errstate(all="ignore")
def without_traces(model: Model, erased: Sequence[Row]) -> Model:
    """For a model whose training rows no longer include `erased`. It comes back itself if it has no trace of them.

    A word or a category gives way to a placeholder, so that model space keeps its columns and the fit stays valid.
    """
    if not erased or model.training is None or not model.input.has_columns:
        return model
    has_names = any(feature.type in ("text", "category") for feature in model.features)
    if not (has_names or model.baseline or any(isinstance(each, ImputeFromDonors) for each in walk(model))):
        return model  # as for embeddings, whose rows are too large to copy for nothing
    gone = _as_batch(model, erased)
    left = model.training.batch(slice(None), model.features)
    for forget in _without_baseline_rows, _without_donors, _without_words, _without_categories:
        model = forget(model, gone, left)
    return model


def _as_batch(model: Model, rows: Sequence[Row]) -> Batch:
    """They may come from a version with other features, so nothing is refused."""
    batch = Batch(np.full((len(rows), len(model.features)), np.nan))
    for column, feature in enumerate(model.features):
        codes = {category: code for code, category in enumerate(feature.categories)}
        for position, row in enumerate(rows):
            value = row.get(feature.name)
            if feature.type == "text":
                batch.values[position, column] = len(batch.texts)
                batch.texts.append(value if isinstance(value, str) else "")
            elif feature.type == "unused":
                batch.values[position, column] = 0
            elif feature.type == "category" and isinstance(value, str | int | float):
                batch.values[position, column] = codes.get(value, UNSEEN)
            elif isinstance(value, int | float):
                batch.values[position, column] = value
    return batch


def _one_by_one(batch: Batch, convert: Callable[[Batch], Matrix]) -> list[Matrix]:
    """A row that the steps refuse was never in their output."""
    converted = []
    for row in range(len(batch)):
        alone = Batch(batch.values[row : row + 1], batch.texts)
        with suppress(InvalidInputError):
            converted.append(convert(alone))
    return converted


def _equal_to(rows: Matrix, row: Matrix, precision: float) -> Vector:
    """A mask of `rows`. The fit and our steps may round differently."""
    slack, one = 64 * precision, dense(row)
    each = (np.isclose(dense(rows[block]), one, slack, slack, equal_nan=True) for block in blocks(*rows.shape))
    return np.concatenate([close.all(axis=1) for close in each])


def _only_theirs(
    stored: Matrix, gone: Batch, left: Batch, convert: Callable[[Batch], Matrix], precision: float
) -> Vector:
    """A mask of the `stored` rows that equal an erased row, and no row that is left."""
    theirs, others = np.zeros(stored.shape[0], bool), None
    for row in _one_by_one(gone, convert):
        if (equal := _equal_to(stored, row, precision)).any():
            others = convert(left) if others is None else others
            if not _equal_to(others, row, precision).any():
                theirs |= equal
    return theirs


def _without_baseline_rows(model: Model, gone: Batch, left: Batch) -> Model:
    baseline = model.baseline
    if baseline is None:
        return model
    theirs = _only_theirs(baseline.points[0], gone, left, lambda rows: model.pipeline.points(rows)[0], model.precision)
    if not theirs.any():
        return model
    points = tuple(each[np.flatnonzero(~theirs)] for each in baseline.points)
    return replace(model, baseline=None if theirs.all() else replace(baseline, points=points))


def _without_donors(model: Model, gone: Batch, left: Batch) -> Model:
    changes: dict[Any, Any] = {}
    for member in model.members:
        steps = Chain((model.preprocessing, member.preprocessing))
        for imputer in walk(steps):
            if isinstance(imputer, ImputeFromDonors):
                theirs = _own_donors(imputer, steps, gone, left, model.precision)
                if theirs.all():
                    raise NeedsRefitError("Nothing was changed. These rows are all the imputer's donors. Refit first.")
                if theirs.any():
                    changes[imputer] = replace(imputer, columns=np.ascontiguousarray(imputer.columns[:, ~theirs]))
    return _with_parts(model, changes)


def _own_donors(imputer: ImputeFromDonors, steps: Step, gone: Batch, left: Batch, precision: float) -> Vector:
    def as_donors(batch: Batch) -> Matrix:
        values = dense(_input_of(imputer, steps, batch.values, batch))
        return np.where(values == imputer.marker, np.nan, values)

    return _only_theirs(imputer.columns.T, gone, left, as_donors, precision)


def _input_of(wanted: Step, step: Step, values: Matrix, batch: Batch) -> Matrix:
    """What reaches `wanted`, which is `step` or lies within it."""
    if step is wanted:
        return values
    if isinstance(step, Chain):
        for inner in step.steps:
            if wanted in walk(inner):
                return _input_of(wanted, inner, values, batch)
            values = inner.apply(values, batch)
    if isinstance(step, Branches):
        branch = next(branch for branch in step.branches if wanted in walk(branch))
        return _input_of(wanted, branch.step, values[:, branch.columns], batch)
    raise NeedsRefitError("Nothing was changed. These rows cannot be told among the imputer's donors. Refit first.")


def _without_words(model: Model, gone: Batch, left: Batch) -> Model:
    changes: dict[Any, Any] = {}
    renamed: dict[str, str] = {}
    for step in model.text_steps:
        column = model.feature_names.index(step.feature)
        theirs = _counted(step, gone, column)
        if theirs.size:
            theirs = np.setdiff1d(theirs, _counted(step, left, column))
        own = {step.terms[at]: f"(erased word {at})" for at in theirs.tolist()}
        if own:
            changes[step] = replace(step, terms=Strings.of(own.get(term, term) for term in step.terms))
            renamed |= own
    if not changes:
        return model
    texts = [at for at, feature in enumerate(model.features) if feature.type == "text"]
    model = _with_parts(model, changes)
    known = {term for step in model.text_steps for term in step.terms}
    return _with_column_names(model, texts, lambda name: name if name in known else renamed.get(name, name))


def _counted(step: CountTerms, batch: Batch, column: int) -> Vector:
    """The positions of the terms that occur in the batch."""
    positions = batch.values[:, [column]]
    return np.unique(step.apply(positions[~np.isnan(positions[:, 0])], batch).indices)


def _without_categories(model: Model, gone: Batch, left: Batch) -> Model:
    for column, feature in enumerate(model.features):
        if feature.type != "category" or feature.codes:  # a column that was coded by hand has the publisher's names
            continue
        for code in np.setdiff1d(gone.values[:, column], left.values[:, column]).tolist():
            category = feature.decode(code)
            if isinstance(category, str):
                model = _without_category(model, column, category, f"(erased category {int(code)})")
    return model


def _without_category(model: Model, column: int, category: str, placeholder: str) -> Model:
    feature = model.features[column]
    categories = tuple(placeholder if each == category else each for each in feature.categories)
    model = _with_parts(model, {feature: replace(feature, categories=categories)})
    old, new = f"{feature.name}={category}", f"{feature.name}={placeholder}"
    return _with_column_names(model, [column], lambda name: new if name == old else name)


def _with_column_names(model: Model, owners: list[int], rename: Callable[[str], str]) -> Model:
    members = []
    for member in model.members:
        each = zip(member.column_names, np.isin(member.owners, owners).tolist(), strict=True)
        names = Strings.of(rename(name) if is_owned else name for name, is_owned in each)
        members.append(replace(member, column_names=names))
    return replace(model, members=tuple(members))


def _with_parts(value: Any, changes: dict[Any, Any]) -> Any:
    """`value` with some of its parts replaced. What holds none of them stays the same object."""
    if isinstance(value, tuple):
        items = tuple(_with_parts(item, changes) for item in value)
        return value if all(new is old for new, old in zip(items, value, strict=True)) else items
    if type(value) not in TAG_OF:
        return value
    if value in changes:
        return changes[value]
    inner = {declared.name: _with_parts(getattr(value, declared.name), changes) for declared in fields(value)}
    changed = {name: new for name, new in inner.items() if new is not getattr(value, name)}
    return replace(value, **changed) if changed else value
