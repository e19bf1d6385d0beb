"""The rows of an .xlsx workbook."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any, BinaryIO

from kernelglass.core.quoting import listed
from kernelglass.errors import UnreadableInputError
from kernelglass.tables.header import MOST_TITLE_ROWS, names_in
from kernelglass.tables.rows import Row

SIGNATURE = b"PK\x03\x04"
_UNCALCULATED = re.compile(rb'fullCalcOnLoad="(1|true)"')
_PADDED = re.compile("0{2,}")  # a format that shows 7 as 007


def read_workbook(stream: BinaryIO, names: Collection[str]) -> Iterator[Row]:
    """The rows of the one visible sheet with data or, of several, the one whose header has most of `names`."""
    try:
        book = _open(stream, values=True)
        fits = {}
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers state a wrong size, which would cut rows off
            start = list(islice(_rows(sheet), MOST_TITLE_ROWS)) if sheet.sheet_state == "visible" else []
            if start:
                fits[sheet.title] = max(names_in(row.cells, names) for row in start)
        best = [title for title, fit in fits.items() if fit == max(fits.values())]
        if len(best) > 1:
            raise UnreadableInputError(
                f"The workbook has data on the sheets {listed(best)}. Hide all but one, or save that one as CSV."
            )
        if best:
            yield from _rows(book[best[0]], _Formulas(stream, best[0]))
    except (UnreadableInputError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise UnreadableInputError(
            "The data is a zip file but no sound .xlsx workbook. Unpack it, or save it again as .xlsx or CSV."
        ) from error


def _rows(sheet: Any, formulas: "_Formulas | None" = None) -> Iterator[Row]:
    for line, cells in enumerate(sheet.iter_rows(), 1):
        if formulas:
            formulas.check(line, cells)
        texts = [_text(cell) for cell in cells]
        if any(texts):
            yield Row(line, texts)


class _Formulas:
    """Finds formulas that were never calculated. openpyxl gives values or formulas, so this reads the sheet again."""

    def __init__(self, stream: BinaryIO, title: str) -> None:
        self._rows = self._read(stream, title)  # starts only at the first cell that is in doubt
        with zipfile.ZipFile(stream) as archive:
            parts = [name for name in archive.namelist() if name.endswith("/workbook.xml")]
            uncalculated = any(_UNCALCULATED.search(archive.read(name)) for name in parts)
        self._placeholders = (None, 0) if uncalculated else (None,)  # XlsxWriter saves 0 for each formula

    def check(self, line: int, cells: Sequence[Any]) -> None:
        # A formula that gave "" has the type of a text, and a cell that the file lacks has no column.
        doubted = [c for c in cells if c.value in self._placeholders and c.data_type == "n" and hasattr(c, "column")]
        if not doubted:
            return
        written = next(row for number, row in self._rows if number == line)
        for cell in doubted:
            if written[cell.column - 1].data_type == "f":
                raise UnreadableInputError(
                    f"line {line}: the formula in cell {cell.coordinate} has no saved value. Open the workbook in "
                    "Excel or LibreOffice, recalculate it and save it, or have your program write the values."
                )

    @staticmethod
    def _read(stream: BinaryIO, title: str) -> Iterator[tuple[int, Any]]:
        sheet = _open(stream, values=False)[title]
        sheet.reset_dimensions()
        yield from enumerate(sheet.iter_rows(), 1)


def _open(stream: BinaryIO, *, values: bool) -> Any:
    import openpyxl  # slow to import, and a server has no use for it

    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which we do not read
        return openpyxl.load_workbook(stream, read_only=True, data_only=values, keep_links=False)


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int) and _PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return "" if value is None else str(value)
