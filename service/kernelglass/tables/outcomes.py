"""A table of outcomes, as the objects that a request would send."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from kernelglass.core.quoting import listed
from kernelglass.errors import InvalidInputError
from kernelglass.inputs.cells import CellError
from kernelglass.tables.rows import FileFault, Row
from kernelglass.tables.spelling import is_number, loose_name, read_number
from kernelglass.tables.table import Table

COLUMNS = ("id", "record", "outcome")

Sent = dict[str, Any]


class OutcomeRows:
    """A row goes by its `record` if it has one, and else by its id. One with an empty outcome is passed over."""

    def __init__(self, table: Table, id_column: str | None = None, outcome_column: str = "outcome") -> None:
        self._table = table
        self._outcome = table.column(outcome_column)
        if id_column is None:
            headings = set(map(loose_name, table.header))
            self._keys = {key: table.column(key) for key in ("record", "id") if key in headings}
        else:
            self._keys = {"id": table.column(id_column)}
        if not self._keys:
            message = f'there is no column "id" or "record". The columns are {listed(table.header, 30)}.'
            raise InvalidInputError([FileFault(None, None, message, table.header_line)])

    def send(self, attach: Callable[[list[Sent]], Sent], at_a_time: int | None = None) -> Iterator[Sent]:
        """Gives each reply of `attach`. Its faults get their lines."""
        filled = (row for row in self._table if row.fault or row.cells[self._outcome].strip())
        while rows := list(islice(filled, at_a_time)):
            outcomes = list(map(self._sent, rows))
            try:
                yield attach(outcomes)
            except InvalidInputError as error:
                faults = [
                    fault if fault.row is None else self._fault(rows[fault.row], fault.message, fault.row)
                    for fault in error.errors
                ]
                raise InvalidInputError(faults) from None

    def _sent(self, row: Row) -> Sent:
        if row.fault:
            raise InvalidInputError([self._fault(row, row.fault)])
        for key, column in self._keys.items():
            if name := row.cells[column].strip():
                return {key: name, "outcome": self._outcome_of(row)}
        raise InvalidInputError([self._fault(row, "this outcome has no id or record. Fill it in, or remove the row.")])

    def _outcome_of(self, row: Row) -> Any:
        """Only the table knows what 1,234 means."""
        cell, decimal = row.cells[self._outcome], self._table.decimals[self._outcome]
        if decimal == "." or not is_number(cell) or not {".", ","} & set(cell):
            return cell
        try:
            return read_number(cell, decimal)
        except CellError as error:
            raise InvalidInputError([self._fault(row, str(error))]) from None

    @staticmethod
    def _fault(row: Row, message: str, position: int | None = None) -> FileFault:
        return FileFault(position, None, message, row.line)
