"""scikit-learn's transformers of numbers."""

import numpy as np

from kernelglass.features.steps.compose import Chain
from kernelglass.features.steps.projection import Project
from kernelglass.features.steps.scaling import Clip, Normalize, Standardize, Stretch
from kernelglass.features.steps.step import Step
from kernelglass.formats.sklearn.columns import Column, Tracer
from kernelglass.formats.sklearn.fitted import Fitted

Mapped = tuple[Step, list[Column]]


def standard_scaler(scaler: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    width = len(columns)
    mean = None if scaler["mean_"] is None else scaler.floats("mean_", width)
    scale = scaler.floats("scale_", width) if scaler["with_std"] else np.ones(width)
    if mean is not None:
        tracer.note_statistics(columns, mean, None if scaler["var_"] is None else scaler.floats("var_", width) ** 0.5)
    # `mean_` is stored even where it is not subtracted.
    return Standardize(scale, mean if scaler["with_mean"] else None), tracer.as_numbers(columns)


def robust_scaler(scaler: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    width = len(columns)
    center = scaler.floats("center_", width) if scaler["with_centering"] else None
    scale = scaler.floats("scale_", width) if scaler["with_scaling"] else np.ones(width)
    if center is not None:
        tracer.note_statistics(columns, center, scale if scaler["with_scaling"] else None)
    return Standardize(scale, center), tracer.as_numbers(columns)


def min_max_scaler(scaler: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    scale, shift, low, high = (
        scaler.floats(name, len(columns)) for name in ("scale_", "min_", "data_min_", "data_max_")
    )
    tracer.note_statistics(columns, (low + high) / 2, (high - low) / 4)
    step: Step = Stretch(scale, shift)
    if scaler.get("clip"):
        step = Chain((step, Clip(*map(float, scaler["feature_range"]))))
    return step, tracer.as_numbers(columns)


def max_abs_scaler(scaler: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    step = Standardize(scaler.floats("scale_", len(columns)))
    return Chain((step, Clip(-1.0, 1.0))) if scaler.get("clip") else step, tracer.as_numbers(columns)


def normalizer(step: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    return Normalize(step.option("norm", ("l1", "l2", "max"))), tracer.mixed(columns, [c.name for c in columns])


def pca(step: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    axes, mean = step.floats("components_", None, len(columns)), step.floats("mean_", len(columns))
    tracer.note_statistics(columns, mean)
    steps: list[Step] = [Project(axes, mean)]
    if step["whiten"]:
        deviations = np.sqrt(step.floats("explained_variance_", len(axes)))
        steps.append(Standardize(np.maximum(deviations, np.finfo(step["explained_variance_"].dtype).eps)))
    return Chain(tuple(steps)), tracer.mixed(columns, step_names(step, "pca", len(axes)))


def step_names(step: Fitted, stem: str, count: int) -> list[str]:
    """Names for new columns that stay distinct when two branches hold the same kind of step."""
    prefix = "".join(f"{name}__" for name in step.path[1:-1])
    return [f"{prefix}{stem}{i}" for i in range(count)]


def function_transformer(step: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    """Without a function it is how newer releases store "passthrough"."""
    step.option("func", (None,))
    return Chain(), tracer.as_complete_numbers(columns) if step.get("validate") else columns
