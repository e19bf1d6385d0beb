"""Kernels and distances from their definitions, in plain Python. They share no code with the engine, on purpose."""

import math
from collections.abc import Mapping
from typing import Any

from kernelglass.results import SparseVector

Card = Mapping[str, Any]
Vector = list[float] | SparseVector
Columns = list[tuple[int, float, float]]  # a position, and the two vectors' values there

NO_VECTORS = 'it has no vectors to recompute from. Ask for include=["vectors"].'
TOLERANCE = 1e-9
_TINY = 1e-300
_VANISHING = 900  # exp(-r) is 0 long before


def near(stated: float, computed: float, scale: float = 0) -> bool:
    """Equal but for rounding, relative to the number or to the `scale` of what was added up. NaN is near nothing."""
    return math.isfinite(computed) and abs(stated - computed) <= TOLERANCE * max(abs(computed), scale) + _TINY


def kernel_value(kernel: Mapping[str, Any], a: Vector, b: Vector) -> tuple[float, float]:
    """K(a, b), and the scale of its rounding, which is larger than K where a dot product cancels."""
    if kernel["name"] in ("sum", "product"):
        values, scales = zip(*(kernel_value(each, a, b) for each in kernel["kernels"]), strict=True)
        combine: Any = math.fsum if kernel["name"] == "sum" else math.prod
        return combine(values), combine(map(max, map(abs, values), scales))
    name, columns = kernel["name"], _columns(a, b)
    if name in ("constant", "white"):
        return kernel["value"] if name == "constant" else 0, 0
    if lengths := kernel.get("length_scales"):
        gaps = (x / lengths[at % len(lengths)] - y / lengths[at % len(lengths)] for at, x, y in columns)
        return _radial(kernel, math.hypot(*gaps)), 0
    if name == "additive_chi2":
        return -math.fsum(_GAPS["chi2"](x, y) for _, x, y in columns), 0
    if name == "cosine":
        return _cosine(columns), 1
    if name in _GAPS:
        return math.exp(-kernel["gamma"] * math.fsum(_GAPS[name](x, y) for _, x, y in columns)), 0
    dot, size = math.fsum(x * y for _, x, y in columns), math.fsum(abs(x * y) for _, x, y in columns)
    if name == "linear":
        return dot, size
    if name == "dot_product":
        return dot + kernel["coef0"], size + kernel["coef0"]
    if name not in ("poly", "sigmoid"):
        raise ValueError(f'this release knows no kernel "{name}"')
    inner, inner_size = kernel["gamma"] * dot + kernel["coef0"], kernel["gamma"] * size + abs(kernel["coef0"])
    if name == "sigmoid":
        return math.tanh(inner), inner_size * (1 - math.tanh(inner) ** 2)
    degree = kernel["degree"]
    return inner**degree, degree * inner_size * (abs(inner) + TOLERANCE * inner_size) ** max(degree - 1, 0)


def _radial(kernel: Mapping[str, Any], gap: float) -> float:
    """A Gaussian process's kernel at this distance, in length scales."""
    name = kernel["name"]
    if name == "squared_exponential":
        return math.exp(-(gap**2) / 2)
    if name == "rational_quadratic":
        return (1 + gap**2 / (2 * kernel["alpha"])) ** -kernel["alpha"]
    if name != "matern":
        raise ValueError(f'this release knows no kernel "{name}"')
    nu = kernel["nu"]
    r = math.sqrt(2 * nu) * (gap or math.ulp(1))
    if r > _VANISHING:
        return 0
    # The Bessel function is the integral of exp(-r cosh t) cosh(nu t), for which the trapezoid rule is all but exact.
    step = 0.3 / math.sqrt(r + nu + 4)
    places = (step * place for place in range(1, int(math.acosh(1 + (60 + 8 * nu) / r) / step) + 2))
    lead = nu * math.log(r)
    heights = (math.exp(lead + nu * t - r * math.cosh(t)) * (1 + math.exp(-2 * nu * t)) for t in places)
    return 2**-nu / math.gamma(nu) * step * (math.exp(lead - r) + math.fsum(heights))


def distance(metric: Mapping[str, Any], a: Vector, b: Vector) -> tuple[float, float]:
    """The distance, and the scale of its rounding."""
    name, columns = metric["name"], _columns(a, b)
    if name == "cosine":
        return 1 - _cosine(columns), 1e-3  # A difference from 1 is right to about 1e-15, however small it is.
    if name == "hamming":
        return sum(x != y for _, x, y in columns) / _size(a), 0
    if name == "chebyshev":
        return max((abs(x - y) for _, x, y in columns), default=0), 0
    if name != "minkowski":
        raise ValueError(f'this release knows no metric "{name}"')
    p, weights = metric["p"], metric.get("weights")
    gaps = [abs(x - y) * (weights[at] ** (1 / p) if weights else 1) for at, x, y in columns]
    largest = max(gaps, default=0)  # Shares of it neither overflow nor vanish at a high power.
    return largest and largest * math.fsum((gap / largest) ** p for gap in gaps) ** (1 / p), 0


_GAPS = {
    "rbf": lambda x, y: (x - y) ** 2,
    "laplacian": lambda x, y: abs(x - y),
    "chi2": lambda x, y: (x - y) ** 2 / (x + y) if x + y else 0,
}


def _cosine(columns: Columns) -> float:
    first, second = math.hypot(*(x for _, x, _ in columns)), math.hypot(*(y for _, _, y in columns))
    return math.fsum(x / first * (y / second) for _, x, y in columns) if first and second else 0


def _columns(a: Vector, b: Vector) -> Columns:
    """Those where both are 0 add nothing to any formula here, and are left out."""
    if _size(a) != _size(b):
        raise ValueError(f"the vectors have {_size(a)} and {_size(b)} entries")
    first, second = non_zeros(a), non_zeros(b)
    return [(at, first.get(at, 0.0), second.get(at, 0.0)) for at in first.keys() | second.keys()]


def _size(vector: Vector) -> int:
    return vector.size if isinstance(vector, SparseVector) else len(vector)


def non_zeros(vector: Vector) -> dict[int, float]:
    entries = zip(vector.indices, vector.values, strict=True) if isinstance(vector, SparseVector) else enumerate(vector)
    return {at: math.nan if value is None else value for at, value in entries if value != 0}
