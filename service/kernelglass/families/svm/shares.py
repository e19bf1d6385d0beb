"""Which letters, nodes or atoms made a decision's value."""

from typing import Any

from kernelglass.explain.examples import Entry
from kernelglass.explain.request import Request
from kernelglass.families.svm.structured import StructuredSvm
from kernelglass.numerics.structured.kernel import UnfitValueError


def shares_of(request: Request, svm: StructuredSvm, row: int, item: Any, decision: int) -> Entry:
    """A ledger's `shares` and `patterns`."""
    if request.baseline is not None:
        request.unavailable("baseline: shares are measured against none. They add up to the value less the intercept.")
    if request.hidden:
        request.unavailable("attributions: shares and patterns would show what the redacted examples hold.")
        return {"shares": None, "patterns": None}
    try:
        parts, patterns = svm.table.shares(item, decision)
    except UnfitValueError as error:
        request.unavailable_for(row, f"attributions: the {svm.kernel.kernel.type} {error}.")
        return {"shares": None, "patterns": None}
    return {"shares": parts.tolist(), "patterns": [{"pattern": text, "value": value} for text, value in patterns]}
