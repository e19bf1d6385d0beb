"""Kernel smoothers, explained by the training rows that weigh most."""

from collections.abc import Collection
from typing import Any

import numpy as np

from kernelglass.core.arrays import Vector, blocks, stored_like
from kernelglass.core.checkpoints import checked
from kernelglass.explain import from_answers
from kernelglass.explain.examples import Entry, attribution_values, describe_examples, values_each
from kernelglass.explain.family import Family
from kernelglass.explain.options import ExplainOptions, at_most
from kernelglass.explain.request import Request
from kernelglass.explain.wording import counted, digits_apart, example_name, number
from kernelglass.families.smoother.model import Smoother
from kernelglass.model import Model
from kernelglass.model.answering import Answer
from kernelglass.numerics.distances import pairs, squared_gaps


class SmootherFamily(Family):
    attribution_work = staticmethod(from_answers.work)

    def explain(self, request: Request, answer: Answer) -> list[Entry]:
        (smoother,) = request.model.estimators(Smoother)
        points = stored_like(answer.spaces[0], smoother.examples)
        top = at_most(request.options.top_or_default, len(smoother.targets))
        splits = [
            _split(weights, smoother.targets, top)
            for block in blocks(points.shape[0], 1, smoother.block_rows)
            for weights in smoother.weights(points[block])
        ]
        examples = describe_examples(request, request.model.members[0], np.concatenate([each[0] for each in splits]))
        entries: list[Entry] = []
        for point, (rows, weights, others) in checked(enumerate(splits)):
            distances = np.sqrt(pairs(squared_gaps, points, smoother.examples, np.full(top, point), rows))
            neighbors = [
                {**examples[row][0], "distance": distance, "weight": weight, **examples[row][1]}
                for row, distance, weight in zip(rows.tolist(), distances.tolist(), weights.tolist(), strict=True)
            ]
            entries.append({"neighbors": neighbors, "others": others})
        if request.wants("attributions"):
            for entry, found in zip(entries, from_answers.of_regression(request, points), strict=True):
                entry["attributions"] = found
        return entries

    def opening(self, task: str, explanation: Entry) -> str:
        neighbors = explanation["neighbors"]
        weighed = [each for each in neighbors if each["weight"] is not None]  # the others count those withheld
        rows = counted(len(weighed) + explanation["others"]["count"], "training example")
        digits = digits_apart([explanation["prediction"], *(each["label"] for each in neighbors)])
        amount = number(explanation["prediction"], digits)
        return f"Predicted {amount}, going by {rows}, of which nearer ones count more."

    def support(self, request: Request, answer: Answer, row: int, explanation: Entry) -> str:
        neighbors = explanation["neighbors"]
        return f"The training example that weighed most is {example_name(neighbors[0])}." if neighbors else ""

    def reply_values(self, model: Model, options: ExplainOptions) -> int:
        (member,) = model.members
        rows = at_most(options.top_or_default, member.examples.shape[0]) + 2
        return rows * values_each(model, member, options.include) + attribution_values(model, member, options)

    def describe(self, model: Model, hidden: Collection[str], shows_rows: bool) -> dict[str, Any]:
        (smoother,) = model.estimators(Smoother)
        counts = {"training_rows": len(smoother.targets)}
        return {"bandwidth": smoother.bandwidth, "local_linear": smoother.local_linear, "counts": counts}


def _split(weights: Vector, targets: Vector, top: int) -> tuple[Vector, Vector, Entry]:
    """The rows of largest absolute weight, their weights, and the sums of all others."""
    order = np.argsort(-np.abs(weights), kind="stable")
    listed, rest = order[:top].copy(), order[top:]
    others = {"count": len(rest), "weight": float(weights[rest].sum()), "sum": float(weights[rest] @ targets[rest])}
    return listed, weights[listed], others


FAMILY = SmootherFamily()
