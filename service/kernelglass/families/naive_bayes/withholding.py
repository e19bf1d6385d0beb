"""Under redaction, an explanation says no more than the probabilities do.

Gaussian and Bernoulli terms would give away a class's mean, which in a small class is a row's value. The other
variants' terms are counts times weights that follow from the probabilities, as a linear model's do.
"""

import numpy as np

from kernelglass.explain.examples import Entry
from kernelglass.explain.request import Request
from kernelglass.explain.sums.working import labels_of
from kernelglass.families.naive_bayes.model import NaiveBayes, log_probabilities
from kernelglass.model import Model
from kernelglass.model.answering import Answer

_LARGEST_LOG = 700  # beyond it a probability is 0, so the exact value would tell more


def shows_means(model: Model) -> bool:
    return any(each.variant not in ("multinomial", "complement") for each in model.estimators(NaiveBayes))


def withhold_terms(request: Request, answer: Answer, entries: list[Entry]) -> None:
    model = request.model
    if not shows_means(model):
        return
    request.unavailable("contributions: they are given as one sum, since they would show each class's redacted values.")
    if request.wants("attributions"):
        request.unavailable("attributions: they would show each class's redacted values.")
    labels = [labels_of(model, member) for member in model.members]
    for row, entry in enumerate(entries):
        for own in entry["sums"]:
            member = own.get("member", 0)
            values = answer.traces[member].working[row]
            if len(values) > 1:
                values = log_probabilities(values[None])[0]
            value = values[labels[member].index(own["label"])]
            _as_one_sum(own, float(np.clip(value, -_LARGEST_LOG, _LARGEST_LOG)), len(model.features))


def _as_one_sum(own: Entry, value: float, count: int) -> None:
    total = value - own["intercept"]
    rest = {side: {"count": 0, "sum": 0.0} for side in ("positive", "negative")}
    rest["positive" if total >= 0 else "negative"] = {"count": count, "sum": total}
    own.update(value=value, contributions=[], rest=rest)
    if "attributions" in own:
        own["attributions"] = None
