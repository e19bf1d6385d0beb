"""A linear model's coefficients on the model card."""

from collections.abc import Collection
from typing import Any

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.explain.sums.working import labels_of
from kernelglass.families.linear.model import LinearModel
from kernelglass.families.linear.units import in_own_units
from kernelglass.model import MIXED, Member, Model

_MOST_LISTED = 2**14  # in all sums together
_LEADING = 40  # of each sum, where there are more


def describe(model: Model, hidden: Collection[str], shows_rows: bool) -> dict[str, Any]:
    linears = model.estimators(LinearModel)
    card: dict[str, Any] = {"link": linears[0].link}
    if not shows_rows:  # the coefficients would explain every answer
        return card
    lists_all = sum(linear.coefficients.size for linear in linears) <= _MOST_LISTED
    # A column's name may hold a category or a word of the training data.
    open_to_view = np.array([name not in hidden for name in model.feature_names] + [not hidden])
    card["coefficients"] = []
    for number, (member, linear) in enumerate(zip(model.members, linears, strict=True)):
        columns = np.flatnonzero(open_to_view[member.owners])
        units = in_own_units(model, number) if lists_all and not hidden else None
        for which, (label, weights) in enumerate(zip(labels_of(model, member), linear.coefficients, strict=True)):
            listed = columns if lists_all else columns[np.argsort(-np.abs(weights[columns]), kind="stable")[:_LEADING]]
            entry = {
                **({"member": number} if len(linears) > 1 else {}),
                "label": label,
                "intercept": float(linear.intercepts[which]),
                "complete": len(listed) == len(weights) and lists_all,
                "columns": _columns(model, member, listed, weights),
            }
            card["coefficients"].append(entry | ({"units": units[which]} if units else {}))
    return card


def _columns(model: Model, member: Member, listed: Vector, weights: Vector) -> list[dict[str, Any]]:
    each = zip(listed.tolist(), member.owners[listed].tolist(), weights[listed].tolist(), strict=True)
    return [
        {"name": member.column_names[at], "feature": None if owner == MIXED else model.feature_names[owner], "value": w}
        for at, owner, w in each
    ]
