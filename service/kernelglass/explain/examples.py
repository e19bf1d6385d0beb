"""Training examples as a reply shows them. They hold only what is known."""

from typing import Any

import numpy as np

from kernelglass.arrays import Matrix, Vector, dense, is_sparse, row_size
from kernelglass.explain.request import Request
from kernelglass.model import Member, Model

_WIDEST_LIST = 4096  # a wider sparse vector is given by its non-zeros

Entry = dict[str, Any]


def values_each(model: Model, member: Member, include: Any) -> int:
    """About how many values one example adds to a reply."""
    examples = member.estimator.examples
    vector = examples.shape[1] if examples.shape[1] <= _WIDEST_LIST else 2 * row_size(examples)
    return 10 + ("features" in include) * len(model.features) + ("vectors" in include) * vector


def vectors_of(request: Request, matrix: Matrix) -> list[Any]:
    if request.hidden:
        request.unavailable("vectors: they would show redacted values.")
        return [None] * matrix.shape[0]
    if not is_sparse(matrix) or matrix.shape[1] <= _WIDEST_LIST:
        return dense(matrix).tolist()
    matrix = matrix.sorted_indices()
    indices, values = (np.split(array, matrix.indptr[1:-1]) for array in (matrix.indices, matrix.data))
    return [
        {"size": matrix.shape[1], "indices": where.tolist(), "values": what.tolist()}
        for where, what in zip(indices, values, strict=True)
    ]


def describe_examples(request: Request, member: Member, positions: Vector) -> dict[int, tuple[Entry, Entry]]:
    """For each position, who the example is and what it holds. A reply puts its own numbers between the two."""
    positions = np.unique(positions)
    count, answers = len(positions), member.estimator.example_answers(positions)
    rows = [None] * count if member.training_rows is None else member.training_rows[positions].tolist()
    labels = [None] * count if answers is None else request.model.labels(answers)
    names = [{"training_row": row, "id": None, "label": label} for row, label in zip(rows, labels, strict=True)]
    contents = _features(request, member, positions) if request.wants("features") and count else [{} for _ in names]
    if request.wants("vectors") and count:
        for content, vector in zip(contents, vectors_of(request, member.estimator.examples[positions]), strict=True):
            content["vector"] = vector
    return dict(zip(positions.tolist(), zip(names, contents, strict=True), strict=True))


def _features(request: Request, member: Member, positions: Vector) -> list[Entry]:
    model = request.model
    if not _report_gaps(request):
        return [{"features": None} for _ in positions]
    recovered = model.recover(member, positions)
    values = recovered.tidied()
    if request.hidden:
        values[:, [name in request.hidden for name in model.feature_names]] = np.nan
    rows = np.where(np.isnan(values), None, values).tolist()  # type: ignore[call-overload]
    for column, feature in enumerate(model.features):
        if feature.type != "number":
            for row in rows:
                row[column] = None if row[column] is None else feature.decode(row[column])
    contents: list[Entry] = [{"features": dict(zip(model.feature_names, row, strict=True))} for row in rows]
    if recovered.doubtful is not None:
        for row, column in np.argwhere(recovered.doubtful).tolist():
            if rows[row][column] is not None:
                name = model.feature_names[column]
                contents[row]["features"][name] = None
                contents[row].setdefault("maybe_imputed", {})[name] = rows[row][column]
    return contents


def _report_gaps(request: Request) -> bool:
    """Warn of the features that no example can show. False if that is all of them."""
    model = request.model
    if len(request.hidden) == len(model.features):
        request.unavailable("features: they are redacted.")
        return False
    lost = np.isnan(model.profile.low)
    if not lost.any():
        return True
    reason = "features: the preprocessing has no exact inverse. Attach the training data to see them."
    if lost.all():
        request.unavailable(reason)
        return False
    for column in np.flatnonzero(lost).tolist():
        if model.features[column].type != "unused":
            request.unavailable(reason, model.feature_names[column])
    return True
