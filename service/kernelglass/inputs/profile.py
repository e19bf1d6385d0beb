"""What a model's own examples show about each feature."""

from collections.abc import Iterable

import numpy as np

from kernelglass.core.parts import part
from kernelglass.inputs.schema import Feature


@part("profile")
class Profile:
    """One entry for each feature. `low` and `high` are NaN where no value is known."""

    low: np.ndarray
    high: np.ndarray
    whole: np.ndarray
    typical: np.ndarray  # an instance that the model takes
    complete: bool  # made from all training rows, and not from support vectors alone

    @property
    def binary(self) -> np.ndarray:
        return self.whole & (self.low >= 0) & (self.high <= 1)

    def usual_range(self, features: tuple[Feature, ...]) -> tuple[np.ndarray, np.ndarray]:
        """Values beyond this are far out: outside the known range by its own width, or more if it is incomplete."""
        center, spread = np.array([(f.center, f.spread) for f in features], dtype=float).T
        # Support vectors can span much less than the data did, so a scaler's statistics count too.
        low, high = np.fmin(self.low, center - 2 * spread), np.fmax(self.high, center + 2 * spread)
        known = np.array([f.type == "number" for f in features]) & (low <= high)
        width = np.where(self.binary, 1, (high - low) * (1 if self.complete else 4))
        # Kilograms sent for grams are near 0, which may be less than a width away.
        floor = np.where((self.low > 0) & (self.high < 4 * self.low), self.low / 20, -np.inf)
        return np.where(known, np.fmax(low - width, floor), -np.inf), np.where(known, high + width, np.inf)


def profile_of(features: tuple[Feature, ...], blocks: Iterable[np.ndarray], complete: bool) -> Profile:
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
    return Profile(low, high, whole & ~np.isnan(low), typical, complete)
