"""The transformers of a regression's target, as a TransformedTargetRegressor holds them."""

from collections.abc import Callable

from kernelglass.formats.sklearn.fitted import Fitted, shown
from kernelglass.formats.sklearn.steps.numeric import numpy_function
from kernelglass.formats.sklearn.steps.transformers import PIPELINES, pipeline_steps
from kernelglass.formats.sklearn.wrappers import FROZEN, TRANSFORMED_TARGET, layers
from kernelglass.model.target import (
    FunctionTarget,
    PowerTarget,
    QuantileTarget,
    ScaledTarget,
    TargetStep,
    TargetTransform,
)

_MOST_STEPS = 64


def target_transform(predictor: Fitted, task: str) -> TargetTransform | None:
    wrappers = [layer for layer in layers(predictor) if layer.class_name == TRANSFORMED_TARGET]
    if wrappers and task != "regression":
        wrappers[0].refuse("an estimator that is no regressor", "Serve that estimator alone.")
    steps = target_steps([wrapper.child("transformer", wrapper["transformer_"]) for wrapper in wrappers])
    return TargetTransform(steps) if steps else None


def target_steps(transformers: list[Fitted]) -> tuple[TargetStep, ...]:
    """Both are in the order that the training targets met them."""
    steps: list[TargetStep] = []
    waiting = transformers[::-1]
    for _ in range(_MOST_STEPS):
        if not waiting:
            return tuple(steps)
        step = waiting.pop()
        if step.class_name in PIPELINES:
            waiting += pipeline_steps(step)[::-1]
        elif step.class_name == FROZEN:
            waiting.append(step.child("estimator", step["estimator"]))
        elif step.class_name not in TARGET_TRANSFORMERS:
            advice = "Use a scaler, PowerTransformer, QuantileTransformer or NumPy's functions (docs/models.md)."
            step.refuse(f"transforming the target by {shown(step.record)}", advice)
        elif step.get("n_features_in_", 1) != 1:
            step.refuse("a target of more than one column", "Fit one model, and one transformer, for each.")
        else:
            steps += TARGET_TRANSFORMERS[step.class_name](step)
    transformers[0].refuse(f"a target transform of {_MOST_STEPS} steps or more", "Use fewer.")


def _only(step: Fitted, name: str) -> float:
    return float(step.floats(name, 1)[0])


def _centered(scaler: Fitted, scales: str, centers: str, center: str) -> list[TargetStep]:
    scale = _only(scaler, "scale_") if scaler[scales] else 1.0
    return [ScaledTarget(scale, _only(scaler, center) if scaler[centers] else 0.0)]


def _standard(scaler: Fitted) -> list[TargetStep]:
    return _centered(scaler, "with_std", "with_mean", "mean_")


def _min_max(scaler: Fitted) -> list[TargetStep]:
    """`clip` does nothing on the way back."""
    scale = _only(scaler, "scale_")
    scaler.expect(scale, "scale_")
    return [ScaledTarget(1 / scale, -_only(scaler, "min_") / scale)]


def _power(step: Fitted) -> list[TargetStep]:
    power = PowerTarget(step.option("method", ("box-cox", "yeo-johnson")), _only(step, "lambdas_"))
    return [power, *(_standard(step.child("scaler", step["_scaler"])) if step["standardize"] else ())]


def _quantile(step: Fitted) -> list[TargetStep]:
    normal = step.option("output_distribution", ("uniform", "normal")) == "normal"
    return [QuantileTarget(step.floats("quantiles_", None, 1).ravel(), step.floats("references_", None), normal)]


def _function(step: Fitted) -> list[TargetStep]:
    names = numpy_function(step, "func", "kw_args"), numpy_function(step, "inverse_func", "inv_kw_args")
    return [FunctionTarget(*names)] if any(names) else []


TARGET_TRANSFORMERS: dict[str, Callable[[Fitted], list[TargetStep]]] = {
    "sklearn.preprocessing._data.MaxAbsScaler": lambda step: [ScaledTarget(_only(step, "scale_"), 0.0)],
    "sklearn.preprocessing._data.MinMaxScaler": _min_max,
    "sklearn.preprocessing._data.PowerTransformer": _power,
    "sklearn.preprocessing._data.QuantileTransformer": _quantile,
    "sklearn.preprocessing._data.RobustScaler": lambda s: _centered(s, "with_scaling", "with_centering", "center_"),
    "sklearn.preprocessing._data.StandardScaler": _standard,
    "sklearn.preprocessing._function_transformer.FunctionTransformer": _function,
}
