"""How firm an answer is: a certified radius, only where it is proven."""

from typing import Any

import numpy as np

from kernelglass.explain.examples import Entry
from kernelglass.explain.family import Family
from kernelglass.explain.request import Request
from kernelglass.model.answering import Answer

ALLOWANCE = 1e-8  # for rounding, relatively


def robustness(family: Family, request: Request, answer: Answer) -> list[Any]:
    if not request.model.exact:
        request.unavailable("robustness: no radius is proven with an index, which may miss a neighbour.")
        return [None] * len(request.batch)
    decides_alone = request.model.rule is None and request.model.task_type.has_boundary
    if decides_alone and (entries := family.robustness(request, answer)) is not None:
        return list(entries)
    proven = family.radius_proven_for
    reason = f"a radius is proven only for {proven}." if proven else "no radius is proven for this kind of model."
    request.unavailable(f"robustness: {reason}")
    return [None] * len(request.batch)


def certified(radius: float, norm: str, method: str) -> Entry:
    """No point nearer than the radius, in model space, gets another label. It is infinite if none does at all."""
    unbounded = bool(radius == np.inf)
    return {"radius": None if unbounded else radius, "unbounded": unbounded, "norm": norm, "method": method}
