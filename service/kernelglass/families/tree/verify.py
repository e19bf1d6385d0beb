"""What must hold in a tree's explanation."""

import struct
from collections.abc import Iterator
from math import fsum
from typing import Any

from kernelglass.client.formulas import NO_VECTORS, Card, near
from kernelglass.families.tree.schema import PathStep, TreeExplanation
from kernelglass.results import SparseVector


def faults(explanation: TreeExplanation, card: Card) -> Iterator[str]:
    chances: Any = explanation.probabilities
    of_tree = _of_totals if explanation.examples_withheld else _of_tree
    if explanation.trees is not None:
        for tree in explanation.trees:
            label = tree.classes.index(tree.positive)
            for fault in of_tree(tree, tree.vector or explanation.vector, tree.leaf.shares[label]):  # type: ignore[index]
                yield f"member {tree.member}: {fault}"
        if not explanation.trees or len(chances) != len(card["classes"]):
            yield "it has no trees, or not one probability for each class."
        elif "threshold" not in card and not near(chances[card["classes"].index(explanation.prediction)], max(chances)):
            yield f"prediction is {explanation.prediction!r}, which is not the most probable class."
        return
    leaf: Any = explanation.leaf
    if card["task"] == "regression":
        yield from of_tree(explanation, explanation.vector, leaf.value)
        if explanation.prediction != leaf.value:
            yield f"prediction is {explanation.prediction!r}, but the leaf's value is {leaf.value!r}."
        return
    place = card["classes"].index(explanation.prediction)
    yield from of_tree(explanation, explanation.vector, leaf.shares[place])
    if chances != leaf.shares or len(chances) != len(card["classes"]):
        yield f"probabilities are {chances}, but the leaf's shares are {leaf.shares}."
    if "threshold" not in card and leaf.shares[place] < max(leaf.shares):
        yield f"prediction is {explanation.prediction!r}, which is not the leaf's largest class."


def _of_tree(tree: Any, vector: Any, value: float) -> Iterator[str]:
    if vector is None:
        yield NO_VECTORS
        return
    for place, step in enumerate(tree.path):
        if _goes_left(step, vector) != step.left:
            yield f"path[{place}]: the vector goes the other way."
        if not _holds(step):
            yield f"path[{place}]: the test is not true of the value {step.value!r}."
    yield from _of_totals(tree, vector, value)


def _of_totals(tree: Any, vector: Any, value: float) -> Iterator[str]:
    """What can be checked without the vector."""
    stations = [*tree.path, tree.leaf]
    if stations[0].node != 0:
        yield "the path does not start at the root."
    for place, (step, onward) in enumerate(zip(tree.path, stations[1:], strict=True)):
        if onward.node <= step.node or step.rows != onward.rows + step.other.rows:
            yield f"path[{place}]: its rows are not those of the next step and the other branch together."
    yield from _of_counts(tree.leaf)
    if (found := tree.attributions) is not None:
        parts = [found.baseline.value, *found.values.values()]
        if not near(value, fsum(parts), fsum(map(abs, parts))):
            yield "the attributions do not lead from the baseline to the leaf."


def _of_counts(leaf: Any) -> Iterator[str]:
    if leaf.counts is None:
        return
    if len(leaf.counts) != len(leaf.shares or ()) or sum(leaf.counts) != leaf.rows:
        yield f"the leaf's counts are {leaf.counts}, which are not those of its {leaf.rows} rows."
    elif not leaf.weighted and any(
        abs(s * leaf.rows - c) > 1e-5 for s, c in zip(leaf.shares, leaf.counts, strict=True)
    ):
        yield "the leaf's shares are not those of its counts, and it does not say that they are weighted."


def _goes_left(step: Any, vector: Any) -> bool:
    column = step.split.column
    if isinstance(vector, SparseVector):
        value = dict(zip(vector.indices, vector.values, strict=True)).get(column, 0.0)
    else:
        value = vector[column]
    if value is None:
        return step.split.missing_left
    (single,) = struct.unpack("f", struct.pack("f", float(value)))
    return single <= step.split.threshold


def _holds(step: PathStep) -> bool:
    value: Any = step.value
    if step.test in ("missing", "not missing") or value is None:
        return step.test == ("missing" if value is None else "not missing")
    if step.test in ("in", "not in"):
        return step.categories is not None and (value in step.categories) == (step.test == "in")
    return {"<=": value <= step.threshold, ">": value > step.threshold}[step.test]
