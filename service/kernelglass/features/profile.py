"""What a model's own examples show about each feature."""

from collections.abc import Iterable

import numpy as np

from kernelglass.features.schema import Feature
from kernelglass.parts import part


@part("profile")
class Profile:
    """One entry for each feature. `low` and `high` are NaN where no value is known."""

    low: np.ndarray
    high: np.ndarray
    whole: np.ndarray
    typical: np.ndarray  # an instance that the model takes

    @property
    def binary(self) -> np.ndarray:
        return self.whole & (self.low >= 0) & (self.high <= 1)

    def usual_range(self, features: tuple[Feature, ...]) -> tuple[np.ndarray, np.ndarray]:
        """Values beyond this are far out: more than the known range's own width outside it."""
        center, spread = np.array([(f.center, f.spread) for f in features], dtype=float).T
        # Support vectors can span much less than the data did, so a scaler's statistics count too.
        low, high = np.fmin(self.low, center - 2 * spread), np.fmax(self.high, center + 2 * spread)
        known = np.array([f.type == "number" for f in features]) & (low <= high)
        width = np.where(self.binary, 1, high - low)
        return np.where(known, low - width, -np.inf), np.where(known, high + width, np.inf)


def profile_of(features: tuple[Feature, ...], blocks: Iterable[np.ndarray]) -> Profile:
    """From blocks of examples in the user's units, with NaN for what is not known."""
    low, high, typical = np.full((3, len(features)), np.nan)
    whole = np.ones(len(features), dtype=bool)
    for values in blocks:
        low, high = np.fmin(low, np.fmin.reduce(values)), np.fmax(high, np.fmax.reduce(values))
        unknown = np.isnan(values)
        whole &= (unknown | (values == np.round(values))).all(axis=0)
        if np.isnan(typical).all():
            typical = values[unknown.sum(axis=1).argmin()]
    fallback = np.array([(f.center or 0.0) if f.type == "number" else 0.0 for f in features])
    typical = np.where(np.isnan(typical), np.where(np.isnan(low), fallback, low), typical)
    return Profile(low, high, whole & ~np.isnan(low), typical)
