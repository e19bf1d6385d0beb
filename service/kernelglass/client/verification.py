"""Recomputing explanations from their vectors and the model's card."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import fsum
from typing import Any

from kernelglass.client import reason_checks, target_checks, verdict_checks
from kernelglass.client.formulas import near
from kernelglass.core.decoding import typed
from kernelglass.core.discovery import family_modules, kinds
from kernelglass.errors import Fault, VerificationError
from kernelglass.results import ExplainResult, Explanation

_MOST_FAULTS = 100


def verify(result: ExplainResult | dict[str, Any], card: Mapping[str, Any]) -> None:
    """Recompute explanations made with `include=["vectors"]`, and raise `VerificationError` unless they hold.

    This shows that the numbers follow from the vectors, not that the vectors are the model's. A model of strings,
    trees or graphs has no vectors, and needs `include=["features"]` instead. For a key without the right `examples`,
    only the totals can be checked: that they add up, and give the answer.

    Args:
        result: A result of `explain`, or the parsed JSON of a reply.
        card: The card of the version that answered.
    """
    try:
        reply = typed(ExplainResult, result) if isinstance(result, dict) else result
        faults = [Fault(None, None, message) for message in _mismatches(reply, card)]
    except (TypeError, AttributeError, KeyError) as error:
        message = f"expected a result of explain and its model's card ({error})."
        raise VerificationError([Fault(None, None, message)]) from None
    if not faults:
        for row, explanation in enumerate(reply.explanations):
            faults += [Fault(row, None, message) for message in _faults(explanation, card)]
    if faults:
        raise VerificationError(faults[:_MOST_FAULTS])


def _mismatches(reply: ExplainResult, card: Mapping[str, Any]) -> Iterator[str]:
    if not reply.explanations:
        yield "there are no explanations to check."
    if (reply.model, reply.version, reply.digest) != (card["name"], card["version"], card["digest"]):
        yield (
            f"the card is of {card['name']} version {card['version']} ({card['digest']}), but the answer came from "
            f"{reply.model} version {reply.version} ({reply.digest}). Get that version's card."
        )
    elif (reply.kind, reply.classes) != (card["kind"], card.get("classes")):
        yield "the kind or the classes are not those of the card."
    elif reply.exact is not (False if "index" in card and not _is_filtered(reply) else None):
        yield "exact must be false if the card has an index, and absent if it has none."
    elif any(bool(each.examples_withheld) != ("examples" in card.get("withheld", ())) for each in reply.explanations):
        yield "examples are withheld from only one of the reply and the card. Get both with the same key."
    elif card["redact"] and "examples" not in card.get("withheld", ()):
        yield "this model's training values are redacted, so it gives no vectors to recompute from."
    elif reply.kind not in kinds():
        yield f'this release cannot check a model of the kind "{reply.kind}". Upgrade kernelglass.'


def _attributions_add_up(explanation: Explanation, card: Mapping[str, Any]) -> bool:
    """Those of the whole answer: a regression's result, or the predicted class's probability."""
    found, chances = explanation.attributions, explanation.probabilities
    answer: Any = explanation.prediction
    if found is None or found.baseline is None or (chances and answer not in card["classes"]):
        return True
    parts = [found.baseline.value, *found.values.values()]
    return near(chances[card["classes"].index(answer)] if chances else answer, fsum(parts), 1 + fsum(map(abs, parts)))


def _faults(explanation: Explanation, card: Mapping[str, Any]) -> Iterator[str]:
    try:
        if "step_back" in card or explanation.step_back is not None:
            yield from target_checks.faults(explanation, card)
        if explanation.step_back is not None:
            explanation = replace(explanation, prediction=explanation.step_back.value)
        yield from family_modules("verify")[card["kind"]].faults(explanation, card)
        yield from reason_checks.faults(explanation, card)
        yield from verdict_checks.faults(explanation, card)
        if (explanation.examples_withheld or card["kind"] == "knn") and not _attributions_add_up(explanation, card):
            yield "attributions do not lead from the baseline to the answer."
    except (TypeError, ValueError, AttributeError, LookupError, ArithmeticError) as error:
        # A reply that was tampered with can hold anything anywhere.
        yield f"it cannot be recomputed: {error}."


def _is_filtered(reply: ExplainResult) -> bool:
    """Then the search went without the card's index."""
    return all(getattr(each, "filtered", None) for each in reply.explanations)
