"""The second set of names that a model's features may have, such as an MLflow signature's for x0, x1, ..."""

from collections.abc import Iterable, Sequence
from typing import Any

from kernelglass.inputs.schema import Feature


def aliases_of(features: Sequence[Feature]) -> list[str]:
    """One for each feature, or none."""
    return [] if features[0].alias is None else [feature.alias or feature.name for feature in features]


def names_used(features: Sequence[Feature], keys: Iterable[Any]) -> list[str]:
    """The set of names that more of the keys belong to. The two are never mixed, as x1 may be the alias of x0."""
    names = [feature.name for feature in features]
    if not (aliases := aliases_of(features)):
        return names
    sent = set(map(_gist, keys))
    own, other = (len(sent.intersection(map(_gist, each))) for each in (names, aliases))
    return names if own and own >= other else aliases


def _gist(key: Any) -> str:
    return str(key).strip().casefold()
