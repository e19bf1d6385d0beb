"""Numbers and names as a summary prints them."""

from collections.abc import Sequence
from math import floor, inf, log10

from kernelglass.core.quoting import quoted
from kernelglass.core.rounding import NEGLIGIBLE
from kernelglass.explain.examples import Entry


def number(value: float, digits: int = 3) -> str:
    if abs(value) < NEGLIGIBLE:
        return "almost 0" if value else "0"
    return f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e12 else f"{value:,.{digits}g}"


def digits_apart(values: Sequence[float]) -> int:
    """The significant digits that show how these numbers differ."""
    spread, size = max(values) - min(values), max(map(abs, values))
    return max(floor(log10(size)) - floor(log10(spread)) + 2, 3) if 1e-10 * size < spread < inf else 3


def apart(first: float, second: float, fewest: int = 3) -> tuple[str, str]:
    """With enough digits that two numbers which differ do not read the same."""
    for digits in range(fewest, 18):
        one, other = number(first, digits), number(second, digits)
        if one != other or first == second:
            break
    return one, other


def percents_apart(first: float, second: float, fewest: int = 2) -> tuple[str, str]:
    """Nothing short of certainty reads as 100%."""
    shares, texts = (first, second), apart(100 * first, 100 * second, 3 if max(first, second) >= 0.995 else fewest)
    one, other = (f"{text}%" for text in texts)
    if abs(first - second) > 0.001:
        one, other = (
            "under 0.1%" if 0 < share < 0.0005 else "over 99.9%" if 0.9995 <= share < 1 else text
            for share, text in zip(shares, (one, other), strict=True)
        )
    return one, other


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def part_of(part: int, whole: int) -> str:
    if part < whole:
        return f"{part:,} of the {whole:,}"
    return {1: "the one", 2: "both"}.get(whole, f"all {whole:,}")


def class_name(label: object) -> str:
    """A bare number would be taken for one of the figures around it."""
    return quoted(label) if isinstance(label, str) else f"class {quoted(label)}"


def example_name(example: Entry) -> str:
    if example["id"] is not None:
        return quoted(example["id"]) if isinstance(example["id"], str) else f"number {example['id']}"
    return "one without a row number" if example["training_row"] is None else f"row {example['training_row']}"
