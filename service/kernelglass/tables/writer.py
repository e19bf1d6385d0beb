"""Rows as CSV text that a spreadsheet shows and never runs."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import orjson

from kernelglass.tables.table import Dialect

_OPENERS = "=+\\-@\uff1d\uff0b\uff0d\uff20"  # East Asian versions of Excel also take the full-width forms
_FORMULA = re.compile(f"[\t\r]|\\s*[{_OPENERS}]")
_HARMLESS = re.compile(r" *[+-]([$€£]?[0-9.,][0-9.,'\u2019 \u00a0\u202f]*([eE][+-]?[0-9]+)?\s?[%$€£]?)? *")
_SUSPECT = re.compile(f"\0[\\s{_OPENERS}](?!(?<=-)[0-9.,]+\0)")  # but not a plain negative number


def as_text(cell: str) -> str:
    """Puts an apostrophe before a cell that would run as a formula, but not before a signed number or a lone sign."""
    return "'" + cell if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def guarded(cells: list[str]) -> list[str]:
    # One search of them all is several times quicker than a call for each cell.
    text = "\0".join(["", *cells, ""])
    return list(map(as_text, cells)) if _SUSPECT.search(text) or text.count("\0") > len(cells) + 1 else cells


def spelled(values: Sequence[Any], dialect: Dialect) -> list[str]:
    """Labels or numbers as cells. A float keeps all its digits, and takes the file's decimal mark."""
    mark, types = dialect.decimal, set(map(type, values))
    if types == {float}:
        return _spelled_floats(values, mark)
    if type(None) in types:
        return spelled(["" if value is None else value for value in values], dialect)
    if float not in types:
        return guarded(list(map(str, values)))
    return [repr(value).replace(".", mark) if type(value) is float else as_text(str(value)) for value in values]


def _spelled_floats(values: Sequence[float], mark: str) -> list[str]:
    """orjson finds the digits of `repr` ten times as fast, but has its own way with exponents and NaN."""
    cells = orjson.dumps(values).decode()[1:-1].replace(",", " ").replace(".", mark).split(" ")
    sizes = np.abs(values)
    for row in np.flatnonzero(~((sizes >= 1e-4) & (sizes < 1e15))).tolist():
        cells[row] = repr(values[row]).replace(".", mark)
    return cells


def csv_of_columns(columns: Sequence[Sequence[str]], dialect: Dialect) -> str:
    """As `csv_text` writes their rows. Where no cell needs quotes, joining them is much quicker."""
    text, rows = "\n".join([*map(dialect.delimiter.join, zip(*columns, strict=True)), ""]), len(columns[0])
    only_ours = text.count("\n") == rows and text.count(dialect.delimiter) == rows * (len(columns) - 1)
    if only_ours and len(columns) > 1 and '"' not in text and "\r" not in text:
        return text
    return csv_text(zip(*columns, strict=True), dialect)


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
