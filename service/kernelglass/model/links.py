"""From a model's sums to its prediction or its probabilities."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from kernelglass.core.arrays import Dense, Vector


def _each_alone(chance: Callable[[Dense], Dense]) -> Callable[[Dense], Dense]:
    """Each class gets a chance from its own sum, and those are scaled to add up to 1."""

    def probabilities(values: Dense) -> Dense:
        chances = chance(values)
        if values.shape[1] == 1:
            return np.concatenate([1 - chances, chances], axis=1)
        totals = chances.sum(axis=1, keepdims=True)
        return np.divide(chances, totals, out=np.full_like(chances, 1 / values.shape[1]), where=totals != 0)

    return probabilities


def _softmax(values: Dense) -> Dense:
    """A single sum v stands for (-v, v)."""
    if values.shape[1] == 1:
        values = np.concatenate([-values, values], axis=1)
    weights = np.exp(values - values.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


# A classifier with the link "identity" has scores alone.
TO_PROBABILITIES: dict[str, Callable[[Dense], Dense]] = {
    "logistic": _each_alone(expit),
    "modified_huber": _each_alone(lambda values: (values.clip(-1, 1) + 1) / 2),
    "softmax": _softmax,
}
TO_PREDICTION: dict[str, Callable[[Vector], Vector]] = {
    "identity": lambda values: values,
    "log": np.exp,
    "logistic": expit,
    "inverse": np.reciprocal,
    "inverse_squared": lambda values: values**-0.5,
}
FALLING = ("inverse", "inverse_squared")  # a larger sum gives a smaller prediction
