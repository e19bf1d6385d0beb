"""What must hold in the last step, where a threshold or a calibration takes it."""

from collections.abc import Iterator
from dataclasses import asdict

from kernelglass.client.formulas import TOLERANCE, Card, near
from kernelglass.client.sum_checks import chance_of_later, logistic
from kernelglass.results import Decision, Explanation, Sum


def faults(explanation: Explanation, card: Card) -> Iterator[str]:
    stated = explanation.threshold and asdict(explanation.threshold)
    if stated != card.get("threshold") or (explanation.decided_by == "threshold") != ("threshold" in card):
        yield "threshold or decided_by does not fit the card's threshold."
        return
    sums: list[Decision | Sum] = [*(explanation.decisions or ()), *(explanation.sums or ())]
    if stated:
        yield from _of_threshold(explanation, sums, card)
    if "slope" in card.get("calibration", ()):
        chances = explanation.probabilities or []
        if not near(chances[1], computed := _chance_at(sums[0].value, sums[0], card), 1):  # type: ignore[arg-type]
            yield f"the later class's probability is {chances[1]!r}, but the calibrated value gives {computed!r}."
    for own in sums:
        if own.turns_at is not None:
            yield from _of_turn(explanation, own, own.turns_at, card)


def _of_threshold(explanation: Explanation, sums: list[Decision | Sum], card: Card) -> Iterator[str]:
    threshold, classes = card["threshold"], card["classes"]
    place = classes.index(threshold["positive"])
    if threshold["on"] == "probability":
        measured = (explanation.probabilities or [])[place]
    else:
        measured = sums[0].value if place else -sums[0].value
    if explanation.prediction != (label := classes[place if measured >= threshold["value"] else 1 - place]):
        yield f"prediction is {explanation.prediction!r}, but the threshold gives {label!r}."


def _of_turn(explanation: Explanation, own: Decision | Sum, turn: float, card: Card) -> Iterator[str]:
    classes = card["classes"]
    above = (explanation.prediction == classes[1]) != bool(own.reversed)
    if (own.value - turn) * (1 if above else -1) < -TOLERANCE:
        yield f"the value {own.value!r} is on the other class's side of turns_at, {turn!r}."
    threshold = card.get("threshold", {"value": 0.5, "positive": classes[1], "on": "probability"})
    is_later = threshold["positive"] == classes[1]
    if threshold["on"] == "score":
        there = turn if is_later else -turn
    elif (chance := _chance_at(turn, own, card)) is not None:
        there = chance if is_later else 1 - chance
    else:
        return
    if not near(there, threshold["value"], max(abs(there), 1)):
        yield f"turns_at is {turn!r}, where the {threshold['on']} is {there!r} and not {threshold['value']!r}."


def _chance_at(value: float, own: Decision | Sum, card: Card) -> float | None:
    """The later class's, if the card says how it is made."""
    if calibration := card.get("calibration"):
        return logistic(calibration["slope"] * value + calibration["offset"]) if "slope" in calibration else None
    return chance_of_later(own.link, value) if isinstance(own, Sum) else None
