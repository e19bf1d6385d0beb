"""The pieces that every family's summary is made of."""

from collections.abc import Iterable, Sequence
from heapq import nlargest
from math import floor, inf, log10
from typing import NamedTuple

from kernelglass.explain.examples import Entry
from kernelglass.explain.rounding import NEGLIGIBLE, adding_up, sum_decimals
from kernelglass.inputs.notes import listed, quoted


def number(value: float, sign: str = "", digits: int = 3) -> str:
    if abs(value) < NEGLIGIBLE:
        return "almost 0" if value else "0"
    return f"{value:{sign},.0f}" if 10**digits - 0.5 <= abs(value) < 1e12 else f"{value:{sign},.{digits}g}"


def digits_apart(values: Sequence[float]) -> int:
    """The significant digits that show how these numbers differ."""
    spread, size = max(values) - min(values), max(map(abs, values))
    return max(floor(log10(size)) - floor(log10(spread)) + 2, 3) if 1e-10 * size < spread < inf else 3


class PrintedSum(NamedTuple):
    intercept: str
    pull: str  # all the terms together
    value: str
    decimals: int

    def term(self, value: float) -> str:
        """One that these decimals do not reach would only distract."""
        return "almost 0" if 0 < abs(value) < 10.0 ** -(self.decimals + 1) else number(value, "+")


def printed_sum(own: Entry) -> PrintedSum:
    """Of a decision or a sum."""
    parts = [own["intercept"], own["value"] - own["intercept"]]
    decimals = sum_decimals(parts, own["value"])
    intercept, pull, value = map(_trimmed, adding_up(parts, own["value"], decimals))
    return PrintedSum(intercept, "almost 0" if pull == "0" and parts[1] else pull, value, decimals)


def _trimmed(amount: str) -> str:
    return amount.rstrip("0").rstrip(".") if "." in amount else amount


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def example_name(example: Entry) -> str:
    if example["id"] is not None:
        return quoted(example["id"])
    return (
        "an example without a row number"
        if example["training_row"] is None
        else f"training row {example['training_row']}"
    )


def of_attributions(found: Entry | None) -> str:
    """The leading ones, if there are any. Words that the text lacks have a sentence of their own."""
    if not found:
        return ""
    values, absent = found["values"], set(found.get("absent", ()))
    least = max(1e-9 * abs(found["baseline"]["value"]) if found["baseline"] else 0, NEGLIGIBLE)

    def leading(names: Iterable[str]) -> str:
        largest = nlargest(3, ((abs(values[name]), name) for name in names))
        return ", ".join(f"{quoted(name)} ({number(values[name], '+')})" for size, name in largest if size >= least)

    present, lacking = leading(values.keys() - absent), leading(absent)
    against = "the baseline" if found["baseline"] else f"the nearest {quoted(found['rival'])} rows"
    sentences = f" Against {against}, the leading features are {present}." if present else ""
    return sentences + (f" Words that count by being absent from the text: {lacking}." if lacking else "")


def of_unknown_texts(explanation: Entry, features: int) -> str:
    if not (names := explanation.get("no_known_words")):
        return ""
    where = "this text" if features == 1 else listed(names)
    return f" The model knows none of the words in {where}, and answers as it would for an empty text."
