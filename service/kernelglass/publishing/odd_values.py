"""The values that ordinary rows lack: gaps, the markers of gaps, and categories that the model never saw."""

import math
from collections.abc import Iterator
from typing import Any

from kernelglass.inputs.schema import Feature, is_plain


def markers_of(estimator: Any) -> list[Any]:
    """Asked of the estimator itself, since it is our reading of it that is on trial."""
    while hasattr(estimator, "best_estimator_"):
        estimator = estimator.best_estimator_
    settings = estimator.get_params(deep=True) if hasattr(estimator, "get_params") else {}
    markers = (value for name, value in settings.items() if name.rpartition("__")[2] == "missing_values")
    return list(dict.fromkeys(filter(is_plain, markers)))


def unknown_category(feature: Feature) -> Any:
    if any(isinstance(category, str) for category in feature.categories):
        return max(map(str, feature.categories), key=len) + "?"
    return max(map(int, feature.categories), default=0) + 2


def odd_values(feature: Feature, markers: list[Any]) -> Iterator[Any]:
    if feature.type == "number":
        yield from (marker for marker in markers if not isinstance(marker, str))
    elif feature.type == "category":
        yield from (marker for marker in markers if marker in feature.categories)
        if feature.takes_unseen:
            yield unknown_category(feature)
    if feature.nullable and feature.type != "unused":
        yield math.nan
        if any(isinstance(category, str) for category in feature.categories):
            yield None  # among strings, scikit-learn tells it from NaN
