"""Printing a sum so that its printed parts add up to its printed result. The page has this in `display/rounding.js`."""

from collections.abc import Sequence
from decimal import Decimal
from math import floor, isfinite, log10

NEGLIGIBLE = 1e-20  # anything smaller is printed as no amount at all
_TRUSTED_DIGITS = 12  # of a float that has been summed


def decimals_for(value: float, digits: int) -> int:
    """How many show this many significant digits."""
    return max(digits - 1 - floor(log10(abs(value))), 0) if abs(value) >= NEGLIGIBLE and isfinite(value) else 0


def sum_decimals(parts: Sequence[float], total: float, digits: int = 3) -> int:
    """Enough for the result, and for the parts beside one that dwarfs them, unless that takes digits of noise."""
    largest, second, *_ = sorted([*map(abs, parts), 0.0, 0.0], reverse=True)
    wanted = [decimals_for(largest, digits), decimals_for(total, digits)]
    wanted += [decimals_for(second, 2)] if second > 1e-6 * largest else []
    most = decimals_for(largest, _TRUSTED_DIGITS)
    return max(each for each in wanted if each <= most)


def adding_up(parts: Sequence[float], total: float, decimals: int, sign: str = "+") -> list[str]:
    """The parts and then the total. Each part goes up or down to a neighbouring last digit, and keeps its sign."""
    scaled = [Decimal(part).scaleb(decimals) for part in parts]
    units, whole = list(map(floor, scaled)), round(Decimal(total).scaleb(decimals))
    inexact = sorted((at for at, each in enumerate(scaled) if each != units[at]), key=lambda at: units[at] - scaled[at])
    for at in inexact[: max(whole - sum(units), 0)]:
        units[at] += 1
    texts = [f"{Decimal(each).scaleb(-decimals):{sign if each else ''},.{decimals}f}" for each in (*units, whole)]
    if total and not whole:
        texts[-1] = f"just {'above' if total > 0 else 'below'} 0"
    return texts


def percents(shares: Sequence[float]) -> list[str]:
    """Shares of 1, as percentages that add up to 100."""
    return [f"{text}%" for text in adding_up([100 * share for share in shares], 100 * sum(shares), 1, "")[:-1]]
