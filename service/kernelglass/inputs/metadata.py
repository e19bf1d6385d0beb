"""Columns that are kept with the training rows, to show and to filter by. They are no features."""

import json
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, time
from functools import cached_property
from typing import Any
from uuid import UUID

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.core.parts import part, require
from kernelglass.core.quoting import listed, quoted
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.cells import plain
from kernelglass.inputs.strings import Strings

Value = str | int | float | bool | None
_EXACT_IN_JSON = 2**53  # JavaScript rounds larger whole numbers


@part("metadata_column")
class MetadataColumn:
    name: str
    values: Strings  # the distinct ones, each as JSON
    codes: Vector  # each row's position in `values`

    @classmethod
    def of(cls, name: str, cells: Iterable[Any]) -> "MetadataColumn":
        return cls(name, Strings.of(()), np.empty(0, np.int32)).appended(cells)

    def check(self) -> None:
        codes = self.codes
        require(codes.ndim == 1 and codes.dtype.kind == "i", "the metadata's codes are no whole numbers")
        require(((codes >= 0) & (codes < len(self.values))).all(), "a value of the metadata is not there")
        require(all(map(_is_stored_value, self.values)), "a value of the metadata cannot be read")

    @cached_property
    def _codes_by_spelling(self) -> dict[str | None, list[int]]:
        found: dict[str | None, list[int]] = {}
        for code, text in enumerate(self.values):
            found.setdefault(_spelling(json.loads(text)), []).append(code)
        return found

    @cached_property
    def types(self) -> set[type]:
        return {type(json.loads(text)) for text in self.values}

    def at(self, row: int) -> Value:
        value: Value = json.loads(self.values[self.codes[row]])
        return value

    def at_each(self, rows: Vector) -> list[Value]:
        """A value is unpacked once, however many of the rows have it."""
        codes = self.codes[rows].tolist()
        distinct = list(set(codes))
        values = json.loads(f"[{','.join([self.values[code] for code in distinct])}]")
        value_of = dict(zip(distinct, values, strict=True))
        return [value_of[code] for code in codes]

    def matching(self, wanted: Iterable[Any]) -> Vector:
        chosen = np.zeros(len(self.values), dtype=bool)
        for cell in wanted:
            chosen[self._codes_by_spelling.get(_spelling(_value(cell, self.name)), [])] = True
        return chosen[self.codes]

    def take(self, rows: Vector) -> "MetadataColumn":
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        texts = Strings.of(self.values[code] for code in used.tolist())
        return MetadataColumn(self.name, texts, codes.astype(np.int32))

    def appended(self, cells: Iterable[Any]) -> "MetadataColumn":
        code_of = {text: code for code, text in enumerate(self.values)}
        texts = (json.dumps(_value(cell, self.name, row), ensure_ascii=False) for row, cell in enumerate(cells))
        codes = np.array([code_of.setdefault(text, len(code_of)) for text in texts], np.int32)
        return MetadataColumn(self.name, Strings.of(code_of), np.concatenate([self.codes, codes]))


@part("metadata")
class Metadata:
    columns: tuple[MetadataColumn, ...]

    @classmethod
    def of(cls, columns: Mapping[str, Iterable[Any]]) -> "Metadata":
        return cls(tuple(MetadataColumn.of(name, cells) for name, cells in columns.items()))

    def check(self) -> None:
        require(len({len(column.codes) for column in self.columns}) == 1, "the metadata's columns differ in length")
        require(len(set(self.names)) == len(self.columns), "two columns of the metadata have one name")

    def __len__(self) -> int:
        return len(self.columns[0].codes)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def of_row(self, row: int, hidden: Collection[str] = ()) -> dict[str, Value]:
        return {column.name: column.at(row) for column in self.columns if column.name not in hidden}

    def matching(self, where: Mapping[str, Any]) -> Vector:
        """A mask of the rows that have, for every key, its value or any of its list. None matches a missing value."""
        self._refuse_unknown(where, None, "where")
        mask = np.ones(len(self), dtype=bool)
        for column in self.columns:
            if column.name in where:
                wanted = where[column.name]
                mask &= column.matching(wanted if isinstance(wanted, list | tuple | set | np.ndarray) else [wanted])
        return mask

    def take(self, rows: Vector) -> "Metadata":
        """The rows at these positions, or of this mask. No value stays that only other rows had."""
        return Metadata(tuple(column.take(rows) for column in self.columns))

    def appended(self, rows: Sequence[Mapping[str, Any] | None]) -> "Metadata":
        """A column that a new row leaves out is missing in it. Faults count the new rows from 0."""
        given = [row or {} for row in rows]
        for position, row in enumerate(given):
            self._refuse_unknown(row, position, "metadata")
        return Metadata(tuple(column.appended(row.get(column.name) for row in given) for column in self.columns))

    def _refuse_unknown(self, names: Iterable[str], row: int | None, option: str) -> None:
        if unknown := [name for name in names if name not in self.names]:
            message = f"the model keeps no column {quoted(unknown[0])}. It keeps {listed(self.names)}."
            raise InvalidInputError([Fault(row, option, message)])


def _value(cell: Any, column: str, row: int | None = None) -> Value:
    """As it is stored and shown. 7.0 is 7, since pandas turns whole numbers into fractions where a column has gaps."""
    value = plain(cell.astype("datetime64[us]") if isinstance(cell, np.datetime64) else cell)
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int):
        return value if abs(value) < _EXACT_IN_JSON else str(value)
    if isinstance(value, float) and math.isfinite(value):
        return int(value) if value.is_integer() and abs(value) < _EXACT_IN_JSON else value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    message = "a kept column holds text, finite numbers, dates, true and false. Give this value as text."
    raise InvalidInputError([Fault(row, column, message)])


def _spelling(value: Value) -> str | None:
    """The same for 7 and "7", since a command line or a URL has only text."""
    return value if value is None or isinstance(value, str) else json.dumps(value)


def _is_stored_value(text: str) -> bool:
    if text.lstrip().startswith(("[", "{")):
        return False
    try:
        value = json.loads(text)
    except ValueError:
        return False
    return not isinstance(value, float) or math.isfinite(value)
