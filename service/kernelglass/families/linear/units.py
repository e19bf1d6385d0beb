"""A linear model's coefficients in the user's own units, where the steps before it keep straight lines straight."""

from typing import Any

import numpy as np

from kernelglass.core.arrays import BLOCK_VALUES
from kernelglass.core.parts import walk
from kernelglass.errors import InvalidInputError
from kernelglass.families.linear.model import LinearModel
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.steps.compose import Branches, Chain
from kernelglass.inputs.steps.encoding import Encoder
from kernelglass.inputs.steps.imputing import Impute
from kernelglass.inputs.steps.projection import Project
from kernelglass.inputs.steps.scaling import Standardize, Stretch
from kernelglass.inputs.steps.selection import Select
from kernelglass.inputs.steps.step import Step
from kernelglass.model import Model

# An imputer leaves values that are there alone, and an encoder only looks a category up.
_AFFINE = (Chain, Branches, Select, Standardize, Stretch, Project, Impute, Encoder)
_REACH = 1024  # spreads; a long step measures a slope precisely
_OFF_CENTER = 0.371  # no imputer takes this for its marker, as it may 0


@np.errstate(all="ignore")
def in_own_units(model: Model, number: int) -> list[dict[str, Any]] | None:
    """For each sum: the intercept, each number's slope, and what each category adds to the feature's first."""
    member, linear, features = model.members[number], model.estimators(LinearModel)[number], model.features
    steps = [step for step in walk((model.preprocessing, member.preprocessing)) if isinstance(step, Step)]
    is_number = np.array([feature.type == "number" for feature in features])
    spreads = np.array([feature.spread or 1.0 for feature in features])
    base = is_number * (np.array([feature.center or 0.0 for feature in features]) + _OFF_CENTER * spreads)
    probes = [(at, base[at] + _REACH * spreads[at]) for at in np.flatnonzero(is_number).tolist()]
    probes += [(at, code) for at, feature in enumerate(features) for code in range(len(feature.categories))]
    if (
        not all(isinstance(step, _AFFINE) for step in steps)
        or len(probes) * max(len(features), linear.width) > BLOCK_VALUES
    ):
        return None
    rows = np.tile(base, (len(probes) + 1, 1))
    for row, (at, value) in zip(rows[1:], probes, strict=True):
        row[at] = value
    try:
        values = linear.values(model.pipeline.points(Batch(rows))[number])
    except InvalidInputError:
        return None
    count, changes = np.count_nonzero(is_number), values[1:] - values[0]
    changes[:count] /= _REACH * spreads[is_number, None]
    intercepts = values[0] - base[is_number] @ changes[:count]
    if not (np.isfinite(changes).all() and np.isfinite(intercepts).all()):
        return None
    names: list[dict[str, Any]] = [{"feature": features[at].name} for at, _ in probes]
    for name, (at, code) in zip(names[count:], probes[count:], strict=True):
        name["category"] = features[at].decode(code)
    return [
        {"intercept": intercept, "terms": [name | {"value": value} for name, value in zip(names, own, strict=True)]}
        for intercept, own in zip(intercepts.tolist(), changes.T.tolist(), strict=True)
    ]
