"""scikit-learn's transformers of numbers."""

import numpy as np

from kernelglass.core.quoting import clipped
from kernelglass.formats.records import Name
from kernelglass.formats.sklearn.columns import Column, Tracer
from kernelglass.formats.sklearn.fitted import Fitted, shown
from kernelglass.inputs.steps.compose import Chain
from kernelglass.inputs.steps.curves import FUNCTIONS, Function, Power, Sources
from kernelglass.inputs.steps.polynomial import HIGHEST_DEGREE, MOST_PRODUCTS, Polynomial, count_products
from kernelglass.inputs.steps.projection import ObliqueProject, Project
from kernelglass.inputs.steps.scaling import Clip, Normalize, Standardize, Stretch
from kernelglass.inputs.steps.step import Step
from kernelglass.inputs.strings import Strings
from kernelglass.model import MIXED

Mapped = tuple[Step, list[Column]]
DISCRIMINANT = "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"  # a classifier too, but served only as a step
_NUMPY = ("numpy", "numpy.core._multiarray_umath", "numpy._core._multiarray_umath")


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


def _clip(low: float, high: float, tracer: Tracer) -> Clip:
    return Clip(float(low), float(high), tracer.frozen, doubts=not tracer.frozen)


def min_max_scaler(scaler: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    scale, shift, low, high = (
        scaler.floats(name, len(columns)) for name in ("scale_", "min_", "data_min_", "data_max_")
    )
    tracer.note_statistics(columns, (low + high) / 2, (high - low) / 4)
    step: Step = Stretch(scale, shift)
    if scaler.get("clip"):
        step = Chain((step, _clip(scaler["feature_range"][0], scaler["feature_range"][1], tracer)))
    return step, tracer.as_numbers(columns)


def max_abs_scaler(scaler: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    step = Standardize(scaler.floats("scale_", len(columns)))
    return Chain((step, _clip(-1, 1, tracer))) if scaler.get("clip") else step, tracer.as_numbers(columns)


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


def truncated_svd(step: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    axes = step.floats("components_", None, len(columns))
    return Project(axes), tracer.mixed(columns, step_names(step, "svd", len(axes)))


def linear_discriminants(step: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    centered = step.option("solver", ("svd", "eigen")) == "svd"
    axes = step.floats("scalings_", len(columns), None).T[: int(step.number("_max_components"))]
    tracer.note_statistics(columns, step.floats("priors_", None) @ step.floats("means_", None, len(columns)))
    project = ObliqueProject(np.ascontiguousarray(axes), step.floats("xbar_", len(columns)) if centered else None)
    return project, tracer.mixed(columns, step_names(step, "lda", len(axes)))


def step_names(step: Fitted, stem: str, count: int) -> list[str]:
    """Names for new columns that stay distinct when two branches hold the same kind of step."""
    prefix = "".join(f"{name}__" for name in step.path[1:-1])
    return [f"{prefix}{stem}{i}" for i in range(count)]


def sources_of(columns: list[Column], tracer: Tracer) -> Sources:
    return Sources(np.array([column.owner for column in columns], dtype=np.int64), Strings.of(tracer.names))


def numpy_function(step: Fitted, attribute: str, arguments: str) -> str | None:
    """The name of the function in a FunctionTransformer's `attribute`, if it has one."""
    function = step.get(attribute)
    if function is None:
        return None
    module, _, name = function.name.rpartition(".") if isinstance(function, Name) else ("", "", "")
    if module not in _NUMPY or name not in FUNCTIONS:
        advice = f"Apply it outside the model, or use one of NumPy's {', '.join(FUNCTIONS)}."
        step.refuse(f"{attribute}={shown(function)}", advice)
    if step.get(arguments):
        step.refuse(arguments)
    return name


def function_transformer(step: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    as_numbers = tracer.as_complete_numbers if step.get("validate") else tracer.as_numbers
    name = numpy_function(step, "func", "kw_args")
    if name is None:  # how newer releases store "passthrough"
        return Chain(), as_numbers(columns) if step.get("validate") else columns
    if name in ("log", "log2", "log10"):
        tracer.note_statistics(columns, np.ones(len(columns)))  # otherwise the typical value is 0, which it refuses
    return Function(name, sources_of(columns, tracer)), as_numbers(columns)


def power_transformer(step: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    method, width = step.option("method", ("box-cox", "yeo-johnson")), len(columns)
    power = Power(method, step.floats("lambdas_", width), sources_of(columns, tracer))
    if not step["standardize"]:
        tracer.note_statistics(columns, power.inverse(np.zeros(width)))
        return power, tracer.as_numbers(columns)
    scaler = step.child("scaler", step["_scaler"])
    tracer.note_statistics(columns, power.inverse(scaler.floats("mean_", width)))
    standardize, columns = standard_scaler(scaler, tracer.as_numbers(columns), tracer)
    return Chain((power, standardize)), columns


def polynomial_features(step: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    low, high, distinct = int(step.number("_min_degree")), int(step.number("_max_degree")), step["interaction_only"]
    if not 0 <= high <= HIGHEST_DEGREE or count_products(len(columns), high, distinct) > MOST_PRODUCTS:
        step.refuse(f"a degree above {HIGHEST_DEGREE} or more than {MOST_PRODUCTS:,} products", "Lower the degree.")
    tracer.count_work(count_products(len(columns), high, distinct) * high)
    polynomial = Polynomial(len(columns), max(low, 1), high, bool(distinct), bool(step["include_bias"]))
    columns = tracer.as_complete_numbers(columns)
    # A constant is no feature's doing, so any owner is right for it, and MIXED would suggest an interaction.
    outputs, level = [Column("1", columns[0].owner)] * polynomial.bias, columns
    for degree, (parents, factors) in enumerate(polynomial.levels, start=1):
        if degree > 1:
            level = [_product(level[i], columns[j]) for i, j in zip(parents.tolist(), factors.tolist(), strict=True)]
        if degree >= low:
            outputs += level
    return polynomial, outputs


def _product(left: Column, right: Column) -> Column:
    return Column(clipped(f"{left.name}*{right.name}", 200), left.owner if left.owner == right.owner else MIXED)
