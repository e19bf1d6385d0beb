"""What must hold in the explanation of a sum of terms."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from math import fsum
from typing import Any

from kernelglass.client.formulas import NO_VECTORS, TOLERANCE, Card, near, non_zeros
from kernelglass.results.sums import Sum, SumsExplanation

Key = tuple[tuple[str, ...], str | None]  # a contribution's features, and its word or column


def logistic(value: float) -> float:
    return math.exp(min(value, 0)) / (1 + math.exp(-abs(value)))


_TO_PREDICTION: dict[str, Callable[[float], float]] = {
    "identity": lambda value: value,
    "log": math.exp,
    "logistic": logistic,
    "inverse": lambda value: 1 / value,
    "inverse_squared": lambda value: 1 / math.sqrt(value),
}
_TO_CHANCE: dict[str, Callable[[float], float]] = {
    "logistic": logistic,
    "modified_huber": lambda value: (min(max(value, -1), 1) + 1) / 2,
}


def chance_of_later(link: str, value: float) -> float:
    return logistic(2 * value) if link == "softmax" else _TO_CHANCE[link](value)


def faults(explanation: SumsExplanation, card: Card, least_scale: float = 1) -> Iterator[str]:
    """`least_scale` is more than 1 where the model went through larger numbers than its sums show."""
    if not explanation.sums:
        yield "it has no sums."
        return
    if (
        explanation.vector is None
        and not all(own.vector for own in explanation.sums)
        and not explanation.examples_withheld
    ):
        yield NO_VECTORS
        return
    for place, own in enumerate(explanation.sums):
        for fault in (*_of_total(own, least_scale), *_of_coefficients(own, own.vector or explanation.vector, card)):
            yield f"sums[{place}].{fault}"
    if not _prediction_follows(explanation, explanation.sums, card):
        yield f"prediction is {explanation.prediction!r}, which does not follow from the sums."
    elif explanation.probabilities is not None and not _probabilities_follow(explanation, card, least_scale):
        yield "probabilities do not follow from the sums."


def _of_total(own: Sum, least_scale: float) -> Iterator[str]:
    listed = [each.value for each in own.contributions]
    amounts = [own.intercept, *listed, own.rest.positive.sum, own.rest.negative.sum]
    scale = max(fsum(map(abs, amounts)), least_scale)
    if not near(own.value, total := fsum(amounts), scale):
        yield f"value is {own.value!r}, but the intercept, the contributions and the rest add up to {total!r}."
    for name, sign, rest in (("positive", 1, own.rest.positive), ("negative", -1, own.rest.negative)):
        smallest = min((abs(value) for value in listed if value * sign > 0), default=math.inf)
        if not 0 <= sign * rest.sum <= (rest.count * smallest * (1 + TOLERANCE) if rest.count else 0):
            yield f"rest.{name} is {rest.sum!r}, too much or too little for {rest.count} unlisted contributions."
    if (parts := own.attributions) and parts.baseline:
        values = [parts.baseline.value, *parts.values.values()]
        if not near(own.value, fsum(values), 1000 * (scale + fsum(map(abs, values)))):
            yield "attributions do not add up to the value less the baseline's."


def _of_coefficients(own: Sum, vector: Any, card: Card) -> Iterator[str]:
    if own.link != card["link"]:
        yield "link is not the card's."
    if "coefficients" not in card:
        return
    (stated,) = (
        each for each in card["coefficients"] if (each.get("member"), each["label"]) == (own.member, own.label)
    )
    if own.intercept != stated["intercept"]:
        yield "intercept is not the card's."
    if not stated["complete"]:
        return
    texts = {feature["name"] for feature in card["features"] if feature["type"] == "text"}
    products: dict[Key, list[float]] = defaultdict(list)
    for at, value in non_zeros(vector).items():
        column = stated["columns"][at]
        owner = () if column["feature"] is None else (column["feature"],)
        products[owner, None if owner and owner[0] not in texts else column["name"]].append(column["value"] * value)
    everything = [own.intercept, *(product for each in products.values() for product in each)]
    if not near(own.value, total := fsum(everything), fsum(map(abs, everything))):
        yield f"value is {own.value!r}, but the coefficients and the vector give {total!r}."
    for line, each in enumerate(own.contributions):
        terms = products[tuple(each.features), each.column if each.word is None else each.word]
        # Two vectorizers may each have a column for the same word.
        candidates = [fsum(terms), *(terms if each.word or each.column else ())]
        if not any(near(each.value, candidate, fsum(map(abs, terms))) for candidate in candidates):
            yield f"contributions[{line}] is {each.value!r}, but the coefficients and the vector give {fsum(terms)!r}."


def _prediction_follows(explanation: SumsExplanation, sums: list[Sum], card: Card) -> bool:
    prediction: Any = explanation.prediction
    first = sums[0]
    if card["task"] == "regression":
        return len(sums) == 1 and near(prediction, _TO_PREDICTION[first.link](first.value))
    classes, chances = card["classes"], explanation.probabilities or []
    if prediction not in classes:
        return False
    if "threshold" in card:
        return True  # `verdict_checks` applies it
    if explanation.decided_by == "probability":
        return chances[classes.index(prediction)] == max(chances)
    if len(classes) == 2:
        return len(sums) == 1 and first.label == classes[1] and prediction == classes[first.value > 0]
    return first.label == prediction and all(first.value >= own.value for own in sums)


def _probabilities_follow(explanation: SumsExplanation, card: Card, scale: float) -> bool:
    sums = explanation.sums
    classes, chances, link = card["classes"], explanation.probabilities or [], sums[0].link
    # One-vs-rest gives all zeros where each class's own probability is 0.
    if len(chances) != len(classes) or min(chances) < 0 or not (near(fsum(chances), 1, scale) or not any(chances)):
        return False
    if explanation.decided_by == "probability" or "calibration" in card or link == "identity":
        return True  # a calibrator made them, and not the link
    if link == "softmax" and len(classes) > 2 and explanation.decided_by is None:
        weights = [math.exp(own.value - sums[0].value) for own in sums]
    else:
        weights = [chance_of_later(link, own.value) for own in sums]
    if len(classes) == 2:
        return near(chances[1], weights[0], scale)
    # Only some classes' sums may be shown, so their shares among themselves are compared.
    shown = [chances[classes.index(own.label)] for own in sums]
    return all(near(p * fsum(weights), w * fsum(shown), scale) for p, w in zip(shown, weights, strict=True))
