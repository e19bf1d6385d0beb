"""What must hold in a naive Bayes explanation: all that holds in a sum, and terms that follow from the card."""

from collections import defaultdict
from collections.abc import Iterator
from math import exp, fsum, log, pi
from statistics import fmean
from typing import Any

from kernelglass.client import sum_checks
from kernelglass.client.formulas import Card, near, non_zeros
from kernelglass.families.naive_bayes.schema import Distributions, NaiveBayesExplanation
from kernelglass.results import Sum

_ROUNDING_SHARE = 1e-5  # adding up rounds far less than the tolerance allows, by about this factor


def faults(explanation: NaiveBayesExplanation, card: Card) -> Iterator[str]:
    scale = 1.0
    for place, own in enumerate(explanation.sums if "distributions" in card else ()):
        vector = own.vector or explanation.vector
        if vector is None:
            break
        stated = Distributions(**card["distributions"][own.member or 0])
        likelihoods = _log_likelihoods(stated, card["variant"], vector)
        scale = max(scale, _ROUNDING_SHARE * fsum(abs(each) for column in likelihoods for each in column))
        for fault in _of_sum(own, stated, likelihoods, card, scale):
            yield f"sums[{place}].{fault}"
    yield from sum_checks.faults(explanation, card, scale)


def _log_likelihoods(stated: Distributions, variant: str, vector: Any) -> list[list[float]]:
    """[column][class]."""
    values, classes = non_zeros(vector), range(len(stated.classes))
    return [
        [_log_likelihood(stated, variant, position, column, values.get(column, 0.0)) for position in classes]
        for column in range(len(stated.columns))
    ]


def _log_likelihood(stated: Any, variant: str, position: int, column: int, value: float) -> float:
    if variant == "gaussian":
        mean, variance = stated.means[position][column], stated.variances[position][column]
        return -(log(2 * pi * variance) + (value - mean) ** 2 / variance) / 2
    of_one = stated.log_likelihoods[position][column]
    return value * of_one + ((1 - value) * log(1 - exp(of_one)) if variant == "bernoulli" else 0)


def _of_sum(own: Sum, stated: Distributions, likelihoods: list[list[float]], card: Card, scale: float) -> Iterator[str]:
    position = stated.classes.index(own.label)
    prior = stated.log_priors[position]
    if len(stated.classes) == 2:
        prior -= stated.log_priors[0]
        terms = [later - earlier for earlier, later in likelihoods]
    elif card["variant"] == "gaussian":
        terms = [column[position] - _log_mean_exp(column) for column in likelihoods]
    else:
        terms = [column[position] - fmean(column) for column in likelihoods]
    if not near(own.intercept, prior, 1):
        yield f"intercept is {own.intercept!r}, but the card's log prior is {prior!r}."
    scale += fsum(map(abs, terms))
    if not near(own.value, total := prior + fsum(terms), scale):
        yield f"value is {own.value!r}, but the distributions and the vector give {total!r}."
    grouped = _by_contribution(stated, terms, card)
    for line, each in enumerate(own.contributions):
        parts = grouped[tuple(each.features), each.column if each.word is None else each.word]
        # Two vectorizers may each have a column for the same word.
        candidates = [fsum(parts), *(parts if each.word or each.column else ())]
        if not any(near(each.value, candidate, scale) for candidate in candidates):
            yield f"contributions[{line}] is {each.value!r}, but the distributions and the vector give {fsum(parts)!r}."


def _log_mean_exp(logs: list[float]) -> float:
    largest = max(logs)
    return largest + log(fmean(exp(each - largest) for each in logs))


def _by_contribution(stated: Distributions, terms: list[float], card: Card) -> dict[sum_checks.Key, list[float]]:
    """A word or a mixed column stands alone. A feature's other columns make one contribution."""
    texts = {feature["name"] for feature in card["features"] if feature["type"] == "text"}
    grouped: dict[sum_checks.Key, list[float]] = defaultdict(list)
    for feature, column, term in zip(stated.features, stated.columns, terms, strict=True):
        if feature is None:
            grouped[(), column].append(term)
        else:
            grouped[(feature,), column if feature in texts else None].append(term)
    return grouped
