"""Chooses the shortest codes and the fewest candidates that reach a recall."""

from dataclasses import replace

import numpy as np

from kernelglass.core.arrays import Dense, Vector, largest_magnitudes
from kernelglass.numerics.approximate.index import Trial
from kernelglass.numerics.approximate.recall import MARGIN, Choose, is_gain, others_nearest, shares_found
from kernelglass.numerics.distances import CosineDistance
from kernelglass.numerics.graph_index.coding import MOST_BYTES, STRIDE, Coding
from kernelglass.numerics.graph_index.engine import Engine
from kernelglass.numerics.graph_index.index import DEGREE, GraphIndex
from kernelglass.numerics.graph_index.search import MOST_CANDIDATES
from kernelglass.numerics.hashing.drawing import grid_for, principal_axes
from kernelglass.numerics.search.nearest import Nearest, Search

_UNCLIPPED = 0.995  # the share of the rows whose codes fit their bytes
_SHAPE_QUERIES, _AXES_ROWS, _REACH_ROWS = 64, 4096, 2048
_LENGTHS = (32, 64, 96, 128, 192, 256, 384, 512, 768)


def prepare_graph(exact: Search, sample: Vector, k: int, recall: float) -> Choose:
    longest = _coding(exact, np.asarray(exact.examples[sample[:_AXES_ROWS]], float))
    coding = _shortened(longest, exact, sample, k, recall)
    engine = Engine.empty(len(coding.axes), DEGREE)
    engine.add(coding, exact.examples)
    index = GraphIndex(coding, engine.links(), k + 1, k, recall=0.0, tested_rows=0)
    most = min(MOST_CANDIDATES, len(exact.examples))

    def choose(queries: Vector, truth: Nearest) -> Trial:
        def trial(candidates: int) -> Trial:
            return replace(index, candidates=candidates).trial(exact, engine)

        def is_enough(candidates: int) -> bool:
            shares = shares_found(trial(candidates).left_out(queries), truth)
            return shares.mean() - MARGIN * shares.std() / np.sqrt(len(shares)) >= recall

        too_few, enough = k, min(2 * k, most)
        while not is_enough(enough):
            if enough == most or not is_gain(trial(enough).untested, exact):
                return trial(enough)
            too_few, enough = enough, min(2 * enough, most)
        while enough - too_few > 1 + enough // 10:
            middle = (too_few + enough) // 2
            too_few, enough = (too_few, middle) if is_enough(middle) else (middle, enough)
        return trial(enough)

    return choose


def _coding(exact: Search, sample: Dense) -> Coding:
    grid = grid_for(sample, isinstance(exact.metric, CosineDistance))
    axes = principal_axes(grid, sample, MOST_BYTES)
    coding = Coding(grid, np.pad(axes, ((0, -len(axes) % STRIDE), (0, 0))), 1.0)
    reach = float(np.quantile(largest_magnitudes(coding.heights(sample[:_REACH_ROWS])), _UNCLIPPED))
    return replace(coding, step=reach / 127 or 1.0)


def _shortened(coding: Coding, exact: Search, sample: Vector, k: int, recall: float) -> Coding:
    """The shortest codes that keep nearly all true neighbours among their nearest, in a trial on some near rows."""
    queries, kept = sample[:_SHAPE_QUERIES], 2 * k + 4
    near = others_nearest(exact, queries, min(6 * kept, len(exact.examples) - 1)).rows
    lengths = np.array([length for length in _LENGTHS if length < len(coding.axes)] + [len(coding.axes)])
    found = np.zeros(len(lengths))
    for query, rows in zip(queries, near, strict=True):
        codes = coding.codes(exact.examples[np.append(query, rows)])
        distances = np.cumsum((codes[1:] - codes[0]) ** 2, axis=1, dtype=float)[:, lengths - 1]
        found += (distances.argsort(axis=0, kind="stable")[:kept] < k).sum(axis=0) / (k * len(queries))
    length = lengths[np.argmax(found >= found[-1] - (1 - recall) / 3)]
    return replace(coding, axes=coding.axes[:length].copy())
