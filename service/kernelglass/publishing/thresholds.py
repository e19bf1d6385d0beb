"""Gives a model the threshold that its publisher asks for."""

import math
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any

from kernelglass.core.quoting import listed, quoted
from kernelglass.errors import InvalidInputError
from kernelglass.model import Model
from kernelglass.model.deciding.threshold import Threshold


def with_threshold(model: Model, value: Any, positive: Any) -> Model:
    """It replaces any threshold that the model has, on the same measure. With neither argument, nothing changes."""
    if value is None and positive is None:
        return model
    if reason := model.why_no_threshold():
        raise InvalidInputError(f"{reason}. Leave the threshold out.")
    if value is None:
        raise InvalidInputError("the positive class belongs to a threshold. Give the threshold too.")
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InvalidInputError(f"the threshold must be a finite number, and is {value!r:.50}.")
    on = model.threshold.on if model.threshold else "probability" if model.traits.probabilities else "score"
    if on == "probability":
        check_probability(float(value))
    cut = replace(model, threshold=Threshold(float(value), _positive_position(model, positive), on))
    return _without_outdated_report(cut)


def _positive_position(model: Model, label: Any) -> int:
    """A class that was named after the fit goes by its name, or else by its code."""
    try:
        return class_position(model.classes, label)
    except InvalidInputError:
        with suppress(InvalidInputError):
            return class_position(model.class_codes, label)
        raise


def _without_outdated_report(model: Model) -> Model:
    """What `train` measured under another threshold, or under none, is not true of this model."""
    report, threshold = model.provenance.get("training"), model.describe_threshold() or {}
    if report is None or threshold.items() <= report.get("threshold", {}).items():
        return model
    kept = {key: value for key, value in report.items() if key != "threshold"} | {"held_out": None}
    return replace(model, provenance=model.provenance | {"training": kept})


def check_probability(threshold: float) -> None:
    if not 0 < threshold <= 1:
        raise InvalidInputError(
            f"this model's threshold is on a probability, so it must be above 0 and at most 1, and is {threshold:g}."
        )


def class_position(classes: tuple[Any, ...], label: Any) -> int:
    """A command line gives every class as text."""
    if label is None:
        raise InvalidInputError(f"a threshold needs its positive class. Give one of {listed(classes)} as positive.")
    for position, own in enumerate(classes):
        if own == label or (isinstance(label, str) and not isinstance(own, str) and label.lower() in _spellings(own)):
            return position
    raise InvalidInputError(f"{quoted(str(label))} is not a class of the model. Give one of {listed(classes)}.")


def _spellings(label: float) -> set[str]:
    plain = str(label).lower()
    return {plain, f"+{plain}", plain.removesuffix(".0")}
