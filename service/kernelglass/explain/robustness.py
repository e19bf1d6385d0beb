"""How firm an answer is: a certified radius, only where it is proven."""

from typing import Any

import numpy as np

from kernelglass.explain.examples import Entry
from kernelglass.explain.family import Family
from kernelglass.explain.request import Request
from kernelglass.model.answering import Answer

ALLOWANCE = 1e-8  # for rounding, relatively
_PROVEN = (
    "robustness: a radius is proven only for a single uncalibrated linear or RBF SVM that decides by sign or votes, "
    "and for a kNN classifier with uniform weights and a Minkowski distance with p >= 1."
)


def robustness(family: Family, request: Request, answer: Answer) -> list[Any]:
    decides_alone = request.model.rule is None and request.model.task != "regression"
    if decides_alone and (entries := family.robustness(request, answer)) is not None:
        return entries
    request.unavailable(_PROVEN)
    return [None] * len(request.batch)


def certified(radius: float, norm: str, method: str) -> Entry:
    """No point nearer than the radius, in model space, gets another label. It is infinite if none does at all."""
    unbounded = bool(radius == np.inf)
    return {"radius": None if unbounded else radius, "unbounded": unbounded, "norm": norm, "method": method}
