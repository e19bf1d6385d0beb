"""What must hold in an explanation by ledgers of terms."""

from collections.abc import Iterator, Mapping
from math import fsum
from typing import Any

from kernelglass.client import structures
from kernelglass.client.formulas import NO_VECTORS, TOLERANCE, Card, kernel_value, near
from kernelglass.results.sums import Decision, LedgerExplanation


def faults(explanation: LedgerExplanation, card: Card) -> Iterator[str]:
    structured = structures.is_structured(card)
    points = [explanation.vector, *(each.vector for each in explanation.decisions or ())]
    lacks_instance = explanation.structure is None if structured else not any(points)
    if lacks_instance and not explanation.examples_withheld:
        yield structures.NO_VALUES if structured else NO_VECTORS
        return
    if not explanation.decisions:
        yield "it has no decisions."
        return
    for place, decision in enumerate(explanation.decisions):
        kernel = card["kernels"][decision.member] if "kernels" in card else card["kernel"]
        for line, term in enumerate(decision.terms):
            if structured:
                of_kernel = _of_structures(term, kernel, explanation.structure)
            else:
                of_kernel = _of_vectors(term, kernel, decision.vector or explanation.vector)
            for fault in (*of_kernel, *_of_term(term, decision)):
                yield f"decisions[{place}].terms[{line}].{fault}"
        for fault in (
            *_of_sums(decision, bool(explanation.examples_withheld)),
            *_of_shares(decision, kernel, explanation.structure),
            *_of_rest(decision),
            *_of_sides(decision, explanation, card),
        ):
            yield f"decisions[{place}].{fault}"
    if not _prediction_follows(explanation, explanation.decisions, card):
        yield f"prediction is {explanation.prediction!r}, which does not follow from the decisions."
    elif explanation.decided_by in ("threshold", "probability") and explanation.votes is not None:
        yield f"it has votes, though the {explanation.decided_by} decided."
    elif explanation.votes is not None:
        yield from _of_votes(explanation, explanation.decisions, explanation.votes, card["classes"])
    chances = explanation.probabilities
    if chances is not None and card["task"] == "classification":
        # One-vs-rest gives all zeros where each class's own probability is 0.
        adds_up = near(fsum(chances), 1) or not any(chances)
        if len(chances) != len(card["classes"]) or min(chances) < -TOLERANCE or not adds_up:
            yield "probabilities are not one for each class, adding up to 1."


def _of_structures(term: Any, kernel: Mapping[str, Any], own: Any) -> Iterator[str]:
    if not near(term.kernel, computed := structures.kernel_value(kernel, own, structures.value_of(term))):
        yield f"kernel is {term.kernel!r}, but the two values give {computed!r}."


def _of_shares(decision: Any, kernel: Mapping[str, Any], own: Any) -> Iterator[str]:
    if (shares := decision.shares) is None:
        return
    if len(shares) != (count := len(structures.labels_of(own, kernel["name"] in ("subset_tree", "subtree")))):
        yield f"shares has {len(shares)} numbers, for {count} letters or nodes."
    sizes = [*shares, *(term.term for term in decision.terms), decision.rest.positive.sum, decision.rest.negative.sum]
    if not near(decision.value, fsum([decision.intercept, *shares]), 2 * max(fsum(map(abs, sizes)), 1)):
        yield "shares do not add up to the value less the intercept."


def _of_vectors(term: Any, kernel: Mapping[str, Any], point: Any) -> Iterator[str]:
    if term.vector is None:
        yield "vector is missing."
    elif not near(term.kernel, *(computed := kernel_value(kernel, point, term.vector))):
        yield f"kernel is {term.kernel!r}, but the vectors give {computed[0]!r}."


def _of_term(term: Any, decision: Decision) -> Iterator[str]:
    if not term.alpha > 0 or term.y not in (1, -1):
        yield "alpha must be above 0, and y +1 or -1."
    elif not near(term.term, product := term.alpha * term.y * term.kernel):
        yield f"term is {term.term!r}, but alpha * y * kernel is {product!r}."
    if decision.positive is not None and term.label != (decision.positive if term.y > 0 else decision.negative):
        yield f"label is {term.label!r}, which is not the class on the side of y = {term.y}."


def _of_sums(decision: Any, withheld: bool) -> Iterator[str]:
    terms, rest = [term.term for term in decision.terms], [decision.rest.positive.sum, decision.rest.negative.sum]
    shown, total = fsum(map(abs, terms)), fsum(map(abs, terms + rest))
    # The value is the prediction's own, which may come from a faster sum that is right to 1e-9 of its terms.
    scale = 2 * max(total + abs(decision.intercept), 1)
    if not near(decision.value, value := fsum([decision.intercept, *terms, *rest]), scale):
        yield f"value is {decision.value!r}, but the intercept, the terms and the rest add up to {value!r}."
    if not withheld and not near(decision.coverage, coverage := shown / total if total else 1, 1):
        yield f"coverage is {decision.coverage!r}, but the terms give {coverage!r}."
    if (parts := decision.attributions) and parts.exact and parts.baseline:
        values = [parts.baseline.value, *parts.values.values()]
        # The baseline's terms are not shown, and may be much larger than these.
        if not near(decision.value, fsum(values), 1000 * (scale + fsum(map(abs, values)))):
            yield "attributions do not add up to the value less the baseline's."


def _of_rest(decision: Any) -> Iterator[str]:
    for name, sign, rest in (("positive", 1, decision.rest.positive), ("negative", -1, decision.rest.negative)):
        smallest = min((abs(term.term) for term in decision.terms if term.term * sign > 0), default=float("inf"))
        most = rest.count * smallest * (1 + TOLERANCE) if rest.count else 0
        if not 0 <= sign * rest.sum <= most:
            yield f"rest.{name} is {rest.sum!r}, which {rest.count} terms no larger than those listed cannot add up to."


def _of_sides(decision: Decision, explanation: LedgerExplanation, card: Card) -> Iterator[str]:
    if decision.geometric_margin is not None and not decision.geometric_margin * decision.value >= 0:
        yield "geometric_margin has not the sign of the value."
    if card["task"] != "classification":
        return
    order = [None, *card["classes"]]
    sides = (decision.negative, decision.positive)
    if not all(side in order for side in sides) or order.index(sides[0]) >= order.index(sides[1]):
        yield "positive is not the later of two classes."
    elif explanation.decided_by in ("threshold", "probability"):
        if decision.winner != (explanation.prediction if explanation.prediction in sides else None):
            yield f"winner is {decision.winner!r}, but the prediction is {explanation.prediction!r}."
    elif decision.winner not in (sides if decision.value == 0 else [sides[decision.value > 0]]):
        yield f"winner is {decision.winner!r}, but the value is {decision.value!r}."


def _prediction_follows(explanation: LedgerExplanation, decisions: list[Decision], card: Card) -> bool:
    prediction, value = explanation.prediction, decisions[0].value
    if card["task"] == "regression":
        return len(decisions) == 1 and near(prediction, value)  # type: ignore[arg-type]
    if card["task"] == "novelty":
        return len(decisions) == 1 and prediction == (1 if value > 0 else -1)
    classes = card["classes"]
    if prediction not in classes:
        return False
    if "threshold" in card:
        return True  # `verdict_checks` applies it
    if explanation.decided_by == "probability":
        return card["probabilities"] and _leads(explanation.probabilities, classes.index(prediction))
    if explanation.votes is not None:
        return _leads(explanation.votes, classes.index(prediction))
    if len(classes) == 2:
        return len(decisions) == 1 and prediction == classes[value > 0]
    one_vs_rest = all(decision.negative is None for decision in decisions)
    return one_vs_rest and decisions[0].positive == prediction and _leads([each.value for each in decisions], 0)


def _leads(numbers: Any, place: int) -> bool:
    return all(numbers[place] >= number for number in numbers)


def _of_votes(
    explanation: LedgerExplanation, decisions: list[Decision], votes: list[int], classes: list[Any]
) -> Iterator[str]:
    own, opponents = explanation.prediction, len(classes) - 1
    pairs = [(decision.negative, decision.positive) for decision in decisions]
    if len(set(pairs)) < len(pairs) or not all(own in pair for pair in pairs):
        yield "decisions are not the predicted class's own pairs, once each."
        return
    losses = sum(decision.winner != own for decision in decisions)
    # The tightest come first, so after a clear win there is no further loss.
    all_losses_shown = len(decisions) == opponents or (decisions[-1].winner == own and decisions[-1].value != 0)
    own_votes = votes[classes.index(own)]
    agree = own_votes == opponents - losses if all_losses_shown else own_votes <= opponents - losses
    if not agree or len(votes) != len(classes) or min(votes) < 0 or sum(votes) != len(classes) * opponents // 2:
        yield f"votes are {votes}, which does not fit the decisions' winners."
