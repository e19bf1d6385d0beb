"""A ledger's lines. They are made from coefficients and kernel values alone, whatever an example is."""

import numpy as np

from kernelglass.arrays import Vector
from kernelglass.explain.examples import Entry, describe_examples
from kernelglass.explain.largest import split_by_size
from kernelglass.explain.request import Request
from kernelglass.model import Member


class Terms:
    """The terms of one sum: the largest by themselves, and the rest by sign."""

    def __init__(self, coefficients: Vector, kernels: Vector, top: int | str) -> None:
        terms = coefficients * kernels
        self.listed, self._rest = split_by_size(terms, top)
        self.signs = np.sign(coefficients[self.listed])
        self._columns = (
            np.abs(coefficients[self.listed]),
            self.signs.astype(int),
            kernels[self.listed],
            terms[self.listed],
        )
        self._shown = float(np.abs(terms[self.listed]).sum())
        self.total = self._shown + self._rest["positive"]["sum"] - self._rest["negative"]["sum"]  # of all their sizes

    def fields(self, slacks: Vector | None = None) -> Entry:
        """A ledger's `terms`, `rest` and `coverage`. The terms lack their examples until `name_examples` is called."""
        each_slack = [None] * len(self.listed) if slacks is None else slacks.tolist()
        lines = zip(*(column.tolist() for column in self._columns), each_slack, strict=True)
        return {
            "terms": [
                {"alpha": alpha, "y": y, "kernel": kernel, "term": term, "slack": slack}
                for alpha, y, kernel, term, slack in lines
            ],
            "rest": self._rest,
            "coverage": self._shown / self.total if self.total else 1.0,
        }


def name_examples(request: Request, member: Member, ledgers: list[tuple[Entry, list[int]]]) -> None:
    """Each ledger comes with its listed examples' positions. One look-up is much quicker than one for each."""
    positions = np.array([position for _, listed in ledgers for position in listed], dtype=np.intp)
    examples = describe_examples(request, member, positions)
    for ledger, listed in ledgers:
        lines = zip(listed, ledger["terms"], strict=True)
        ledger["terms"] = [{**examples[at][0], **numbers, **examples[at][1]} for at, numbers in lines]
