"""A tree's explanation: the path, the leaf and the rows in it."""

from typing import Any

import numpy as np

from kernelglass.core.arrays import Vector, dense
from kernelglass.core.checkpoints import checked
from kernelglass.explain.examples import Entry, attribution_values, describe_rows, values_each, vectors_of
from kernelglass.explain.options import ExplainOptions, at_most
from kernelglass.explain.redacted_columns import redacted_columns
from kernelglass.explain.request import Request
from kernelglass.families.tree import path
from kernelglass.families.tree.attributions import attributions
from kernelglass.families.tree.conditions import Reading, readings_of
from kernelglass.families.tree.model import Tree
from kernelglass.model import REST, Member, Model
from kernelglass.model.answering import Answer
from kernelglass.model.estimator import Outcome

_VALUES_FOR_A_STEP = 16


def answers_at(model: Model, tree: Tree, nodes: Any) -> Vector:
    """A threshold is on a leaf's own shares only where the tree decides alone."""
    nodes = np.array(nodes, dtype=np.intp)
    if model.threshold is None or model.rule is not None:
        return tree.answers[nodes]
    return model.threshold.applied(Outcome(tree.answers[nodes], None, tree.shares[nodes])).answers


def labels_at(model: Model, member: Member, tree: Tree, nodes: Any) -> list[Any]:
    answers = answers_at(model, tree, nodes)
    return model.labels(np.array(member.classes)[answers] if member.classes else answers)


def explain(request: Request, answer: Answer) -> list[Entry]:
    if request.model.rule is None:
        return [_working(request, answer, 0, row) for row in checked(range(len(request.batch)))]
    involved = enumerate(request.members_involved(answer))
    return [{"trees": [_of_member(request, answer, number, row) for number in numbers]} for row, numbers in involved]


def _of_member(request: Request, answer: Answer, number: int, row: int) -> Entry:
    model, member = request.model, request.model.members[number]
    classes, target = model.labels(np.array(member.class_positions)), _explained_class(member, answer, number, row)
    entry = {
        "member": number,
        "classes": classes,
        "positive": classes[target],
        **_working(request, answer, number, row),
    }
    if request.wants("vectors") and member.has_own_space:
        entry["vector"] = vectors_of(request, answer.spaces[number][row : row + 1])[0]
    return entry


def _explained_class(member: Member, answer: Answer, number: int, row: int) -> int:
    """Among the member's own: its class in one-vs-rest, else the model's answer, or its own if it lacks that."""
    positions, predicted = member.class_positions, answer.outcome.answers[row]
    if REST in positions:
        return 1
    return positions.index(predicted) if predicted in positions else int(answer.traces[number].outcome.answers[row])


def _working(request: Request, answer: Answer, number: int, row: int) -> Entry:
    model, reading = request.model, readings_of(request.model)[number]
    member, tree, point = reading.member, reading.tree, dense(answer.spaces[number][row : row + 1])[0].tolist()
    steps = path.steps(request, reading, row, point, lambda nodes: labels_at(model, member, tree, nodes))
    entry: Entry = {"path": steps, "leaf": _leaf(request, reading, int(answer.traces[number].working[row]), steps)}
    if request.wants("attributions"):
        values = tree.shares[:, _explained_class(member, answer, number, row)] if model.classes else tree.answers
        entry["attributions"] = attributions(request, number, point, values)
    return entry


def _leaf(request: Request, reading: Reading, node: int, steps: list[Entry]) -> Entry:
    tree, training = reading.tree, request.model.training
    leaf: Entry = {"node": node, "rows": int(tree.rows[node])}
    leaf |= _classes(request.model, reading, node) if tree.shares.size else {"value": float(tree.answers[node])}
    if training is not None:
        rows = reading.rows_in(node, training)
        leaf["attached_rows"] = len(rows)
        tested = tree.columns[[step["node"] for step in steps]]
        if request.hidden and redacted_columns(request.model, reading.member, request.hidden)[tested].any():
            request.unavailable(
                "examples: the rows of a leaf pass the same tests on redacted features as the instance."
            )
            rows = rows[:0]
        leaf["examples"] = describe_rows(request, rows[: at_most(request.options.top_or_default, len(rows))])
    return leaf


def _classes(model: Model, reading: Reading, node: int) -> Entry:
    shares, counts = reading.tree.shares[node], reading.tree.counts_at(node)
    if counts is None:
        counts = _attached_counts(model, reading, node)
    if counts is None:
        return {"shares": shares.tolist(), "weighted": True}
    entry = {"shares": shares.tolist(), "counts": counts.tolist()}
    return entry if np.abs(shares * counts.sum() - counts).max() <= 1e-6 else entry | {"weighted": True}


def _attached_counts(model: Model, reading: Reading, node: int) -> Vector | None:
    """None if further rows reach the leaf, as in one fold of a calibration, since any of them may be the fit's."""
    if model.training is None or model.training.classes is None or model.resampled:
        return None
    rows = reading.rows_in(node, model.training)
    if len(rows) != reading.tree.rows[node]:
        return None
    of_model = np.bincount(model.training.classes[rows], minlength=len(model.classes))
    positions = np.array(reading.member.class_positions)
    counts = np.where(positions == REST, 0, of_model[positions])
    counts[positions == REST] = len(rows) - counts.sum()
    return counts if counts.sum() == len(rows) else None


def reply_values(model: Model, options: ExplainOptions) -> int:
    categories = max(len(feature.categories) for feature in model.features)
    examples = 0 if model.training is None else at_most(options.top_or_default, len(model.training.values))
    return sum(
        tree.depth * (_VALUES_FOR_A_STEP + categories)
        + 3 * len(model.classes)
        + (examples + 1) * values_each(model, member, options.include)
        + attribution_values(model, member, options)
        for member, tree in zip(model.members, model.estimators(Tree), strict=True)
    )
