"""Linear models, explained by their sums."""

from kernelglass.explain.sums import SumsFamily
from kernelglass.families.linear import card, robustness


class LinearFamily(SumsFamily):
    robustness = staticmethod(robustness.radii)
    describe = staticmethod(card.describe)
    radius_proven_for = "a single uncalibrated linear classifier"


FAMILY = LinearFamily()
