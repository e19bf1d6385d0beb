"""What must hold in a smoother's explanation."""

from collections.abc import Iterator
from itertools import pairwise
from math import exp, fsum
from typing import Any

from kernelglass.client.formulas import NO_VECTORS, TOLERANCE, Card, distance, near
from kernelglass.families.smoother.schema import SmootherExplanation

_EUCLIDEAN = {"name": "minkowski", "p": 2}


def faults(explanation: SmootherExplanation, card: Card) -> Iterator[str]:
    neighbors, others = explanation.neighbors, explanation.others
    if explanation.vector is None and not explanation.examples_withheld:
        yield NO_VECTORS
        return
    if neighbors is None or others is None or len(neighbors) + others.count != card["counts"]["training_rows"]:
        yield "its neighbors and others are not all the training rows."
        return
    for place, neighbor in enumerate(neighbors):
        for fault in _of_neighbor(neighbor, neighbors[0], explanation.vector, card):
            yield f"neighbors[{place}].{fault}"
    weights: list[Any] = [neighbor.weight for neighbor in neighbors]
    if any(abs(earlier) < abs(later) for earlier, later in pairwise(weights)):
        yield "neighbors are not in order of their weights' size."
    if weights and abs(others.weight) > others.count * abs(weights[-1]) * (1 + TOLERANCE):
        yield f"others.weight is {others.weight!r}, which rows no weightier than those listed cannot add up to."
    if not near(1, total := fsum([*weights, others.weight]), fsum(map(abs, weights))):
        yield f"the weights add up to {total!r}, and not to 1."
    terms = [others.sum, *(weight * neighbor.label for weight, neighbor in zip(weights, neighbors, strict=True))]
    if not near(explanation.prediction, value := fsum(terms), fsum(map(abs, terms))):  # type: ignore[arg-type]
        yield f"prediction is {explanation.prediction!r}, but the weighted labels and the others add up to {value!r}."
    if (parts := explanation.attributions) and parts.baseline:
        values = [parts.baseline.value, *parts.values.values()]
        if not near(value, fsum(values), 1000 * fsum(map(abs, values + terms))):
            yield "attributions do not add up to the prediction less the baseline's."


def _of_neighbor(neighbor: Any, first: Any, point: Any, card: Card) -> Iterator[str]:
    if neighbor.vector is None:
        yield "vector is missing."
    elif not near(neighbor.distance, *(computed := distance(_EUCLIDEAN, point, neighbor.vector))):
        yield f"distance is {neighbor.distance!r}, but the vectors give {computed[0]!r}."
    elif not card["local_linear"]:  # a plane's weights depend on every row
        own, nearest = ((each.distance / card["bandwidth"]) ** 2 / 2 for each in (neighbor, first))
        expected = first.weight * exp(min(nearest - own, 0))
        # Far from the data, the distances' rounding outweighs their differences.
        if not near(neighbor.weight, expected, first.weight * (1 + 1e-5 * own)):
            yield f"weight is {neighbor.weight!r}, but its distance and the bandwidth give {expected!r}."
