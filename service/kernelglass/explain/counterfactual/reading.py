"""The names and values that rules are written in, found in a model or refused."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.core.quoting import listed, quoted
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.aliases import aliases_of
from kernelglass.inputs.cells import loose
from kernelglass.model import Model


def refuse(message: str) -> NoReturn:
    raise InvalidInputError([Fault(None, "counterfactual", message)])


def position(model: Model, name: Any) -> int:
    if name in model.feature_names:
        return model.feature_names.index(name)
    aliases = aliases_of(model.features)
    if isinstance(name, str) and name in aliases:
        return aliases.index(name)
    refuse(f"{quoted(name)} is no feature. The features are {listed(model.feature_names)}.")


def place_among(known: Sequence[Any], value: Any) -> int | None:
    """Of the one class or category that is spelled like the value, exactly or else loosely."""
    if value is None or isinstance(value, str | int | float):
        for spelling in (repr, loose):
            fits = [at for at, each in enumerate(known) if spelling(each) == spelling(value)]
            if len(fits) == 1:
                return fits[0]
    return None


def read_target(model: Model, target: Any) -> int | None:
    if target is None or not model.classes:
        return None
    at = place_among(model.classes, target)
    if at is None:
        refuse(f"the target {quoted(target)} is no class. The classes are {listed(model.classes)}.")
    return at


def read_bounds(model: Model, bounds: Mapping[str, Sequence[float | None]]) -> tuple[Vector, Vector]:
    low, high = np.full(len(model.features), -np.inf), np.full(len(model.features), np.inf)
    for name, (least, most) in bounds.items():
        at = position(model, name)
        if model.features[at].type != "number":
            refuse(f"{quoted(name)} is no number, so it takes no bounds.")
        low[at] = -np.inf if least is None else least
        high[at] = np.inf if most is None else most
        if model.profile.whole[at]:
            low[at], high[at] = np.ceil(low[at]), np.floor(high[at])
        if low[at] > high[at]:
            refuse(f"the bounds of {quoted(name)} leave no value that it can take.")
    return low, high
