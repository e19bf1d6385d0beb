"""Tuning and measuring a recall, by trials on rows that are left out of their own search.

Some rows shape the index, others choose its sizes, and yet others measure the recall. Costs are counted and not timed,
so the same rows give the same index.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.core.progress import progress
from kernelglass.numerics.approximate.index import Index, Trial
from kernelglass.numerics.search.nearest import SAFELY_BEYOND, Nearest, Search

FEWEST_ROWS = 1000
MARGIN = 3  # standard errors, so that other rows reach the recall too
_GROUP_ROWS, _TESTS = 1000, 3
_SAMPLE_ROWS = 8192
_LEAST_GAIN = 2

# Gives the cheapest index that finds enough of these rows' true neighbours.
Choose = Callable[[Vector, Nearest], Trial]
# Does the work that all choices share, given the exact search, the positions of a sample, k and the recall.
Prepare = Callable[[Search, Vector, int, float], Choose]


def tuned(prepare: Prepare, exact: Search, k: int, recall: float) -> Index:
    """Its measured recall may still fall short, and it may be no gain. The caller judges both."""
    count = len(exact.examples)
    shuffled = np.random.RandomState(0).permutation(count)
    choosing, *tests, others = np.split(shuffled, _group_size(count) * np.arange(1, _TESTS + 2))
    progress("Building the index")
    # An even number, so that no median is one row's own value, which would outlast that row's erasure.
    choose = prepare(exact, others[: min(_SAMPLE_ROWS, len(others) // 2 * 2)], k, recall)
    progress("Tuning the index's recall")
    truth = others_nearest(exact, choosing, k)
    for testing in tests:
        fresh = others_nearest(exact, testing, k)
        index = _measured(choose(choosing, truth), testing, fresh)
        if index.recall >= recall:
            break
        # These rows now help to choose, so fresh ones must measure.
        choosing, truth = np.append(choosing, testing), Nearest.joined([truth, fresh])
    return index


def after_edit(index: Index, stays: Vector, exact: Search) -> Index | None:
    """With the recall that it has on the rows of `exact`. Few rows need no index."""
    count = len(exact.examples)
    if count < max(FEWEST_ROWS, index.candidates + 1):
        return None
    testing = np.random.RandomState(1).permutation(count)[: _group_size(count)]
    return _measured(index.edited(stays, exact), testing, others_nearest(exact, testing, index.k))


def is_gain(index: Index, exact: Search) -> bool:
    """By a wide margin, since the two counts are rough and an index has a price in recall."""
    return _LEAST_GAIN * index.lone_cost < exact.work


def others_nearest(search: Search, queries: Vector, k: int) -> Nearest:
    """For some of its own rows, the k nearest others."""
    found = search.nearest(np.asarray(search.examples[queries], float), k + 1)
    others = np.argsort(found.rows == queries[:, None], axis=1, kind="stable")[:, :k]
    rows, distances = np.take_along_axis(found.rows, others, 1), np.take_along_axis(found.distances, others, 1)
    return Nearest(rows, distances, found.tied)


def shares_found(distances: Dense, truth: Nearest) -> Vector:
    """Each query's recall. A row as near as the true k-th counts, since a tie may go either way."""
    return (distances <= truth.distances[:, -1:] * SAFELY_BEYOND).mean(axis=1)


def _group_size(count: int) -> int:
    return min(_GROUP_ROWS, count // 8)


def _measured(trial: Trial, queries: Vector, truth: Nearest) -> Index:
    recall = round(float(shares_found(trial.left_out(queries), truth).mean()), 12)
    return replace(cast(Any, trial.untested), recall=recall, tested_rows=len(queries))
