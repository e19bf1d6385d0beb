"""That reasons are in order, and are the attributions with the prediction's sign, where a reply has both."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from math import fsum
from typing import Any

from kernelglass.client.formulas import near
from kernelglass.results import Attributions, Explanation


def faults(explanation: Explanation, card: Mapping[str, Any]) -> Iterator[str]:
    reasons, basis = explanation.reasons, explanation.reasons_basis
    if reasons is None or basis is None:
        return
    effects = [each.effect for each in reasons]
    if effects != sorted(effects, reverse=True):
        yield "the reasons do not have the strongest support first."
    if basis.rival == explanation.prediction:
        yield "the reasons' rival is the prediction itself."
    weighted = _weighted(explanation, card, basis.rival)
    if not weighted or not all(found for _, found in weighted):
        return
    expected = defaultdict[str, float](float)
    for sign, found in weighted:
        for key, value in found.values.items():
            expected[key] += sign * value
    # A transformed target or a link may fall, and so turn all signs at once.
    may_fall = card["task"] == "regression" and ("step_back" in card or card.get("link", "").startswith("inverse"))
    scale = 1 + fsum(map(abs, effects))

    def agree(sign: int) -> bool:
        ordered = sorted((sign * value for value in expected.values()), reverse=True)
        whole = [each for each in reasons if each.feature is not None and each.word is None]
        pairs = [*zip(effects, ordered, strict=True), *((e.effect, sign * expected[str(e.feature)]) for e in whole)]
        return all(near(given, due, scale) for given, due in pairs)

    if len(effects) != len(expected) or not (agree(1) or (may_fall and agree(-1))):
        yield "the reasons' effects are not the attributions, turned towards the prediction."


def _weighted(explanation: Explanation, card: Mapping[str, Any], rival: Any) -> list[tuple[int, Attributions]]:
    """The attributions that count, with their signs. The card does not say which way each calibration goes."""
    if explanation.attributions is not None:
        return [(1, explanation.attributions)]
    if card.get("calibration"):
        return []
    prediction, found = explanation.prediction, []
    for part in explanation.decisions or explanation.sums or explanation.trees or ():
        positive, negative = getattr(part, "positive", getattr(part, "label", None)), getattr(part, "negative", None)
        if card["task"] != "classification":
            found.append((-1 if card["task"] == "novelty" and prediction == -1 else 1, part.attributions))
        elif positive in (prediction, rival) and negative in (prediction, rival, None):
            rises = not getattr(part, "reversed", False)
            found.append((1 if (positive == prediction) == rises else -1, part.attributions))
    return found
