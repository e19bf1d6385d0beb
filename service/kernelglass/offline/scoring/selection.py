"""The rows that `--lines` and `--where` choose."""

import math
import re
from collections.abc import Iterator, Sequence

from kernelglass.core.quoting import quoted
from kernelglass.errors import InvalidInputError
from kernelglass.tables import Row, Table

_RANGE = re.compile(r"(\d{1,18})(-(\d{0,18}))?", re.ASCII)


class Selection:
    """A row must be on one of the lines, and in each named column have one of the values given for it."""

    def __init__(self, table: Table, lines: str | None, where: Sequence[str]) -> None:
        self._table = table
        self._ranges = {} if lines is None else {text.strip(): _range(text.strip()) for text in lines.split(",")}
        self._values: dict[int, dict[str, str]] = {}  # by column and value, the condition as it was typed
        for condition in where:
            name, equals, value = condition.partition("=")
            if not equals:
                raise InvalidInputError(f"--where: expected COLUMN=VALUE, got {quoted(condition)}.")
            self._values.setdefault(table.column(name.strip()), {})[value.strip()] = condition
        self._unmet = dict.fromkeys([*self._ranges, *where])

    def __iter__(self) -> Iterator[Row]:
        last = max((high for _, high in self._ranges.values()), default=math.inf)
        chosen = False
        for row in self._table:
            if self._takes(row):
                chosen = True
                yield row
            if row.line >= last:
                break
        if self._unmet and not chosen:
            raise InvalidInputError(f"no row was found for {self.unmet()}. Lines count from the top of the file.")

    def unmet(self) -> str:
        """The choices that have had no row so far."""
        return ", ".join(f"--lines {text}" if text in self._ranges else f"--where {text}" for text in self._unmet)

    def _takes(self, row: Row) -> bool:
        ranges = [text for text, (low, high) in self._ranges.items() if low <= row.line <= high]
        conditions = [values.get(row.cells[column].strip(), "") for column, values in self._values.items()]
        if (self._ranges and not ranges) or not all(conditions):
            return False
        for text in (*ranges, *conditions):
            self._unmet.pop(text, None)
        return True


def _range(text: str) -> tuple[int, float]:
    if match := _RANGE.fullmatch(text):
        low = int(match[1])
        high = int(match[3]) if match[3] else math.inf if match[2] else low
        if low <= high:
            return low, high
    raise InvalidInputError(f"--lines: expected lines or ranges such as 2,5-9,100-, got {quoted(text)}.")
