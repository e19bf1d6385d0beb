"""From a table's rows to a model's instances, and from the model's faults back to lines and columns."""

import difflib
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, lru_cache
from itertools import zip_longest
from typing import Any, NamedTuple

from kernelglass.core.quoting import clipped, listed, quoted
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.aliases import aliases_of, names_used
from kernelglass.inputs.cells import CellError, codes_advice, loose
from kernelglass.inputs.rows import NAMES_ADVICE
from kernelglass.inputs.schema import Feature
from kernelglass.inputs.wider import FIRST_INDEX_ADVICE, is_past
from kernelglass.tables.rows import FileFault, Row
from kernelglass.tables.scales import Scale, scale_of
from kernelglass.tables.spelling import is_missing, is_number, loose_name, read_number
from kernelglass.tables.table import Table
from kernelglass.tables.units import PERCENT

_INDEX = re.compile(r"(Unnamed: \d+)?")  # the second is what pandas calls the first
_SHARED_SPELLINGS = 2**14
_MOST_HINTS = 20  # looking for a misspelling is slow

_CellReader = Callable[[str], Any]


class Remark(NamedTuple):
    """Something normalized or ignored, in every row."""

    code: str
    feature: str | None
    message: str


class RowReader:
    """Reads rows whose columns are known. It needs no file, so it can be sent to another process."""

    def __init__(
        self,
        features: Sequence[Feature],
        positions: Sequence[int | None],
        decimals: Sequence[str | None],
        scales: Sequence[Scale],
    ) -> None:
        self._features, self._decimals, self._scales = features, decimals, scales
        self._sharing = False  # see `sharing_values`
        self.positions = positions  # for each feature its column, or None if it is unused and absent
        self._places = {feature.name: j for feature, j in zip(features, positions, strict=True)}
        self._plan = [
            (j or 0, _cell_reader(feature, decimals[j or 0], scale))
            for feature, j, scale in zip(features, positions, scales, strict=True)
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return RowReader, (self._features, self.positions, self._decimals, self._scales)

    def sharing_values(self) -> "RowReader":
        """A reader that makes one object of a short spelling, which would take many times its bytes in each row."""
        reader = RowReader(self._features, self.positions, self._decimals, self._scales)
        reader._sharing = True
        # Columns of numbers read alike, so one memory serves them all. A known category is one object already.
        shared = cache(lambda mark, scale: lru_cache(_SHARED_SPELLINGS)(_number_reader(mark, scale)))
        reader._plan = [
            (column, shared(self._decimals[column], scale) if feature.type == "number" else read)
            for feature, scale, (column, read) in zip(self._features, self._scales, self._plan, strict=True)
        ]
        return reader

    def instance(self, row: Row) -> list[Any]:
        """Raises InvalidInputError with a FileFault for a ragged row or each bad cell. Later rows can still be read."""
        if row.fault:
            raise InvalidInputError([FileFault(None, None, row.fault, row.line)])
        cells = row.cells
        try:
            return [read(cells[column]) for column, read in self._plan]
        except CellError:
            raise InvalidInputError(list(self._faults(row))) from None

    def instances(self, columns: Sequence[list[str]]) -> list[Sequence[Any]] | None:
        """Many rows at once, from the table's columns. None if a cell is bad: `instance` then says which."""
        values = []
        try:
            for feature, (column, read) in zip(self._features, self._plan, strict=True):
                cells = columns[column]
                plain = feature.type == "number" and self._decimals[column] == "." and not self._sharing
                plain = plain and feature.unit != PERCENT
                values.append((plain and _plain_numbers(cells)) or _each_spelling_once(cells, read))
        except CellError:
            return None
        return list(zip(*values, strict=True))

    def locate(self, faults: Iterable[Fault], lines: Sequence[int]) -> list[Fault]:
        """The faults of a batch, each printing as "line N, column X: ...". `lines` has the line of each instance."""
        return [
            fault if fault.row is None else self._fault(fault.row, fault.feature, fault.message, lines[fault.row])
            for fault in faults
        ]

    def _fault(self, row: int | None, feature: str | None, message: str, line: int) -> FileFault:
        column = None if feature is None else self._places.get(feature)
        return FileFault(row, feature, message, line, None if column is None else column + 1)

    def _faults(self, row: Row) -> Iterable[FileFault]:
        for feature, (column, read) in zip(self._features, self._plan, strict=True):
            try:
                read(row.cells[column])
            except CellError as error:
                advice = codes_advice(feature.name, row.cells[column]) if feature.type == "number" else ""
                yield self._fault(None, feature.name, f"{error}{advice}", row.line)


class InstanceReader(RowReader):
    """Finds the features among a table's columns. Raises InvalidInputError if one that the model needs is absent.

    `ignore` has the positions of columns such as an id, which do not count where features go by position.
    `ranges` has each feature's least and greatest value in training.
    """

    def __init__(
        self,
        table: Table,
        features: Sequence[Feature],
        named: bool,
        ignore: Collection[int] = (),
        ranges: Sequence[tuple[float, float]] = (),
    ) -> None:
        if features[-1].open_ended:
            further = [name for j, name in enumerate(table.header) if j not in ignore and is_past(name, len(features))]
            features = [*features, *map(Feature, further if features[0].name in table.header else ())]
        self._table, self._features, self._ignore = table, features, ignore
        self._names = names_used(features, table.header)
        self.remarks = [Remark("normalized", None, table.header_doubt)] if table.header_doubt else []
        positions = self._match(named or bool(aliases_of(features)))
        scales = [
            scale_of(feature, known, None if j is None else table.units[j])
            for feature, j, known in zip_longest(features, positions, ranges)
        ]
        super().__init__(features, positions, table.decimals, scales)
        if table.dialect.format == "rows":
            self._plan = [(j or 0, (lambda cell: None) if j is None else (lambda value: value)) for j in positions]

    def _match(self, named: bool) -> list[int | None]:
        table, header = self._table, self._table.header
        if table.dialect.format == "fasta":
            return [header.index("sequence")]
        columns = [j for j in range(len(header)) if j not in self._ignore]
        if not table.has_header:
            return self._by_position(columns, named)
        headed = [j for j in columns if not _INDEX.fullmatch(header[j])]
        positions = self._by_name()
        counted = [header[j] for j in headed] == [str(place) for place in range(len(headed))]
        if (not named or (counted and aliases_of(self._features))) and all(j is None for j in positions):
            # Only a word where a number belongs proves that the first line is no instance.
            is_guess = not counted and table.dialect.format != "rows"
            if is_guess and not any(feature.type == "number" for feature in self._features):
                names = listed(feature.name for feature in self._features)
                raise self._refusal(f"this may be a header or a row of data. Give the file the header {names}.")
            return self._by_position(headed, named)
        used = set(positions)
        others = [clipped(header[j]) for j in headed if j not in used]
        matches = list(zip(self._features, self._names, positions, strict=True))
        if absent := [name for feature, name, j in matches if j is None and feature.type != "unused"]:
            raise InvalidInputError([self._absence(name, others, n < _MOST_HINTS) for n, name in enumerate(absent)])
        for feature, name, j in matches:
            if j is not None and header[j] != name:
                message = f"The column {quoted(header[j])} was read as {quoted(name)}."
                self.remarks.append(Remark("normalized", feature.name, message))
        for name in others:
            message = f"{quoted(name)} is no feature of this model, and was ignored."
            self.remarks.append(Remark("unknown_feature", name, message))
        return positions

    def _by_name(self) -> list[int | None]:
        header, names = self._table.header, self._names
        exact = {name or f"Unnamed: {j}": j for j, name in enumerate(header)}
        taken = {exact[name] for name in names if name in exact}
        free: dict[str, list[int]] = {}
        for j, name in enumerate(header):
            if j not in taken:
                free.setdefault(loose_name(name), []).append(j)
        claims = Counter(loose_name(name) for name in names if name not in exact)
        positions: list[int | None] = []
        for name in names:
            fits = [exact[name]] if name in exact else free.get(loose_name(name), [])
            if len(fits) > 1:
                raise self._refusal(
                    f"{listed(header[j] for j in fits)} could each be {quoted(name)}. Drop all but one."
                )
            positions.append(fits[0] if fits and (name in exact or claims[loose_name(name)] == 1) else None)
        return positions

    def _by_position(self, columns: list[int], named: bool) -> list[int | None]:
        names = [feature.name for feature in self._features]
        cause = "The model was fitted without names" if self._table.has_header else "The data has no header"
        if len(columns) != len(names):
            in_doubt = self._features[0].index_in_doubt and len(columns) > len(names)
            raise self._refusal(
                f"{cause}, so columns go by position, but there are {len(columns)} for {len(names)} features. "
                f"Keep only the features, in order, or name them in a header: {listed(names)}."
                + (f" {FIRST_INDEX_ADVICE}" if in_doubt else "")
                + (f" {NAMES_ADVICE}" if self._table.has_header and not named and not in_doubt else "")
            )
        if named or self._table.has_header:
            self.remarks.append(Remark("normalized", None, f"{cause}, so the columns were read as {listed(names)}."))
        return list(columns)

    def _absence(self, name: str, others: list[str], hint: bool) -> FileFault:
        message = "the model needs this column, and the header does not have it."
        close = difflib.get_close_matches(name, others[:1000], 1) if hint else []
        if close:
            message += f" Is {quoted(close[0])} a misspelling of it?"
        elif hint:
            message += f" It has {listed(self._table.header)}."
        return FileFault(None, name, message, self._table.header_line)

    def _refusal(self, message: str) -> InvalidInputError:
        return InvalidInputError([FileFault(None, None, message, self._table.header_line)])


def _plain_numbers(cells: list[str]) -> list[float | None] | None:
    """The cells as numbers, or None unless each is empty or a finite number with a decimal point."""
    try:
        numbers = [float(cell) if cell else None for cell in cells]
    except ValueError:
        return None
    # float() also takes "nan", "inf" and "1_0".
    return numbers if math.isfinite(sum(filter(None, numbers))) and "_" not in "".join(cells) else None


def _each_spelling_once(cells: list[str], read: _CellReader) -> list[Any]:
    meanings = {cell: read(cell) for cell in set(cells)}
    return [meanings[cell] for cell in cells]


def _cell_reader(feature: Feature, decimal: str | None, scale: Scale) -> _CellReader:
    if feature.type == "number":
        return _number_reader(decimal, scale)
    if feature.type == "category":
        return _category_reader(feature, decimal)
    # An empty cell is an empty text: no vectoriser takes a missing one.
    return (lambda cell: cell) if feature.is_text else (lambda cell: None)


def _number_reader(decimal: str | None, scale: Scale) -> _CellReader:
    def carefully(cell: str) -> Any:
        # The model knows whether this feature takes true and false.
        if cell.strip().lower() in ("true", "false"):
            return cell
        number = read_number(cell, decimal)
        if number is not None:
            scale.check(cell, number)
        return number

    def quickly(cell: str) -> Any:
        try:
            number = float(cell if decimal == "." else cell.replace(".", "?").replace(",", "."))
        except ValueError:
            return carefully(cell)
        # float() also takes "nan", "inf" and "1_0".
        return number if number - number == 0 and "_" not in cell else carefully(cell)

    return quickly if decimal and scale.unit != PERCENT else carefully


def _category_reader(feature: Feature, decimal: str | None) -> _CellReader:
    # A file has only text, so 1 and "1" are no different spellings there and deserve no warning.
    numbers = {category: category for category in feature.categories if not isinstance(category, str)}
    known: dict[str, Any] = {str(category): category for category in numbers}
    known |= {category: category for category in feature.categories if isinstance(category, str)}
    truths = {
        word: numbers[truth]
        for word, truth in (("true", True), ("false", False))
        if numbers.keys() <= {0, 1} and truth in numbers
    }
    spellings = set(map(loose, feature.categories))

    def read(cell: str) -> Any:
        if cell in known:
            return known[cell]
        spelling = loose(cell)
        if spelling in truths:
            return truths[spelling]
        if numbers and is_number(cell):
            number = read_number(cell, decimal)
            return numbers.get(number, cell) if number is not None else None
        if spelling in spellings:
            return cell
        return None if is_missing(cell) else known.get(unicodedata.normalize("NFC", cell), cell)

    return read
