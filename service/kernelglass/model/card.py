"""The model card: what a caller needs to know to use a model."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from kernelglass.core.arrays import Vector, dense
from kernelglass.inputs.conventions import Conventions
from kernelglass.inputs.training import metadata_names
from kernelglass.model.averages import categories_to_name, round_ranges
from kernelglass.model.model import Model
from kernelglass.model.view import View

_PLAINEST = {"number": 0, "text": ""}
_MOST_LABELS = 1_000
_MAKERS = ("library", "library_version", "estimator", "kernelglass_version")  # the rest of provenance may hold anything


def describe(
    model: Model, own: dict[str, Any], redacted: Collection[str], shows_rows: bool, hides_all: bool = False
) -> dict[str, Any]:
    """`own` has the family's entries.

    No training value of a feature in `redacted` is shown. Without `shows_rows`, no training row is. With
    `hides_all`, no feature's training value is, but for the common categories, which a caller needs.
    """
    hidden = frozenset(model.feature_names) if hides_all else redacted
    ranges = round_ranges(model) if hides_all else (model.profile.low, model.profile.high)
    card: dict[str, Any] = {"kind": model.kind, "task": model.task}
    if model.classes:
        card["classes"] = list(model.classes)
    card["features"] = [_feature(model, column, redacted, ranges) for column in range(len(model.features))]
    for column, codes in categories_to_name(model, not hides_all).items():
        if categories := card["features"][column]["categories"]:
            card["features"][column]["categories"] = [categories[code] for code in codes.tolist()] or None
    card |= own
    card |= model.input.describe(hidden)
    if model.target is not None:
        card["step_back"] = model.target.describe(shows_targets=shows_rows and not hidden)
    if model.calibration is not None:
        card["calibration"] = model.calibration
    if model.threshold is not None:
        card["threshold"] = model.describe_threshold()
    card["counts"] = {"features": len(model.features), "dimensions": model.traits.width, **own.get("counts", {})}
    if model.training is not None:
        card["counts"]["attached_rows"] = len(model.training.values)
    if metadata_names(model.training):
        card["metadata"] = list(metadata_names(model.training))
    if len(model.members) > 1:
        card["counts"]["members"] = len(model.members)
    example = {
        name: _training_value(model, column) if shows_rows and name not in hidden else _made_up_value(entry)
        for column, (name, entry) in enumerate(zip(model.feature_names, card["features"], strict=True))
    }
    if model.conventions is not None and (hidden or not shows_rows):
        example = {model.feature_names[0]: _made_up_structure(model.conventions, bool(hidden))}
    # The conventions of a view are the whole model's, so its labels would be those of other rows too.
    elif model.conventions is not None and not isinstance(model, View):
        listed = model.conventions.listed().items()
        card["features"][0] |= {name: list(each.labels) for name, each in listed if len(each.labels) <= _MOST_LABELS}
    tells_all = not (hides_all or isinstance(model, View))
    provenance = {name: value for name, value in model.provenance.items() if tells_all or name in _MAKERS}
    return card | {"probabilities": model.traits.probabilities, "example": example, "provenance": provenance}


def _feature(model: Model, column: int, hidden: Collection[str], ranges: tuple[Vector, Vector]) -> dict[str, Any]:
    feature, profile = model.features[column], model.profile
    entry: dict[str, Any] = {"name": feature.name, "type": feature.type, "nullable": feature.nullable}
    if feature.alias is not None:
        entry["alias"] = feature.alias
    if feature.type == "category":
        entry["categories"] = None if feature.name in hidden else list(feature.categories)
    elif feature.type == "number":
        low, high = float(ranges[0][column]), float(ranges[1][column])
        entry["range"] = [low, high] if low <= high and feature.name not in hidden else None
        if model.knows_no_rows and feature.center is not None and feature.spread and feature.name not in hidden:
            entry["usual"] = [feature.center - 2 * feature.spread, feature.center + 2 * feature.spread]
        entry["whole"] = bool(profile.whole[column])
    return entry


def _made_up_structure(conventions: Conventions, hidden: bool) -> Any:
    """Of a label that the model knows, unless those are redacted, so that it is not refused as foreign."""
    kernel, label = conventions.kernel, "A" if hidden else conventions.labels.labels[0]
    if kernel.type == "string":
        return label * kernel.options()["length"]
    if kernel.type == "tree":
        return f"({label} ({label} a))"
    return {"nodes": [{"id": 0, "label": label}, {"id": 1, "label": "B"}], "edges": [{"source": 0, "target": 1}]}


def _made_up_value(entry: dict[str, Any]) -> Any:
    """From nothing but what the card says of the feature."""
    if entry.get("range"):
        middle = sum(entry["range"]) / 2
        return round(middle) if entry["whole"] and abs(middle) < 2**53 else middle
    if entry.get("categories"):
        return entry["categories"][0]
    return None if entry["nullable"] else _PLAINEST.get(entry["type"])


def _training_value(model: Model, column: int) -> Any:
    feature = model.features[column]
    if feature.type == "text" and model.training is None:
        return _some_terms(model, column)
    if feature.type == "number" and model.knows_no_rows:
        # Off the centre, where every contribution would be 0, and as round as a typed value.
        spread = abs(feature.spread or 2)
        return round((feature.center or 0) + spread / 2, 1 - math.floor(math.log10(spread)))
    return model.decode(feature, float(model.profile.typical[column]))


def _some_terms(model: Model, column: int) -> str:
    """Ten of the first example's weightiest terms, or ten from all over the vocabulary. Words come before numbers."""
    member = model.members[0]
    if model.knows_no_rows:
        own = np.flatnonzero(member.owners == column)
        used = own[:: len(own) // 500 + 1]
    else:
        row = dense(member.examples[:1]).ravel()
        own = np.flatnonzero((row != 0) & (member.owners[: len(row)] == column))
        used = own[np.argsort(-row[own], kind="stable")]
    terms = {at: member.column_names[at] for at in used.tolist()}
    words = [at for at, term in terms.items() if term.isalpha()] or list(terms)
    if model.knows_no_rows:
        chosen = words[:: len(words) // 10 + 1]
    else:
        # By count alone, "the" and "of" would be the weightiest.
        chosen = sorted(words, key=lambda at: len(terms[at]) < 4)[:10]
    return " ".join(terms[at] for at in sorted(chosen))
