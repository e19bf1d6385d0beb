"""An additive model is checked as any sum of terms is."""

from kernelglass.client.sum_checks import faults

__all__ = ["faults"]
