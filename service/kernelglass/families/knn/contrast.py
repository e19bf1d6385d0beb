"""Which features set a kNN model's neighbours apart from the instance."""

import numpy as np
from scipy.sparse import csr_array

from kernelglass.core.arrays import Matrix, Vector, dense, squared_norms, stored_like
from kernelglass.core.arrays import entries as values_of
from kernelglass.core.checkpoints import checked
from kernelglass.explain.examples import Entry
from kernelglass.explain.players import Players, word_columns
from kernelglass.explain.request import Request
from kernelglass.families.knn.model import Neighbors, Votes
from kernelglass.model import Model
from kernelglass.model.estimator import Trace

LENGTHS = "(length of the examples)"
_OVERFLOW = "attributions: a gap to the power of p is so large that the arithmetic overflows."


def add_contrasts(request: Request, knn: Neighbors, points: Matrix, trace: Trace[Votes], entries: list[Entry]) -> None:
    outcome, votes = trace
    players = Players(request.model, request.model.members[0], request.hidden)
    columns = np.arange(len(players.of_column))
    grouping = csr_array((np.ones(len(columns)), (columns, players.of_column)), shape=(len(columns), players.count))
    points = stored_like(points, knn.examples)

    def split(row: int, examples: Vector) -> Matrix:
        return knn.metric.by_column(points[np.full(len(examples), row)], knn.examples[examples]) @ grouping

    def named(values: Matrix) -> dict[str, float]:
        values = dense(values).ravel()
        return players.named(playing := np.flatnonzero(values), values[playing])

    is_one_class = knn.targets.min() == knn.targets.max()

    def contrast(row: int, far: Vector, near: Vector) -> dict[str, float] | None:
        """A word counts by what the instance shares with a row. By its gap, it would count against the rows that
        have it most, since a short text weighs its few words far more than a long one does."""
        gaps, shared = np.zeros(len(columns)), np.zeros(len(columns))
        for sign, examples in (1, far), (-1, near):
            pair = points[np.full(len(examples), row)], knn.examples[examples]
            gaps += sign * knn.metric.by_column(*pair).mean(axis=0)
            if is_word.any():
                shared -= sign * knn.metric.shared_by_column(*pair).mean(axis=0)
        if not np.isfinite(gaps).all():
            return None
        values = named(np.where(is_word, shared, gaps) @ grouping)
        # What is left depends on the rows' sizes alone, so it is nothing if they all have unit length.
        left = float((gaps - shared)[is_word].sum())
        return values | {LENGTHS: left} if abs(left) > 1e-9 * np.abs(gaps).sum() else values

    is_word = _like_words(request.model, knn)
    contrasts = knn.task != "regression" or not request.model.input.has_columns  # else it has Shapley values
    if not knn.metric.adds_up:
        field = "attributions" if contrasts else "distance_by_feature"
        request.unavailable(f"{field}: this distance is no sum over the features.")
    if knn.task == "search":
        request.unavailable("attributions: a search has only each neighbour's distance_by_feature.")
    elif contrasts and knn.classes < 2:
        request.unavailable("attributions: without a second class there is nothing to contrast.")
    elif contrasts and is_one_class:
        request.unavailable("attributions: the rows that may be used are all of one class.")
    if contrasts and request.baseline is not None:
        request.unavailable("baseline: a kNN model takes none. Its contrast is with the rows of the runner-up class.")
    for row, (entry, rows) in checked(
        enumerate(zip(entries, np.split(votes.rows, np.cumsum(votes.counts)), strict=False))
    ):
        entry["attributions"] = None
        if not knn.metric.adds_up:
            continue
        if not rows.size:
            request.unavailable_for(row, "attributions: no training row is within the radius.")
            continue
        splits = split(row, rows)
        if not (finite := np.isfinite(values_of(splits)).all()):
            request.unavailable_for(row, _OVERFLOW)
        for at, neighbor in enumerate(entry["neighbors"]):
            neighbor["distance_by_feature"] = named(splits[at : at + 1]) if finite else None
        if knn.classes >= 2 and not is_one_class and outcome.probabilities is not None:
            distances, answer = knn.distances_to_all(points[row : row + 1]), outcome.answers[row]
            rival = _runner_up(knn, distances, outcome.probabilities[row], answer)
            far, near = (_nearest_of(knn, distances, c, len(rows)) for c in (rival, answer))
            if (values := contrast(row, far, near)) is None:
                request.unavailable_for(row, _OVERFLOW)
                continue
            entry["attributions"] = {
                "method": "distance_contrast",
                "exact": False,
                "space": players.space,
                "baseline": None,
                "rival": request.model.classes[rival],
                "values": values,
            }


def _like_words(model: Model, knn: Neighbors) -> Vector:
    """Those of texts, or all if the rows are texts that came as vectors: mostly 0, none below, and of one length."""
    some = knn.examples[:256]
    values, squares = values_of(some), squared_norms(some)
    mostly_zero = (values >= 0).all() and 4 * np.count_nonzero(values) < some.shape[0] * some.shape[1]
    one_length = knn.metric.name == "cosine" or np.allclose(squares[squares > 0], 1)
    return word_columns(model, model.members[0]) | (mostly_zero and one_length)


def _nearest_of(knn: Neighbors, distances: Vector, class_position: int, count: int) -> Vector:
    rows = np.flatnonzero(knn.targets == class_position)
    return rows[np.argsort(distances[rows], kind="stable")[:count]]


def _runner_up(knn: Neighbors, distances: Vector, shares: Vector, answer: int) -> int:
    """The other class with the most votes; among equals, the one with the nearest row."""
    nearest = np.full(knn.classes, np.inf)
    np.minimum.at(nearest, knn.targets, distances)
    return int(next(position for position in np.lexsort((nearest, -shares)) if position != answer))
