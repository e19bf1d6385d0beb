"""A header and a stream of rows, whatever the file's format."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from kernelglass.core.quoting import clipped, listed, quoted
from kernelglass.errors import InvalidInputError, UnreadableInputError
from kernelglass.tables.header import commonest, continues_header, doubt_about, find_header, find_required_header
from kernelglass.tables.opening import OpenFile, open_file
from kernelglass.tables.rows import SAMPLE_CHARACTERS, SAMPLE_ROWS, FileFault, PlainRows, Row
from kernelglass.tables.spelling import decimal_marks, is_number, loose_name, unit_of
from kernelglass.tables.totals import Totals
from kernelglass.tables.units import commonest_unit

_NUMBER_SAMPLE = 50_000  # cells
_UNIT_SAMPLE = 20  # rows
_SECOND_HEADER = "this line looks like units or a second header, and no row of data. Remove it."


@dataclass(frozen=True)
class Dialect:
    format: str  # as `open_file` names it, such as "csv", "xlsx" or "jsonl"
    delimiter: str = ","
    decimal: str = "."


@contextmanager
def open_table(
    source: Path | bytes,
    *,
    expected: Sequence[str] = (),
    aliases: Sequence[str] = (),
    needs_header: bool = False,
    strings: bool = False,
) -> Iterator["Table"]:
    """`expected` and `aliases` are names that the header may hold. The content decides how the file is read.

    `needs_header` says that the first line must be the header, even if it is 0, 1, 2. `strings` says that
    the data is for a model of strings, so that it may be FASTA; elsewhere, a header such as ">50K" starts the same way.
    """
    names = set(map(loose_name, (*expected, *aliases))) - {""}
    with ExitStack() as stack:
        yield Table(open_file(source, expected, names, strings, stack), expected, names, needs_header)


class Table:
    """Iterate it once. A row has a cell for each heading, or else a `fault`; empty rows and totals are passed over."""

    header: list[str]  # "" for a column without a name
    header_line: int | None  # None if the file has no header; `header` is then `expected`, if that fits
    header_doubt: str | None = None  # for the user, if the first line could be a header as well as a row
    dialect: Dialect
    decimals: list[str | None]  # for each column, the mark that settles what 1,234 or 1.234 means
    units: list[str | None]  # for each column, the currency or percent sign that its first rows have

    def __init__(self, file: OpenFile, expected: Sequence[str], names: set[str], needs_header: bool) -> None:
        self._file, self._needs_header = file, needs_header
        self._format = file.format
        self.declared_types = file.declared_types
        self.parquet_file = file.parquet_file
        delimiter = file.delimited.delimiter if file.delimited else ","
        sample = [] if file.format == "rows" else _sample(file.rows)  # values leave nothing to guess
        if file.keys is None:
            sample = self._take_header(sample, names, expected)
        else:
            self.header, self.header_line = file.keys, sample[0].line if sample else 1
        self._refuse_repeats()
        self._find_decimals(sample, delimiter)
        self._find_units(sample)
        self._ahead = deque(sample)
        self._totals = Totals(sample, self.decimals)
        rows = self._fitted(self._in_turn(file.rows))
        self._rows = rows if file.format == "rows" else self._totals.without(rows)

    def __iter__(self) -> Iterator[Row]:
        return self._rows

    def plain_rows(self, count: int, characters: int) -> PlainRows | None:
        """A quick way to take the next rows, as in `DelimitedRows.plain`. After None, iterating gives them."""
        if self._file.delimited is None or self._ahead:
            return None
        plain = self._file.delimited.plain(self.header, count, characters)
        if plain is None or self._totals.lets_pass(plain):
            return plain
        cells, width = plain.text.split("\0"), len(self.header)
        self._ahead.extend(Row(line, cells[n * width : (n + 1) * width]) for n, line in enumerate(plain.lines))
        return None

    @property
    def totals_remark(self) -> str | None:
        """None if no total has been passed over so far."""
        return self._totals.remark()

    @property
    def has_header(self) -> bool:
        return self.header_line is not None

    @property
    def total_bytes(self) -> int | None:
        """None for a pipe."""
        return self._file.source.total_bytes

    @property
    def bytes_read(self) -> int:
        return self._file.bytes_read

    def column(self, name: str) -> int:
        """The position of the column with this name, whatever its case and spaces."""
        if name in self.header:
            return self.header.index(name)
        fits = [j for j, heading in enumerate(self.header) if loose_name(heading) == loose_name(name)]
        if len(fits) == 1:
            return fits[0]
        if fits:
            message = f"{quoted(name)} could mean any of {listed(self.header[j] for j in fits)}. Spell it exactly."
        elif self.has_header:
            message = f"there is no column {quoted(name)}. The columns are {listed(self.header, 30)}."
        else:
            message = f"the data has no header, so there is no column {quoted(name)}. Add a first line of names."
        raise InvalidInputError([FileFault(None, None, message, self.header_line)])

    def _take_header(self, sample: list[Row], names: set[str], expected: Sequence[str]) -> list[Row]:
        """Sets the header, and returns the rows below it."""
        filled = [row for row in sample if row.extent]
        if not filled:
            raise UnreadableInputError("The data is empty. It needs a line of column names, and rows below it.")
        position = find_required_header(filled, names) if self._needs_header else find_header(filled, names)
        if position is None:
            self.header_doubt = doubt_about(filled[0], filled[1:])
            width = max(row.extent for row in filled)
            if self._format == "csv":
                cells = commonest(len(row.cells) for row in filled)
                width = min(cells, max(width, len(expected)))
            self.header_line = None
            self.header = list(expected) if width == len(expected) else [""] * width
            return sample
        top, below = filled[position], filled[position + 1 :]
        self.header_line = top.line
        room = max((row.extent for row in below), default=0)
        width = max(top.extent, min(room, len(top.cells)) if self._format == "csv" else room)
        self.header = [cell.strip() for cell in top.cells[:width]] + [""] * (width - len(top.cells))
        # R writes row numbers and no heading for them.
        if len(below) > 1 and all(
            len(row.cells) == width + 1 and row.cells[0] == str(n) for n, row in enumerate(below, 1)
        ):
            self.header = ["", *self.header] if room > width else self.header
        rows = [row for row in sample if row.line > top.line]
        if below and not below[0].fault and continues_header(below[0], below[1:]):
            rows[rows.index(below[0])] = below[0]._replace(fault=_SECOND_HEADER)
        return rows

    def _refuse_repeats(self) -> None:
        for name, count in Counter(self.header if self.has_header else ()).items():
            if name and count > 1:
                first = self.header.index(name) + 1
                second = self.header.index(name, first) + 1
                message = f"columns {first} and {second} have the same name. Rename or drop one."
                raise InvalidInputError([FileFault(None, clipped(name), message, self.header_line, second)])

    def _find_decimals(self, sample: list[Row], delimiter: str) -> None:
        width = len(self.header)
        self.dialect, self.decimals = Dialect(self._format, delimiter), ["."] * width
        if self._format != "csv":
            return
        rows = [row.cells[:width] for row in sample[: _NUMBER_SAMPLE // width + 1] if len(row.cells) >= width]
        proven = [decimal_marks(set(cells)) for cells in zip(*rows, strict=True)] or [set()] * width
        anywhere = set().union(*proven)
        # A semicolon hints at a country where 1.234 is a thousand and more, so there the point needs proof too.
        general = "." if delimiter == "," else _sole(anywhere or ({"."} if delimiter != ";" else set()))
        self.decimals = [_sole(marks) if marks else general for marks in proven]
        comma = anywhere == {","} or (delimiter == ";" and not anywhere)
        self.dialect = Dialect("csv", delimiter, "," if comma else ".")

    def _find_units(self, sample: list[Row]) -> None:
        width = len(self.header)
        rows = [row.cells[:width] for row in sample[:_UNIT_SAMPLE] if len(row.cells) >= width]
        self.units = [commonest_unit(map(unit_of, cells)) for cells in zip(*rows, strict=True)] or [None] * width

    def _in_turn(self, rows: Iterator[Row]) -> Iterator[Row]:
        """The rows that were read ahead come first."""
        while True:
            row = self._ahead.popleft() if self._ahead else next(rows, None)
            if row is None:
                return
            yield row

    def _fitted(self, rows: Iterator[Row]) -> Iterator[Row]:
        """The rows, each with a cell for each heading or else with a fault."""
        width, kind = len(self.header), self._format
        # Under a header such as 0, 1, 2, a row may well have those values.
        numbered = self._needs_header and all(map(is_number, self.header))
        header = self.header if self.has_header and width > 1 and not numbered else None
        for row in rows:
            cells = row.cells
            if self._file.keys is not None or (len(cells) == width and cells[0].strip() and cells != header):
                yield row
                continue
            extent = row.extent
            if not extent:
                if width == 1 and cells == [""]:  # written as "", to tell a missing value from an empty line
                    yield row
            elif extent > width or (len(cells) < width and kind == "csv"):
                advice = f"Put quotes around a cell that holds {quoted(self.dialect.delimiter)}."
                if extent <= width or kind != "csv":
                    advice = "Give each row a cell for each column, even an empty one."
                count = extent if extent > width else len(cells)
                fault = f"expected {width} cells, got {count}. {advice}"
                yield Row(row.line, cells + [""] * (width - len(cells)), fault)
            else:
                cells = cells[:width] + [""] * (width - len(cells))
                yield Row(row.line, cells, "this line repeats the header. Remove it." if cells == header else row.fault)


def _sole(marks: set[str]) -> str | None:
    return next(iter(marks)) if len(marks) == 1 else None


def _sample(rows: Iterator[Row]) -> list[Row]:
    sample, size = [], 0
    for row in rows:
        sample.append(row)
        size += len(row.cells) + sum(map(len, row.cells))
        if len(sample) == SAMPLE_ROWS or (size > SAMPLE_CHARACTERS and len(sample) > 2):
            break
    return sample
