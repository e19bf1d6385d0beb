"""Rows as CSV text that a spreadsheet shows and never runs."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from kernelglass.tables.table import Dialect

_OPENERS = "=+\\-@\uff1d\uff0b\uff0d\uff20"  # East Asian versions of Excel also take the full-width forms
_FORMULA = re.compile(f"[\t\r]|\\s*[{_OPENERS}]")
_HARMLESS = re.compile(r" *[+-]([$€£]?[0-9.,][0-9.,'\u2019 \u00a0\u202f]*([eE][+-]?[0-9]+)?\s?[%$€£]?)? *")
_SUSPECT = re.compile(f"\0[\\s{_OPENERS}]")


def as_text(cell: str) -> str:
    """With an apostrophe in front if it would be run as a formula. A signed number and a lone sign are left alone."""
    return "'" + cell if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def guarded(cells: list[str]) -> list[str]:
    # One search of the row is several times quicker than a call for each cell.
    return list(map(as_text, cells)) if _SUSPECT.search("\0" + "\0".join(cells)) else cells


def spelled(values: Iterable[Any], dialect: Dialect) -> list[str]:
    """Labels or numbers as cells. A float keeps all its digits, and takes the file's decimal mark."""
    mark = dialect.decimal
    return [repr(value).replace(".", mark) if type(value) is float else as_text(str(value)) for value in values]


def csv_text(rows: Iterable[Sequence[str]], dialect: Dialect) -> str:
    """The cells must come from `guarded`, `spelled` or `as_text`."""
    rows = list(rows)
    text = _written(rows, dialect, csv.QUOTE_MINIMAL)
    # Not every Python quotes a lone carriage return, at which a reader would start a new row.
    return _written(rows, dialect, csv.QUOTE_ALL) if "\r" in text else text


def _written(rows: Iterable[Sequence[str]], dialect: Dialect, quoting: Any) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=dialect.delimiter, lineterminator="\n", quoting=quoting).writerows(rows)
    return buffer.getvalue()
