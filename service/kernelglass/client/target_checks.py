"""What must hold in the step back from a transformed target. It shares no code with the engine, on purpose."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from kernelglass.client.formulas import Card, near
from kernelglass.results import Explanation

_FUNCTIONS: dict[str, Callable[[float], float]] = {
    **{name: getattr(math, name) for name in ("cbrt", "ceil", "cos", "exp", "exp2", "expm1", "fabs", "floor")},
    **{name: getattr(math, name) for name in ("log", "log10", "log1p", "log2", "sin", "sqrt", "tanh")},
    "absolute": abs,
    "arcsinh": math.asinh,
    "arctan": math.atan,
    "identity": lambda x: x,
    "negative": lambda x: -x,
    "sign": lambda x: (x > 0) - (x < 0),
    "square": lambda x: x * x,
}
_EDGE = 1e-7  # a normal share this near to 0 or 1 stands for the end of the range


def faults(explanation: Explanation, card: Card) -> Iterator[str]:
    way, steps = explanation.step_back, card.get("step_back", [])
    if way is None or [each.name for each in way.steps] != [step["name"] for step in steps]:
        yield "step_back does not have the steps of the card."
        return
    value = way.value
    for place, (stated, step) in enumerate(zip(way.steps, steps, strict=True)):
        withheld = explanation.examples_withheld and step["name"] == "quantile"  # its quantiles are rows' targets
        if not withheld and not near(stated.value, *(computed := _back(step, value))):
            yield f"step_back.steps[{place}].value is {stated.value!r}, but the step gives {computed[0]!r}."
        value = stated.value
    if explanation.prediction != value:
        yield f"prediction is {explanation.prediction!r}, but the step back ends at {value!r}."


def _back(step: Mapping[str, Any], value: float) -> tuple[float, float]:
    """The result, and the scale of its rounding."""
    name = step["name"]
    if name == "rescale":
        return value * step["scale"] + step["shift"], abs(step["shift"])
    if name == "inverse_box_cox":
        return math.exp(_log_of_root(value, step["exponent"])), 0
    if name == "inverse_yeo_johnson":
        exponent = step["exponent"] if value >= 0 else 2 - step["exponent"]
        return math.copysign(math.expm1(_log_of_root(abs(value), exponent)), value), 0
    if name == "quantile":
        return _quantile(step, value), max(map(abs, step["quantiles"]))
    if name not in _FUNCTIONS:
        raise ValueError(f'this release knows no step "{name}"')
    return _FUNCTIONS[name](value), 0


def _log_of_root(value: float, exponent: float) -> float:
    """log((1 + exponent * value)^(1 / exponent))"""
    return math.log1p(exponent * value) / exponent if exponent else value


def _quantile(step: Mapping[str, Any], value: float) -> float:
    levels, quantiles = step["levels"], step["quantiles"]
    share, edge = (math.erfc(-value / math.sqrt(2)) / 2, _EDGE) if step["distribution"] == "normal" else (value, 0)
    if share <= edge:
        return quantiles[0]
    if share >= levels[-1] - edge:
        return quantiles[-1]
    at = bisect_right(levels, share) - 1
    return quantiles[at] + (quantiles[at + 1] - quantiles[at]) * (share - levels[at]) / (levels[at + 1] - levels[at])
