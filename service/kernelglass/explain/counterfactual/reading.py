"""The names and values that rules are written in, found in a model or refused."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.aliases import aliases_of
from kernelglass.inputs.cells import loose, plain
from kernelglass.inputs.notes import listed, quoted
from kernelglass.model import Model


def refuse(message: str) -> NoReturn:
    raise InvalidInputError([Fault(None, "counterfactual", message)])


def position(model: Model, name: Any) -> int:
    if isinstance(name, str) and name not in model.feature_names and name in (aliases := aliases_of(model.features)):
        return aliases.index(name)
    if not isinstance(name, str) or name not in model.feature_names:
        refuse(f"{quoted(name)} is no feature. The features are {listed(model.feature_names)}.")
    return model.feature_names.index(name)


def place_among(known: Sequence[Any], value: Any) -> int | None:
    """Of the one class or category that is spelled like the value, exactly or else loosely."""
    if value is None or isinstance(value, str | int | float):
        for spelling in (repr, loose):
            if len(fits := [at for at, each in enumerate(known) if spelling(each) == spelling(value)]) == 1:
                return fits[0]
    return None


def read_target(model: Model, target: Any) -> int | None:
    if target is None or not model.classes:
        return None
    if (at := place_among(model.classes, target)) is None:
        refuse(f"the target {quoted(target)} is no class. The classes are {listed(model.classes)}.")
    return at


def read_bounds(model: Model, bounds: Any) -> tuple[Vector, Vector]:
    if not isinstance(bounds, Mapping):
        refuse(f'"bounds" must be an object such as {{"age": [18, 65]}}, not {quoted(bounds)}.')
    low, high = np.full(len(model.features), -np.inf), np.full(len(model.features), np.inf)
    for name, ends in bounds.items():
        at = position(model, name)
        if model.features[at].type != "number":
            refuse(f"{quoted(name)} is no number, so it takes no bounds.")
        ends = [plain(end) for end in ends] if isinstance(ends, list | tuple) else []
        if len(ends) != 2 or not all(end is None or (type(end) in (int, float) and abs(end) < 1e150) for end in ends):
            refuse(f"the bounds of {quoted(name)} must be [low, high], with null for an open end.")
        low[at], high[at] = (
            default if end is None else end for end, default in zip(ends, (-math.inf, math.inf), strict=True)
        )
        if model.profile.whole[at]:
            low[at], high[at] = np.ceil(low[at]), np.floor(high[at])
        if low[at] > high[at]:
            refuse(f"the bounds of {quoted(name)} leave no value that it can take.")
    return low, high
