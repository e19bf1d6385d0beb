"""A ledger's lines. They are made from coefficients and kernel values alone, whatever an example is."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.core.checkpoints import checked
from kernelglass.explain.examples import Entry, describe_examples
from kernelglass.explain.largest import split_by_size
from kernelglass.explain.request import Request
from kernelglass.model import Member

_NUMBERS = dict.fromkeys(("alpha", "y", "kernel", "term", "slack"))


class Summands(NamedTuple):
    """The examples that take part in one sum."""

    positions: Vector
    coefficients: Vector
    slacks: Vector | None = None


class Terms:
    """The terms of one sum: the largest by themselves, and the rest by sign. `kernels` has one for each summand."""

    def __init__(self, summands: Summands, kernels: Vector, top: int | str) -> None:
        terms = summands.coefficients * kernels
        listed, self._rest = split_by_size(terms, top)
        self.positions, self.coefficients = summands.positions[listed], summands.coefficients[listed]
        self.kernels, self.slacks = kernels[listed], None if summands.slacks is None else summands.slacks[listed]
        self.lines: list[Entry] = []
        self._shown = float(np.add.reduce(np.abs(terms[listed])))
        self.total = self._shown + self._rest["positive"]["sum"] - self._rest["negative"]["sum"]  # of all their sizes

    def fields(self) -> Entry:
        """A ledger's `terms`, `rest` and `coverage`. The list of terms is empty until `write_lines` is called."""
        return {"terms": self.lines, "rest": self._rest, "coverage": self._shown / self.total if self.total else 1.0}


def write_lines(request: Request, member: Member, sums: list[Terms]) -> None:
    """Doing all of a member's sums at once is much quicker than one by one."""
    if not sums:
        return
    positions = np.concatenate([each.positions for each in sums])
    coefficients = np.concatenate([each.coefficients for each in sums])
    kernels = np.concatenate([each.kernels for each in sums])
    known = [each.slacks for each in sums if each.slacks is not None]
    slacks = np.concatenate(known) if known else np.full(len(positions), None)
    examples = describe_examples(request, member, positions)
    blanks = {position: {**who, **_NUMBERS, **what} for position, (who, what) in examples.items()}
    columns = (
        positions,
        np.abs(coefficients),
        np.sign(coefficients).astype(int),
        kernels,
        coefficients * kernels,
        slacks,
    )
    numbers = zip(*(column.tolist() for column in columns), strict=True)
    for each in checked(sums):
        for position, alpha, y, kernel, term, slack in islice(numbers, len(each.positions)):
            line = blanks[position].copy()  # twice as quick as building it anew
            line["alpha"], line["y"], line["slack"] = alpha, y, slack
            line["kernel"], line["term"] = kernel, term
            each.lines.append(line)
