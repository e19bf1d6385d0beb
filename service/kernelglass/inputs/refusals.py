"""Getting answers for the rows that a model takes, when it refuses some."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from kernelglass.core.checkpoints import checkpoint
from kernelglass.errors import Fault, InvalidInputError

T = TypeVar("T")


def without_refused(ask: Callable[[list[int]], T], count: int) -> tuple[T | None, list[int], list[Fault]]:
    """Asks about the rows 0 to `count` - 1, and again without those refused, since each stage refuses its own.

    Gives the answer (None if no row is left), the rows that it is for, and the other rows' faults, numbered as at
    first. A refusal that names no row is raised.
    """
    rows, faults = list(range(count)), list[Fault]()
    while rows:
        checkpoint()
        try:
            return ask(rows), rows, faults
        except InvalidInputError as refusal:
            refused = set()
            for fault in refusal.errors:
                if fault.row is None:
                    raise
                refused.add(rows[fault.row])
                faults.append(replace(fault, row=rows[fault.row]))
            rows = [row for row in rows if row not in refused]
    return None, [], faults
