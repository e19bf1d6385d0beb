"""Reading one value of one feature, forgiving only what cannot be misunderstood."""

import math
import re
import shlex
import unicodedata
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from kernelglass.core.quoting import clipped, listed, quoted
from kernelglass.inputs.schema import UNSEEN, Feature

_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,(\d{1,2}|\d{4,})", re.ASCII)
_INTERVAL = re.compile(r"([(\[])(-?(?:[\d.]+|inf)), ?(-?(?:[\d.]+|inf))([)\]])", re.ASCII)
_TRUTHS = {"true": True, "false": False}
_NO_CATEGORIES = {"nan", "null", "inf", "infinity"}

Remark = tuple[str, str] | None  # a warning's code and message


class CellError(Exception):
    """Says what is wrong with a value. The caller knows where it stood."""


def plain(value: Any) -> Any:
    """NumPy's and pandas' scalars as Python's, and every kind of missing as None. An interval becomes its text."""
    if type(value) in (str, int):
        return value
    if type(value).__name__ == "Interval":
        return str(value)
    if isinstance(value, np.generic | Decimal):
        value = float(value) if isinstance(value, Decimal | np.floating) else value.item()
    missing = (isinstance(value, float) and math.isnan(value)) or type(value).__name__ in ("NAType", "NaTType")
    return None if missing else value


def loose(value: Any) -> str:
    """A spelling that ignores case, outer spaces and the difference between 1, 1.0 and "1"."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, str) and (interval := _INTERVAL.fullmatch(value.strip())):
        # pandas prints one interval as (5, 18] or as (5.0, 18.0], depending on whether its column has gaps.
        return f"{interval[1]}{interval[2].removesuffix('.0')}, {interval[3].removesuffix('.0')}{interval[4]}"
    return value.strip().casefold() if isinstance(value, str) else quoted(value)


def _looser(text: str) -> str:
    """Also ignores the Unicode normal form and a final full stop. A raised digit stays, or 10² would be 102."""
    letters = (each if unicodedata.category(each) == "No" else unicodedata.normalize("NFKD", each) for each in text)
    spelling = loose(unicodedata.normalize("NFD", "".join(letters)))
    return spelling.removesuffix(".") or spelling


def codes_advice(column: str, value: Any) -> str:
    """To follow the refusal of a value for a number. It is empty unless the value is a word."""
    if not isinstance(value, str) or not value.strip()[:1].isalpha() or value.strip().lower() in _NO_CATEGORIES:
        return ""
    flag = shlex.quote(f"{clipped(column)}={clipped(value.strip())}:CODE,...")
    return (
        " If this column was coded by hand for the fit, send the code, or give the model its codes: "
        f"kernelglass import FILE --name NAME --codes {flag}"
    )


def read_number(value: Any, binary: bool) -> float:
    if isinstance(value, str):
        text = value.strip()
        if _NUMBER.fullmatch(text):
            return float(text)
        if binary and text.lower() in _TRUTHS:
            return float(_TRUTHS[text.lower()])
        example = text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) and len(text) < 30 else "digits and a point"
        raise CellError(f"expected a number, got {quoted(value)}. Send {example}, or null if it is missing.")
    if isinstance(value, bool) and not binary:
        raise CellError(f"expected a number, got {quoted(value)}. Only a feature of 0s and 1s takes true and false.")
    if not isinstance(value, int | float):
        raise CellError(f"expected a number, got {quoted(value)}.")
    try:
        return float(value)
    except OverflowError:
        return math.inf


class Categories:
    def __init__(self, feature: Feature) -> None:
        self._feature = feature
        self.codes = {category: float(code) for code, category in enumerate(feature.categories)}
        self._binary = set(feature.categories) <= {0, 1}
        self._by_spelling: dict[str, list[float]] = {}
        for category, code in self.codes.items():
            self._by_spelling.setdefault(loose(category), []).append(code)

    @cached_property
    def _by_looser_spelling(self) -> dict[str, list[float]]:
        found: dict[str, list[float]] = {}
        for category, code in self.codes.items():
            if isinstance(category, str):
                found.setdefault(_looser(category), []).append(code)
        return found

    @cached_property
    def _are_intervals(self) -> bool:
        return any(isinstance(each, str) and _INTERVAL.fullmatch(each) for each in self._feature.categories)

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self._by_looser_spelling), default=0)

    @cached_property
    def numbers(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The categories in rising order, and their codes, if all are numbers that a float holds exactly."""
        known = self._feature.categories
        if not known or not all(isinstance(each, int | float) and abs(each) < 2**53 for each in known):
            return None
        return np.unique(np.array(known, dtype=float), return_index=True)

    def read_numbers(self, values: np.ndarray) -> np.ndarray | None:
        """None if one of them needs `read`."""
        assert self.numbers is not None
        known, codes = self.numbers
        places = known[:-1].searchsorted(values)
        return codes[places] if np.array_equal(known[places], values) else None

    def read(self, value: Any, hidden: bool) -> tuple[float, Remark]:
        if not isinstance(value, str | int | float) or value in (math.inf, -math.inf):
            raise CellError(f"expected a category, got {quoted(value)}.")
        # Python holds that True == 1, which is right only where 0 and 1 are all there is.
        if value in self.codes and (self._binary or not isinstance(value, bool)):
            return self.codes[value], None
        fits = self._by_spelling.get(loose(value)) or self._by_value(value) or self._by_form(value)
        if len(fits) == 1:
            meant = "a known category" if hidden else quoted(self._feature.decode(fits[0]))
            return fits[0], ("normalized", f"{quoted(value)} was read as {meant}.")
        known = "" if hidden else f" Known: {listed(self._feature.categories)}."
        if isinstance(value, bool):
            raise CellError(f"expected a category, got {quoted(value)}.{known}")
        if self._are_intervals and _NUMBER.fullmatch(str(value).strip()):
            # pandas rounds the ends that it prints, so they do not say for certain where a number belongs.
            raise CellError(f"expected an interval, got {quoted(value)}. Send the interval that it lies in.{known}")
        if not self._feature.takes_unseen:
            raise CellError(f"the model never saw the category {quoted(value)} and cannot take it.{known}")
        message = f"The model never saw the category {quoted(value)}; it was encoded as its encoder does for those."
        return UNSEEN, ("unknown_category", message + known)

    def _by_form(self, value: Any) -> list[float]:
        if not isinstance(value, str) or len(value.strip()) > self._longest + 1:
            return []
        return self._by_looser_spelling.get(_looser(value), [])

    def _by_value(self, value: Any) -> list[float]:
        try:
            number = read_number(value, self._binary) if isinstance(value, str) else None
        except CellError:
            return []
        return [self.codes[number]] if number in self.codes else []
