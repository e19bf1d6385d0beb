"""Which columns of model space only rise, or only fall, with one of the user's numbers, and where they pass a level."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from kernelglass.core.arrays import Vector
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.checking import LARGEST
from kernelglass.inputs.schema import Feature
from kernelglass.inputs.steps.binning import Bin, Binarize
from kernelglass.inputs.steps.compose import Branches, Chain
from kernelglass.inputs.steps.curves import FUNCTIONS, Function, Power
from kernelglass.inputs.steps.donors import ImputeFromDonors
from kernelglass.inputs.steps.imputing import Impute
from kernelglass.inputs.steps.quantiles import Quantiles
from kernelglass.inputs.steps.scaling import Clip, Standardize, Stretch
from kernelglass.inputs.steps.selection import Select
from kernelglass.inputs.steps.step import Step

Map = Callable[[Vector], Vector]
_MONOTONE = {"log", "log1p", "log2", "log10", "sqrt", "cbrt", "exp", "expm1", "exp2", "tanh", "arctan", "arcsinh"}
_MONOTONE |= {"ceil", "floor", "sign", "negative"}
_SIGN = np.int64(-(2**63))


@dataclass(frozen=True)
class Slope:
    """A column as a monotone function of a feature's value, where that is not missing."""

    missing_code: float | None
    maps: tuple[Map, ...] = ()

    def then(self, function: Map) -> "Slope":
        return replace(self, maps=(*self.maps, function))

    @np.errstate(all="ignore")
    def __call__(self, values: Vector) -> Vector:
        for function in self.maps:
            values = np.fmax(function(values), -np.inf)  # NaN comes from below a function's domain
        return values

    def crossings(self, levels: Vector) -> tuple[Vector, bool]:
        """For each level the last value before the column crosses it, and whether the column rises.

        It crosses when `column <= level` changes. A crossing is infinite if every value is on one side.
        """
        if not self.maps:
            return levels, True
        first, last = self(np.array([-LARGEST, LARGEST]))
        rises = bool(first <= last)
        # Halving the floats by their order, and not by their size, ends on two neighbours within 64 rounds.
        low, high = (_ordered(np.full(len(levels), end).view(np.int64)) for end in (-LARGEST, LARGEST))
        for _ in range(64):
            middle = (low >> 1) + (high >> 1) + (low & high & 1)
            before = (self(_ordered(middle).view(np.float64)) <= levels) == rises
            low, high = np.where(before, middle, low), np.where(before, high, middle)
        found = np.where((last <= levels) == rises, np.inf, _ordered(low).view(np.float64))
        return np.where((first <= levels) == rises, found, -np.inf), rises


def _ordered(bits: Vector) -> Vector:
    """A float's bits as an integer that sorts as the float does, and back."""
    return np.where(bits < 0, _SIGN - bits, bits)


def slope_of(step: Step, column: int, features: tuple[Feature, ...]) -> Slope | None:
    """For one output of all the steps from the user's features on. None unless it is sure to be monotone."""
    return _through(step, column, lambda j: Slope(features[j].missing_code) if features[j].type == "number" else None)


def _through(step: Step, column: int, source: Callable[[int], Slope | None]) -> Slope | None:
    """`source` gives the slope of each of the step's inputs."""
    if isinstance(step, Chain):
        for inner in step.steps:
            source = partial(_through, inner, source=source)
        return source(column)
    if isinstance(step, Branches):
        for branch in step.branches:
            if column < branch.width:
                return _through(branch.step, column, lambda j: source(int(branch.columns[j])))  # noqa: B023
            column -= branch.width
    if isinstance(step, Select):
        return source(int(step.kept[column]))
    if isinstance(step, Impute | ImputeFromDonors):
        place = int(np.concatenate([step.kept, step.flagged])[column])
        slope, marker = source(place), step.markers[place] if isinstance(step, Impute) else step.marker
        if slope is None or not (np.isnan(marker) or (marker == slope.missing_code and not slope.maps)):
            return None
        return slope if column < len(step.kept) else slope.then(np.zeros_like)
    function = _for_column(step, column)
    return None if function is None or (slope := source(column)) is None else slope.then(function)


def _for_column(step: Step, column: int) -> Map | None:
    """The step's own arithmetic, for one column alone."""
    one = slice(column, column + 1)
    match step:
        case Function() if step.name in _MONOTONE:
            return FUNCTIONS[step.name][0]
        case Power(method="box-cox"):
            return lambda values: special.boxcox(values, step.exponents[column])
        case Power():
            return partial(_alone, replace(step, exponents=step.exponents[one]))
        case Standardize():
            return partial(_alone, Standardize(step.scale[one], None if step.center is None else step.center[one]))
        case Stretch():
            return partial(_alone, Stretch(step.scale[one], None if step.shift is None else step.shift[one]))
        case Quantiles():
            return partial(_alone, replace(step, quantiles=step.quantiles[one]))
        case Bin():
            edges = step.edges[step.counts[:column].sum() :][: step.counts[column]]
            return partial(_alone, replace(step, edges=edges, counts=step.counts[one]))
        case Clip() | Binarize():
            return partial(_alone, step)
    return None


def _alone(step: Step, values: Vector) -> Vector:
    return step.apply(values[:, None], Batch(values[:, None]))[:, 0].astype(np.float64)
