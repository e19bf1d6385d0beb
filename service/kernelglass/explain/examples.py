"""Training examples as a reply shows them. They hold only what is known."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from kernelglass.core.arrays import Dense, Matrix, Vector, dense, is_sparse, row_size
from kernelglass.core.checkpoints import checked
from kernelglass.explain.options import ExplainOptions
from kernelglass.explain.request import Request
from kernelglass.inputs.training import metadata_names
from kernelglass.model import Member, Model
from kernelglass.model.reference import SAMPLE_ROWS

_WIDEST_LIST = 4096  # a wider sparse vector is given by its non-zeros
_TERMS = 10
_BYTES_A_VALUE = 16

Entry = dict[str, Any]  # an explanation or a piece of one, as in the JSON


def values_each(model: Model, member: Member, include: Any) -> int:
    """About how many values one example adds to a reply."""
    examples = member.examples
    vector = examples.shape[1] if examples.shape[1] <= _WIDEST_LIST else 2 * row_size(examples)
    features = len(model.features)
    if (structures := member.estimator.traits.structures) is not None:
        features += structures.texts.utf8.size // (_BYTES_A_VALUE * len(structures.texts))
    return (
        10 + len(metadata_names(model.training)) + ("features" in include) * features + ("vectors" in include) * vector
    )


def attribution_values(model: Model, member: Member, options: ExplainOptions) -> int:
    """About how many values one set of attributions adds to a reply."""
    examples, rows = member.examples, SAMPLE_ROWS if model.baseline is None else model.baseline.count
    return options.wants("attributions") * min(examples.shape[1], (rows + 1) * row_size(examples))


def vectors_of(request: Request, matrix: Matrix) -> list[Any]:
    if not request.model.input.has_columns:
        request.unavailable("vectors: the kernel compares strings, trees or graphs as they are, without one.")
        return [None] * matrix.shape[0]
    if request.hidden:
        request.unavailable("vectors: they would show redacted values.")
        return [None] * matrix.shape[0]
    if not is_sparse(matrix) or matrix.shape[1] <= _WIDEST_LIST:
        return _with_nulls(dense(matrix))
    matrix = csr_array(matrix).sorted_indices()
    indices = np.split(matrix.indices, matrix.indptr[1:-1])
    values = np.split(matrix.data, matrix.indptr[1:-1])
    return [
        {"size": matrix.shape[1], "indices": where.tolist(), "values": _with_nulls(what)}
        for where, what in checked(zip(indices, values, strict=True))
    ]


def _with_nulls(numbers: np.ndarray) -> list[Any]:
    """As lists, with None for what JSON has no number for."""
    gaps = ~np.isfinite(numbers)
    return (np.where(gaps, np.array(None), numbers) if gaps.any() else numbers).tolist()


def describe_examples(request: Request, member: Member, positions: Vector) -> dict[int, tuple[Entry, Entry]]:
    """For each position, who the example is and what it holds. A reply puts its own numbers between the two."""
    positions = np.unique(positions)
    if not positions.size:
        return {}
    rows = np.full(len(positions), -1) if member.training_rows is None else member.training_rows[positions]
    if request.model.resampled:
        message = "A sampler changed the training data, so examples may be made up, and only attached rows are named."
        request.warn("resampled", None, message)
    if request.model.training is None and request.model.provenance.get("training_rows") == "in doubt":
        rows = np.full(len(positions), -1)
        request.unavailable(
            "training_row: the model seems to have had sample weights of 0, and then its numbers count only the "
            "other rows. Attach the training data to get the true ones."
        )
    contents = _features(request, member, positions, rows) if request.wants("features") else [{} for _ in rows]
    if request.wants("vectors"):
        for content, vector in zip(contents, vectors_of(request, member.examples[positions]), strict=True):
            content["vector"] = vector
    names = _names(request, member, positions, rows)
    return dict(zip(positions.tolist(), zip(names, contents, strict=True), strict=True))


def describe_rows(request: Request, rows: Vector) -> list[Entry]:
    """Attached rows, for an estimator that keeps no examples of its own."""
    model, member = request.model, request.model.members[0]
    found = _names(request, member, rows, rows)
    if request.shows_rows and model.training is not None and model.training.classes is not None:
        labels = model.labels(model.training.classes[rows].astype(np.intp))
        found = [entry | {"label": label} for entry, label in zip(found, labels, strict=True)]
    if request.wants("features") and rows.size:
        found = [entry | own for entry, own in zip(found, _features(request, member, rows, rows), strict=True)]
    return found


def _names(request: Request, member: Member, positions: Vector, rows: Vector) -> list[Entry]:
    model, training = request.model, request.model.training
    nothing: list[Any] = [None] * len(rows)
    if not request.shows_rows:
        return [{"training_row": None, "id": None, "label": None} for _ in rows]
    labels, answers = nothing, member.estimator.example_answers(positions)
    if answers is not None:
        labels = model.labels(np.array(member.classes)[answers] if member.classes else answers)
    given = np.full(len(rows), np.nan)
    if training is not None and training.targets is not None:
        given = np.where(rows < 0, np.nan, training.targets[rows])
        if answers is None:
            labels = _with_nulls(given if model.target is None else model.target.forward(given))
    # An id may say as much as all the features together. But in a search it is the answer, as a class is.
    withheld = request.hides_all and not model.task_type.answers_with_rows
    ids = nothing if training is None or withheld else training.ids_of(np.maximum(rows, 0))
    names = [
        {"training_row": None if row < 0 else row, "id": None if row < 0 else id_, "label": label}
        for row, id_, label in zip(model.row_numbers(rows).tolist(), ids, labels, strict=True)
    ]
    if model.target is not None:
        targets = given if answers is None else np.where(np.isnan(given), model.target.way_back(answers)[-1], given)
        for name, target in zip(names, _with_nulls(targets), strict=True):
            name["target"] = target
    if training is not None and training.metadata is not None:
        hidden = training.metadata.names if request.hidden_metadata is None else request.hidden_metadata
        for name, row in checked(zip(names, rows.tolist(), strict=True)):
            name["metadata"] = {} if row < 0 else training.metadata.of_row(row, hidden)
    return names


def _features(request: Request, member: Member, positions: Vector, rows: Vector) -> list[Entry]:
    model = request.model
    if request.hides_all:
        request.unavailable("features: they are redacted.")
        return [{"features": None} for _ in positions]
    if model.training is None:
        return _recovered(request, member, positions)
    attached = rows >= 0
    known = iter(_decoded(request, model.training.values[rows[attached]]))
    recovered = iter(() if attached.all() else _recovered(request, member, positions[~attached]))
    return [{"features": next(known)} if is_attached else next(recovered) for is_attached in attached.tolist()]


def _decoded(request: Request, values: Dense) -> list[Entry]:
    model = request.model
    if request.hidden:
        values = np.where([name in request.hidden for name in model.feature_names], np.nan, values)
    rows = model.decoder.rows(values)
    for column, feature in enumerate(model.features if model.takes_text else ()):
        for row in checked(rows if feature.is_text else ()):
            row[column] = None if row[column] is None else model.decode(feature, row[column])
    return [dict(zip(model.feature_names, row, strict=True)) for row in rows]


def _recovered(request: Request, member: Member, positions: Vector) -> list[Entry]:
    """What undoing the preprocessing shows of these examples."""
    model = request.model
    contents: list[Entry] = [{"features": None} for _ in positions]
    if _report_gaps(request):
        values, doubtful = model.recover(member, positions)
        contents = [{"features": features} for features in _decoded(request, values)]
        for row, column in zip(*doubtful.nonzero(), strict=True):
            features, name = contents[row]["features"], model.feature_names[column]
            if features[name] is not None:
                contents[row].setdefault("maybe_imputed", {})[name], features[name] = features[name], None
    for column, feature in enumerate(model.features if model.takes_text else ()):
        if feature.type == "text" and feature.name not in request.hidden and column in member.owners:
            for content, terms in zip(contents, _heaviest_terms(member, positions, column), strict=True):
                content.setdefault("heaviest_terms", {})[feature.name] = terms
    return contents


def _heaviest_terms(member: Member, positions: Vector, feature: int) -> list[list[str]]:
    vectors = csr_array(member.examples[positions])
    found = []
    for start, stop in checked(pairwise(vectors.indptr)):
        columns, weights = vectors.indices[start:stop], vectors.data[start:stop]
        own = (member.owners[columns] == feature) & (weights > 0)
        heaviest = columns[own][np.argsort(-weights[own], kind="stable")[:_TERMS]]
        found.append([member.column_names[column] for column in heaviest])
    return found


def _report_gaps(request: Request) -> bool:
    """Warn of the features that undoing the steps cannot show. False if that is all of them."""
    model = request.model
    lost = np.isnan(model.profile.low).nonzero()[0].tolist()
    reason = "features: the preprocessing has no exact inverse. Attach the training data to see them."
    if len(lost) == len(model.profile.low):
        request.unavailable(reason)
        return False
    for column in lost:
        if model.features[column].type != "unused":
            request.unavailable(reason, model.feature_names[column])
    return True
