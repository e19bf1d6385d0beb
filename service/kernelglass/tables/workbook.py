"""The rows of an .xlsx workbook."""

import datetime
import re
import warnings
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, BinaryIO

from kernelglass.errors import UnreadableInputError
from kernelglass.features.notes import listed
from kernelglass.tables.header import MOST_TITLE_ROWS, names_in
from kernelglass.tables.records import Row

SIGNATURE = b"PK\x03\x04"
_PADDED = re.compile("0{2,}")  # a format that shows 7 as 007


def read_workbook(stream: BinaryIO, names: Collection[str]) -> Iterator[Row]:
    """From the one visible sheet with data or, of several, the one whose header has most of `names`."""
    import openpyxl  # slow to import, and a server has no use for it

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which we do not read
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        fits = {}
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers state a wrong size, which would cut rows off
            if sheet.sheet_state == "visible" and (start := list(islice(_rows(sheet), MOST_TITLE_ROWS))):
                fits[sheet.title] = max(names_in(row.cells, names) for row in start)
        best = [title for title, fit in fits.items() if fit == max(fits.values())]
        if len(best) > 1:
            raise UnreadableInputError(
                f"The workbook has data on the sheets {listed(best)}. Hide all but one, or save that one as CSV."
            )
        if best:
            yield from _rows(book[best[0]])
    except UnreadableInputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise UnreadableInputError(
            "The data is a zip file but no sound .xlsx workbook. Unpack it, or save it again as .xlsx or CSV."
        ) from error


def _rows(sheet: Any) -> Iterator[Row]:
    for line, cells in enumerate(sheet.iter_rows(), 1):
        if any(texts := [_text(cell) for cell in cells]):
            yield Row(line, texts)


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int) and _PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return "" if value is None else str(value)
