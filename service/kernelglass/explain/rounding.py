"""The rounding of `core/rounding.py`, for the summaries."""

from kernelglass.core.rounding import NEGLIGIBLE, adding_up, decimals_for, percents, sum_decimals

__all__ = ["NEGLIGIBLE", "adding_up", "decimals_for", "percents", "sum_decimals"]
