"""What must hold in a kNN model's explanation."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from math import fsum
from typing import Any

from kernelglass.client import structures
from kernelglass.client.formulas import NO_VECTORS, TOLERANCE, Card, distance, near
from kernelglass.families.knn.schema import KnnExplanation


def faults(explanation: KnnExplanation, card: Card) -> Iterator[str]:
    yield from _of_index(explanation, card)
    if explanation.examples_withheld:
        yield from _of_shares(explanation, card) if "classes" in card else ()
        return
    if explanation.ballots is None:
        yield from _of_one(explanation, card)
        return
    ballots = explanation.ballots
    if not ballots or {each.member for each in explanation.neighbors or ()} != {each.member for each in ballots}:
        yield "the neighbors are not those of the ballots' members."
    for ballot in ballots:
        own = replace(
            explanation,
            prediction=ballot.classes[_first_best(ballot.shares)],  # type: ignore[arg-type]
            probabilities=ballot.shares,
            neighbors=[each for each in explanation.neighbors or () if each.member == ballot.member],
            tie=ballot.tie,
            vector=ballot.vector or explanation.vector,
        )
        settings = card["members"][ballot.member] if "members" in card else card
        for fault in _of_one(
            own,
            {
                **settings,
                "kernel": card.get("kernel"),
                "task": card["task"],
                "classes": ballot.classes,
                "threshold": None,
            },
        ):
            yield f"member {ballot.member}: {fault}"
    yield from _of_shares(explanation, card)


def _of_shares(explanation: KnnExplanation, card: Card) -> Iterator[str]:
    chances = explanation.probabilities or []
    # One-vs-rest gives all zeros where each class's own share is 0, and so does a radius that holds no row.
    if len(chances) != len(card["classes"]) or not (near(fsum(chances), 1) or not any(chances)):
        yield "probabilities are not one for each class, adding up to 1."
    elif (
        "threshold" not in card
        and any(chances)
        and chances[card["classes"].index(explanation.prediction)] < max(chances)
    ):
        yield f"prediction is {explanation.prediction!r}, which is not the most probable class."


def _of_index(explanation: KnnExplanation, card: Card) -> Iterator[str]:
    expected = None
    if "index" in card and not explanation.filtered:
        in_proportion = card["index"]["looked_at"] * max(len(explanation.neighbors or ()), card["k"]) // card["k"]
        expected = min(in_proportion, card["counts"]["training_rows"])
        if explanation.robustness is not None:
            yield "it has a certified radius, which an approximate search cannot prove."
    if explanation.looked_at != expected:
        yield f"looked_at is {explanation.looked_at}, but the card gives {expected}."


def _first_best(shares: list[float]) -> int:
    return next(place for place, share in enumerate(shares) if near(share, max(shares)))


def _of_one(explanation: KnnExplanation, card: Card) -> Iterator[str]:
    structured = structures.is_structured(card)
    point = explanation.structure if structured else explanation.vector
    if point is None:
        yield structures.NO_VALUES if structured else NO_VECTORS
        return
    neighbors: list[Any] | None = explanation.neighbors
    # A search has the k of its request, and a filter may leave fewer rows.
    may_differ = neighbors and (_searches(card) or (explanation.filtered and len(neighbors) < card.get("k", 0)))
    if neighbors is None or (len(neighbors) != card.get("k", len(neighbors)) and not may_differ):
        yield f"it has {len(neighbors or ())} neighbors, but the card's k is {card.get('k')}."
        return
    if not neighbors:
        return  # None is within the radius, and the answer is the model's label for outliers.
    weights = _weights([neighbor.distance for neighbor in neighbors], card["weights"])
    for place, (neighbor, weight) in enumerate(zip(neighbors, weights, strict=True)):
        for fault in _of_neighbor(neighbor, weight, point, card):
            yield f"neighbors[{place}].{fault}"
    if any(first.distance > second.distance * (1 + TOLERANCE) for first, second in pairwise(neighbors)):
        yield "neighbors are not in the order of their distances."
    check = {"regression": _of_mean, "search": _of_search}.get(card["task"], _of_vote)
    yield from check(explanation, neighbors, card)


def _searches(card: Card) -> bool:
    return bool(card["task"] == "search")


def _of_search(explanation: KnnExplanation, neighbors: list[Any], card: Card) -> Iterator[str]:
    nearest = neighbors[0].training_row if neighbors[0].id is None else neighbors[0].id
    if explanation.prediction != nearest:
        yield f"prediction is {explanation.prediction!r}, but the nearest neighbor is {nearest!r}."
    if len({neighbor.training_row for neighbor in neighbors}) < len(neighbors):
        yield "a training row is among the neighbors twice."


def _weights(distances: list[float], weighting: str) -> list[float]:
    nearest = min(distances)
    if weighting == "uniform":
        sizes = [1.0] * len(distances)
    else:  # By 1 / distance. Exact matches, if any, share the whole vote.
        sizes = [nearest / each if each else 1.0 for each in distances]
    total = fsum(sizes)
    return [size / total for size in sizes]


def _of_neighbor(neighbor: Any, weight: float, point: Any, card: Card) -> Iterator[str]:
    if structures.is_structured(card):
        square, scale = structures.squared_distance(card["kernel"], point, structures.value_of(neighbor))
        if not (neighbor.distance >= 0 and near(neighbor.distance**2, square, scale)):
            yield f"distance is {neighbor.distance!r}, but the two values give {square**0.5!r}."
    elif neighbor.vector is None:
        yield "vector is missing."
    elif not near(neighbor.distance, *(computed := distance(card["metric"], point, neighbor.vector))):
        yield f"distance is {neighbor.distance!r}, but the vectors give {computed[0]!r}."
    if "radius" in card and neighbor.distance > card["radius"] * (1 + TOLERANCE):
        yield f"distance is {neighbor.distance!r}, which is outside the radius."
    if not near(neighbor.weight, weight):
        yield f"weight is {neighbor.weight!r}, but the distances give {weight!r}."
    if "classes" in card and neighbor.label not in card["classes"]:
        yield f"label is {neighbor.label!r}, which is no class of the model."
    if (parts := neighbor.distance_by_feature) is not None:
        power = neighbor.distance ** card["metric"].get("p", 1)
        if not near(fsum(parts.values()), power):
            yield "distance_by_feature does not add up to the distance to the power of p."


def _of_mean(explanation: KnnExplanation, neighbors: list[Any], card: Card) -> Iterator[str]:
    parts = [neighbor.weight * neighbor.label for neighbor in neighbors]
    if not near(explanation.prediction, fsum(parts), fsum(map(abs, parts))):  # type: ignore[arg-type]
        yield f"prediction is {explanation.prediction!r}, but the neighbors' weighted mean is {fsum(parts)!r}."


def _of_vote(explanation: KnnExplanation, neighbors: list[Any], card: Card) -> Iterator[str]:
    classes, stated = card["classes"], explanation.probabilities or []
    shares = [fsum(neighbor.weight for neighbor in neighbors if neighbor.label == label) for label in classes]
    if len(stated) != len(shares) or not all(map(near, stated, shares)):
        yield f"probabilities are {stated}, but the weights add up to {shares}."
    most = max(shares)
    # A tied vote goes to the first class. Between a tie and a clear lead, rounding may decide either way.
    tied = [label for label, share in zip(classes, shares, strict=True) if share >= most * (1 - 1e-13)]
    close = [label for label, share in zip(classes, shares, strict=True) if near(share, most)]
    if card.get("threshold") is None and explanation.prediction not in close[: close.index(tied[0]) + 1]:
        yield f"prediction is {explanation.prediction!r}, but the vote goes to {tied[0]!r}."
    broken = (len(tied) > 1, len(close) > 1) if card.get("threshold") is None else (False,)
    if explanation.tie is None or explanation.tie.vote not in broken:
        yield "tie.vote does not fit the weights."
