"""The categories that pandas' `cut` and `qcut` make."""

from typing import Any

from kernelglass.formats.records import Record

_NAMES = ("pandas.Interval", "pandas._libs.interval.Interval")
_BRACKETS = {"right": "(]", "left": "[)", "both": "[]", "neither": "()"}


def interval_as_text(value: Any) -> Any:
    """An interval of numbers as pandas prints it, such as "(0, 18]". Any other value stays as it is."""
    match value:
        case Record(name, (int() | float() as left, int() | float() as right, str(closed))):
            if name in _NAMES and closed in _BRACKETS:
                return f"{_BRACKETS[closed][0]}{left}, {right}{_BRACKETS[closed][1]}"
    return value
