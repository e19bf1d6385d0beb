"""Giving a nearest-neighbour model an index, or saying why it gets none."""

from dataclasses import dataclass, replace
from importlib.util import find_spec
from numbers import Real
from typing import Any, cast

from kernelglass.core.arrays import is_sparse
from kernelglass.core.quoting import quoted
from kernelglass.errors import InvalidInputError, UnsupportedModelError
from kernelglass.families.knn.model import Knn
from kernelglass.model import Model
from kernelglass.numerics.approximate.index import can_index
from kernelglass.numerics.approximate.recall import FEWEST_ROWS, is_gain, tuned
from kernelglass.numerics.graph_index.engine import NEEDS_EXTRA
from kernelglass.numerics.graph_index.search import MOST_CANDIDATES
from kernelglass.numerics.graph_index.tuning import prepare_graph
from kernelglass.numerics.hashing.planes import WIDEST
from kernelglass.numerics.hashing.tuning import prepare_hashing
from kernelglass.numerics.search.kd_tree import TreeSearch

_METHODS = {"lsh": prepare_hashing, "hnsw": prepare_graph}
_USUAL_RECALL = 0.95
_EXACT_INSTEAD = "Leave the index out, and the search is exact."


@dataclass(frozen=True)
class IndexAsked:
    method: str
    recall: float


def index_asked(index: Any, recall: Any) -> IndexAsked | None:
    """From a user's two options. None if there is to be no index."""
    if index is None:
        if recall is not None:
            raise InvalidInputError('a recall belongs to an index. Ask for the index "hnsw" or "lsh" too.')
        return None
    if not isinstance(index, str) or index not in _METHODS:
        raise InvalidInputError(f'there is no index {quoted(index)}. There are "hnsw" and "lsh".')
    if index == "hnsw" and find_spec("faiss") is None:
        raise UnsupportedModelError(NEEDS_EXTRA)
    if recall is None:
        return IndexAsked(index, _USUAL_RECALL)
    if not isinstance(recall, Real) or not 0 < float(recall) < 1:
        raise InvalidInputError(
            f"the recall is {quoted(recall)}, and must be a number above 0 and below 1, such as {_USUAL_RECALL}. "
            "To find every neighbour, leave the index out."
        )
    return IndexAsked(index, float(recall))


def with_index(model: Model, asked: IndexAsked) -> Model:
    member, recall = model.members[0], asked.recall
    knn = member.estimator
    if not isinstance(knn, Knn) or model.rule is not None:
        raise UnsupportedModelError(
            "an index is for one model of the k nearest neighbours, without a radius, calibration or "
            f"one-vs-rest. {_EXACT_INSTEAD}"
        )
    if reason := _why_not(knn, asked.method):
        raise UnsupportedModelError(f"this model cannot have an index: {reason}. {_EXACT_INSTEAD}")
    index, count = tuned(_METHODS[asked.method], knn.search, knn.k, recall), len(knn.examples)
    if not is_gain(index, knn.search):
        raise UnsupportedModelError(
            f"the index gains nothing here: for a recall of {recall:g} it would look at {index.candidates:,} or more "
            f"of the {count:,} rows, and the exact search is about as quick or quicker. Ask for "
            "a lower recall, or leave the index out."
            + (' If many rows are exact copies, drop the copies or try "lsh".' if asked.method == "hnsw" else "")
        )
    if index.recall < recall:
        raise UnsupportedModelError(
            f"the index reached a recall of {index.recall:.4f} on left-out rows, and not {recall:g}. "
            "Ask for a lower recall, or leave the index out."
        )
    for name in "search", "answering_search":  # the caller still holds this model, and their sketches are large
        vars(knn).pop(name, None)
    return replace(model, members=(replace(member, estimator=replace(knn, index=cast(Any, index))),))


def _why_not(knn: Knn, method: str) -> str | None:
    count, width = knn.examples.shape
    if not can_index(knn.metric):
        return "its distance is neither plain Euclidean nor cosine"
    if is_sparse(knn.examples):
        return "its rows are sparse, and the exact search already skips their zeros"
    if width > WIDEST:
        return f"its rows have {width:,} columns, and the most is {WIDEST:,}"
    if count < (fewest := max(FEWEST_ROWS, 10 * knn.k)):
        return f"it has {count:,} rows, and measuring a recall for {knn.k} neighbours takes {fewest:,}"
    if method == "hnsw" and 2 * knn.k > MOST_CANDIDATES:
        return f"it asks for {knn.k:,} neighbours, and a graph finds at most {MOST_CANDIDATES // 2:,}"
    if isinstance(knn.search, TreeSearch):
        return f"with only {width} columns, a tree finds the exact neighbours with less work"
    return None


def index_report(model: Model) -> str:
    """For a model that has an index."""
    (knn,) = model.estimators(Knn)
    assert knn.index is not None
    name = "Hashed" if knn.index.method == "lsh" else "Graph index"
    return (
        f"{name}: a search looks at {knn.index.candidates:,} of the {len(knn.examples):,} rows. It found "
        f"{knn.index.recall:.1%} of the true neighbours of {knn.index.tested_rows:,} left-out rows."
    )
