"""Additive models, explained by their sums and each feature's curve."""

from kernelglass.explain.sums import SumsFamily
from kernelglass.families.additive import binned, piecewise, shapes  # noqa: F401 (their parts must be storable)


class AdditiveFamily(SumsFamily):
    describe = staticmethod(shapes.describe)


FAMILY = AdditiveFamily()
