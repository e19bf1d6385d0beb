"""From scores to probabilities."""

import numpy as np


def logistic(values: np.ndarray) -> np.ndarray:
    small = np.exp(-np.abs(values))
    return np.where(values >= 0, 1, small) / (1 + small)
