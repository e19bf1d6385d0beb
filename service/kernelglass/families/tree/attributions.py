"""Exact Shapley values of a tree, where an absent feature takes its value from a baseline row."""

from collections import defaultdict
from collections.abc import Iterator
from math import comb

import numpy as np

from kernelglass.core.arrays import Vector, dense
from kernelglass.core.checkpoints import checked, checkpoint
from kernelglass.explain.baseline import baseline_of, default_rows
from kernelglass.explain.examples import Entry
from kernelglass.explain.players import Players
from kernelglass.explain.redacted_columns import redacted_columns
from kernelglass.explain.request import Request
from kernelglass.families.tree.conditions import readings_of
from kernelglass.families.tree.model import Tree
from kernelglass.model import Model

WORK_FOR_A_NODE = 20_000  # a visit in Python takes as long as this many multiply-adds


def work(model: Model, baseline_rows: int | None) -> int:
    # The walk forks at most once for each column.
    visits = (min(len(tree.rows), (tree.depth + 1) << min(tree.width, 40)) for tree in model.estimators(Tree))
    return WORK_FOR_A_NODE * sum(visits) * (baseline_rows or default_rows(model))


def attributions(request: Request, number: int, point: list[float], values: Vector) -> Entry | None:
    """`values` has what is explained, for each node."""
    model, baseline = request.model, baseline_of(request, number, keeps_words=True)  # a path tests for absent ones
    if not (count := baseline.points.shape[0]):
        request.unavailable('attributions: a tree keeps no rows to compare with. Give "baseline", or attach data.')
        return None
    tree, players = model.estimators(Tree)[number], Players(model, model.members[number], request.hidden)
    if request.hidden and request.baseline is None and _tests_redacted(request, number):
        request.unavailable('attributions: they would show the baseline\'s redacted values. Give "baseline".')
        return None
    player_of, totals, start = players.of_column.tolist(), defaultdict[int, float](float), 0.0
    for row in checked(range(count)):
        other = dense(baseline.points[row : row + 1])[0].tolist()
        for leaf, present, absent in _reachable(tree, point, other, player_of):
            value = float(values[leaf]) / count
            start += 0 if present else value
            # The share of the players' orders in which all the present ones come before all the absent ones.
            worth = value * (1 / comb(len(present) + len(absent), len(present)))
            for player in present:
                totals[player] += worth / len(present)
            for player in absent:
                totals[player] -= worth / len(absent)
    return {
        "method": "shapley",
        "exact": True,
        "space": players.space,
        "baseline": baseline.entry(start),
        "values": players.named(np.array(list(totals), dtype=np.intp), np.array(list(totals.values()))),
    }


def _tests_redacted(request: Request, number: int) -> bool:
    reading = readings_of(request.model)[number]
    return bool(redacted_columns(request.model, reading.member, request.hidden)[reading.tested].any())


def _reachable(
    tree: Tree, point: list[float], other: list[float], player_of: list[int]
) -> Iterator[tuple[int, tuple[int, ...], tuple[int, ...]]]:
    """Each leaf that some mixture of the two rows reaches, with who must come from `point` and who from `other`."""
    stack: list[tuple[int, tuple[int, ...], tuple[int, ...]]] = [(0, (), ())]
    while stack:
        checkpoint()
        node, present, absent = stack.pop()
        while split := tree.split_at(node):
            column, left, right = split
            ours, theirs = (left if tree.goes_left(node, row[column]) else right for row in (point, other))
            player = player_of[column]
            if ours != theirs and player not in present and player not in absent:
                stack.append((theirs, present, (*absent, player)))
                present = (*present, player)
            node = theirs if player in absent else ours
        yield node, present, absent
