"""How people write names, numbers and missing values."""

import re
import unicodedata
from collections.abc import Iterable

from kernelglass.core.quoting import quoted
from kernelglass.inputs.cells import CellError
from kernelglass.tables.units import PERCENT, amount_in

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "?"})

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)  # 1,234: a fraction, or thousands
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<gap>[.,' ])\d{3}((?P=gap)\d{3})*((?!(?P=gap))[.,]\d+)?", re.ASCII)
_TYPOGRAPHY = str.maketrans("\u2212\u2019\u00a0\u202f\u2009", "-'   ")
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d{4}|\d\d)|\d{4}-(0[1-9]|1[0-2])"
    r"|\d\d?\.?[- ][a-z]{3,9}\.?[- ]\d{2,4}|[a-z]{3,9}\.? \d\d?,? \d{4})([T ]+\d\d?:\d\d.{0,20})?"
    r"|\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?",
    re.ASCII | re.IGNORECASE,
)
_POINT_CURRENCIES = ("$", "£", "¥", "₹")  # written with a decimal point
_GAPS = re.compile(r"[\s_\ufeff\u200b]+")


def loose_name(name: str) -> str:
    """The name without case, spaces and underscores. A blank name stays blank."""
    return _GAPS.sub("", unicodedata.normalize("NFKC", name)).casefold()


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell.strip()))


def is_number(cell: str) -> bool:
    """Also true of an ambiguous one such as 1,234, which `read_number` may refuse."""
    text = _plain(cell)
    if _NUMBER.fullmatch(text):
        return True
    digits = amount_in(text).digits
    return bool(_NUMBER.fullmatch(digits) or _GROUPED.fullmatch(digits))


def mostly_numbers(cells: Iterable[str]) -> bool:
    """Whether more than half of the cells that are not missing are numbers."""
    present = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_number, present)) > len(present)


def unit_of(cell: str) -> str | None:
    """A number's currency or percent sign."""
    return amount_in(_plain(cell)).unit


def check_unit(cell: str, unit: str | None) -> None:
    """Raises CellError if the number has a unit other than its column's."""
    own = unit_of(cell) if unit else None
    if own not in (None, unit):
        raise CellError(f"{quoted(cell)} is in {own}, but this column is in {unit}. Convert it to {unit}.")


def is_plain_whole(cell: str) -> bool:
    """Whether an id loses nothing as a number. 007 would, and so would one too long for JavaScript."""
    return cell.isdecimal() and len(cell) < 16 and str(int(cell)) == cell


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that a column's numbers prove. A column that is mostly words proves nothing."""
    marks: set[str] = set()
    lead = 0
    for cell in cells:
        if is_number(cell):
            lead += 1
            text = amount_in(_plain(cell)).digits
            if not _AMBIGUOUS.fullmatch(text):
                marks.update(mark for mark in ".," if mark in _ungrouped(text))
        elif not is_missing(cell):
            lead -= 1
    return marks if lead > 0 else set()


def read_number(cell: str, decimal: str | None) -> float | None:
    """None if it is missing. `decimal` is the column's mark, if known. Only a number like 1,234 needs it.

    As in a spreadsheet, 12% is 0.12 and (12.50) is -12.5.
    """
    text = _plain(cell)
    if text.lower() in MISSING:
        return None
    text, unit = amount_in(text)
    ambiguous = _AMBIGUOUS.fullmatch(text)
    mark = ambiguous[1] if ambiguous else None
    if mark and unit and unit != PERCENT:
        # Money seldom has three decimals, so less proof will do for thousands, and more is needed for a fraction.
        if (mark == "." and decimal == ",") or (mark == "," and decimal != "," and unit in _POINT_CURRENCIES):
            return float(text.replace(mark, ""))
        if mark == "." and unit not in _POINT_CURRENCIES:
            decimal = None
    if mark and mark != decimal:
        whole, fraction = text.replace(mark, ""), text + "0"
        raise CellError(
            f"{quoted(cell)} is ambiguous: the {'comma' if mark == ',' else 'point'} may mark thousands or "
            f"decimals. Write {whole} or {fraction}, and save numbers without thousands separators."
        )
    if not ambiguous:
        text = _ungrouped(text)
    if _NUMBER.fullmatch(text):
        return float(text.replace(",", ".") + ("e-2" if unit == PERCENT else ""))
    if is_date(text):
        raise CellError(f"expected a number, got the date or time {quoted(cell)}. Dates are not modelled.")
    raise CellError(f"expected a number, got {quoted(cell)}. Write it without units, or leave it empty if missing.")


def _plain(cell: str) -> str:
    return (cell if cell.isascii() else cell.translate(_TYPOGRAPHY)).strip()


def _ungrouped(text: str) -> str:
    grouped = _GROUPED.fullmatch(text)
    return text.replace(grouped["gap"], "") if grouped else text
