"""Steps that put each number through a curve, such as a logarithm."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import special

from kernelglass.core.arrays import Dense, Matrix, Vector, dense, entries, is_sparse, with_entries
from kernelglass.core.parts import part, require
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.steps.step import Recovered, Step
from kernelglass.inputs.strings import Strings

Curve = Callable[[np.ndarray], np.ndarray]

# By NumPy's name: the function, its inverse if it has one, and the numbers that it takes if not all.
FUNCTIONS: dict[str, tuple[Curve, Curve | None, str | None]] = {
    "absolute": (np.absolute, None, None),
    "arcsinh": (np.arcsinh, np.sinh, None),
    "arctan": (np.arctan, np.tan, None),
    "cbrt": (np.cbrt, lambda y: y**3, None),
    "ceil": (np.ceil, None, None),
    "cos": (np.cos, None, None),
    "exp": (np.exp, np.log, "below 709"),
    "exp2": (np.exp2, np.log2, "below 1024"),
    "expm1": (np.expm1, np.log1p, "below 709"),
    "fabs": (np.fabs, None, None),
    "floor": (np.floor, None, None),
    "log": (np.log, np.exp, "above 0"),
    "log10": (np.log10, lambda y: 10.0**y, "above 0"),
    "log1p": (np.log1p, np.expm1, "above -1"),
    "log2": (np.log2, np.exp2, "above 0"),
    "negative": (np.negative, np.negative, None),
    "sign": (np.sign, None, None),
    "sin": (np.sin, None, None),
    "sqrt": (np.sqrt, np.square, "of at least 0"),
    "square": (np.square, None, None),
    "tanh": (np.tanh, np.arctanh, None),
}


@part("sources")
class Sources:
    """The feature behind each column of a step's input, to name in messages."""

    owners: Vector  # negative where there are several
    names: Strings

    def check(self) -> None:
        shaped = self.owners.ndim == 1 and self.owners.dtype.kind == "i"
        require(shaped and (self.owners < len(self.names)).all(), "a column has no feature")

    def refuse_any(self, values: Matrix, bad: np.ndarray, batch: Batch, message: str) -> None:
        """`bad` is a mask over the stored entries of `values`."""
        if bad.any():
            rows, columns = with_entries(values, bad).nonzero()
            owner = int(self.owners[columns[0]])
            where = np.isin(np.arange(values.shape[0]), rows[self.owners[columns] == owner])
            batch.refuse(self.names[owner] if owner >= 0 else None, where, message)


def undo_curve(outputs: Recovered, inverse: Curve) -> Recovered:
    """Where a curve is flat, rounding has wiped out what went in. Such a value is not known."""
    stored, precision = entries(outputs.values), outputs.precision
    stays_sparse = is_sparse(outputs.values) and outputs.offsets.ndim == 1 and inverse(np.zeros(1))[0] == 0
    if stays_sparse:
        slack = 4 * precision * (np.abs(stored) + outputs.added[outputs.values.indices])
    else:
        stored, slack = dense(outputs.values), outputs.tolerance()
    values = inverse(stored)
    errors = np.maximum(np.abs(inverse(stored + slack) - values), np.abs(inverse(stored - slack) - values))
    allowed = np.sqrt(precision) * np.maximum(np.abs(values), 1)
    known = np.isfinite(values) & (errors <= allowed)
    errors = np.where(known, errors, 0)
    if not stays_sparse:
        return Recovered(np.where(known, values, np.nan), errors / (4 * precision), precision, outputs.doubtful)
    worst = np.zeros(outputs.values.shape[1])
    np.maximum.at(worst, outputs.values.indices, errors)
    values = np.where(known & (worst[outputs.values.indices] <= allowed), values, np.nan)
    return Recovered(with_entries(outputs.values, values), worst / (4 * precision), precision, outputs.doubtful)


@part("function")
class Function(Step):
    name: str
    sources: Sources

    def check(self) -> None:
        require(self.name in FUNCTIONS, f"unknown function {self.name!r}")

    @np.errstate(all="ignore")
    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        function, _, domain = FUNCTIONS[self.name]
        if function(np.zeros(1))[0] != 0:
            values = dense(values)
        results = function(entries(values))
        message = f"the model applies {self.name} to it, which takes only numbers {domain or 'of a usual size'}."
        self.sources.refuse_any(values, ~np.isfinite(results) & ~np.isnan(entries(values)), batch, message)
        return with_entries(values, results)

    @property
    def invertible(self) -> bool:
        return FUNCTIONS[self.name][1] is not None

    def invert(self, outputs: Recovered) -> Recovered | None:
        inverse = FUNCTIONS[self.name][1]
        return None if inverse is None else undo_curve(outputs, inverse)


@part("power")
class Power(Step):
    """The Box-Cox or the Yeo-Johnson transform, with one exponent for each column."""

    method: str
    exponents: Vector
    sources: Sources

    def check(self) -> None:
        require(self.method in ("box-cox", "yeo-johnson"), f"unknown power transform {self.method!r}")
        require(self.exponents.shape == self.sources.owners.shape, "a power transform's arrays differ in size")

    @np.errstate(all="ignore")
    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        values = dense(values)
        if self.method == "box-cox":
            message = "the model applies the Box-Cox transform to it, which takes only numbers above 0."
            self.sources.refuse_any(values, values <= 0, batch, message)
            return special.boxcox(values, self.exponents)
        return np.copysign(special.boxcox1p(np.abs(values), self._by_sign(values)), values)

    def _by_sign(self, values: Dense) -> Dense:
        """Yeo-Johnson keeps the sign, and mirrors its exponent about 1 below zero."""
        return np.where(values >= 0, self.exponents, 2 - self.exponents)

    def inverse(self, outputs: Dense) -> Dense:
        if self.method == "box-cox":
            return special.inv_boxcox(outputs, self.exponents)
        return np.copysign(special.inv_boxcox1p(np.abs(outputs), self._by_sign(outputs)), outputs)

    def invert(self, outputs: Recovered) -> Recovered:
        return undo_curve(replace(outputs, values=dense(outputs.values)), self.inverse)
