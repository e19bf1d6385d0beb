"""A regression target that was transformed before the fit. The estimator works in the transformed units."""

from typing import Any

import numpy as np
from scipy import special

from kernelglass.core.arrays import Vector, all_finite
from kernelglass.core.parts import part, require
from kernelglass.inputs.steps.curves import FUNCTIONS

_EDGE = 1e-7  # scikit-learn takes a normal quantile this near to 0 or 1 for the end of the range


class TargetStep:
    def forward(self, targets: Vector) -> Vector:
        """What was done to the training targets."""
        raise NotImplementedError

    def back(self, values: Vector) -> Vector:
        raise NotImplementedError

    def falls_at(self, value: float) -> bool:
        """Whether `back` does."""
        return False

    def describe(self, shows_targets: bool) -> dict[str, Any]:
        """The `name` and the parameters of `back`."""
        raise NotImplementedError


@part("scaled_target")
class ScaledTarget(TargetStep):
    """Back is value * scale + shift."""

    scale: float
    shift: float

    def check(self) -> None:
        require(np.isfinite([self.scale, self.shift]).all() and self.scale != 0, "the target's scale is unusable")

    def forward(self, targets: Vector) -> Vector:
        return (targets - self.shift) / self.scale

    def back(self, values: Vector) -> Vector:
        return values * self.scale + self.shift

    def falls_at(self, value: float) -> bool:
        return self.scale < 0

    def describe(self, shows_targets: bool) -> dict[str, Any]:
        return {"name": "rescale", "scale": self.scale, "shift": self.shift}


@part("function_target")
class FunctionTarget(TargetStep):
    """Two of NumPy's functions, which need not be each other's inverse. None leaves the numbers as they are."""

    function: str | None
    inverse: str | None

    def check(self) -> None:
        require({self.function, self.inverse} <= {None, *FUNCTIONS}, "the target has an unknown function")

    def forward(self, targets: Vector) -> Vector:
        return targets if self.function is None else FUNCTIONS[self.function][0](targets)

    def back(self, values: Vector) -> Vector:
        return values if self.inverse is None else FUNCTIONS[self.inverse][0](values)

    def falls_at(self, value: float) -> bool:
        here, above = self.back(np.array([value, value + (1e-6 * abs(value) or 1e-9)]))
        return bool(above < here)

    def describe(self, shows_targets: bool) -> dict[str, Any]:
        return {"name": self.inverse or "identity"}


@part("power_target")
class PowerTarget(TargetStep):
    method: str
    exponent: float

    def check(self) -> None:
        known = self.method in ("box-cox", "yeo-johnson") and np.isfinite(self.exponent)
        require(known, "the target has an unknown power transform")

    def forward(self, targets: Vector) -> Vector:
        if self.method == "box-cox":
            return special.boxcox(targets, self.exponent)
        return self._mirrored(special.boxcox1p, targets)

    def back(self, values: Vector) -> Vector:
        if self.method == "box-cox":
            return special.inv_boxcox(values, self.exponent)
        return self._mirrored(special.inv_boxcox1p, values)

    def _mirrored(self, curve: np.ufunc, values: Vector) -> Vector:
        """Yeo-Johnson keeps the sign, and mirrors its exponent about 1 below zero."""
        return np.copysign(curve(np.abs(values), np.where(values >= 0, self.exponent, 2 - self.exponent)), values)

    def describe(self, shows_targets: bool) -> dict[str, Any]:
        return {"name": f"inverse_{self.method.replace('-', '_')}", "exponent": self.exponent}


@part("quantile_target")
class QuantileTarget(TargetStep):
    """The share `levels[i]` of the training targets lay below `quantiles[i]`."""

    quantiles: Vector
    levels: Vector
    normal: bool  # the shares were then turned into a standard normal variable

    def check(self) -> None:
        shaped = self.levels.ndim == 1 and self.levels.size and self.levels.shape == self.quantiles.shape
        sound = shaped and all_finite(self.quantiles) and all_finite(self.levels) and (np.diff(self.levels) > 0).all()
        require(sound, "the target's quantiles are malformed")

    def forward(self, targets: Vector) -> Vector:
        quantiles, levels = self.quantiles, self.levels
        # From both sides, so that a repeated quantile gets the middle of its levels.
        shares = (np.interp(targets, quantiles, levels) - np.interp(-targets, -quantiles[::-1], -levels[::-1])) / 2
        shares = self._with_ends(shares, targets, quantiles[[0, -1]], (0, 1))
        least = _EDGE - np.spacing(1)
        return special.ndtri(np.clip(shares, least, 1 - least)) if self.normal else shares

    def back(self, values: Vector) -> Vector:
        shares = special.ndtr(values) if self.normal else values
        return self._with_ends(np.interp(shares, self.levels, self.quantiles), shares, (0, 1), self.quantiles[[0, -1]])

    def _with_ends(self, outputs: Vector, inputs: Vector, input_ends: Any, output_ends: Any) -> Vector:
        low, high = input_ends
        at_ends = [inputs - _EDGE < low, inputs + _EDGE > high] if self.normal else [inputs == low, inputs == high]
        return np.select(at_ends, list(output_ends), outputs)

    def describe(self, shows_targets: bool) -> dict[str, Any]:
        table = {"levels": self.levels.tolist(), "quantiles": self.quantiles.tolist()} if shows_targets else {}
        return {"name": "quantile", "distribution": "normal" if self.normal else "uniform", **table}


@part("target_transform")
class TargetTransform:
    steps: tuple[TargetStep, ...]  # in the order that the training targets met them

    @np.errstate(all="ignore")
    def forward(self, targets: Vector) -> Vector:
        for step in self.steps:
            targets = step.forward(targets)
        return targets

    @np.errstate(all="ignore")
    def way_back(self, values: Vector) -> list[Vector]:
        """The values, then what each step makes of them. The last are in the user's units."""
        stages = [values]
        for step in reversed(self.steps):
            stages.append(step.back(stages[-1]))
        return stages

    @np.errstate(all="ignore")
    def falls_at(self, value: float) -> bool:
        """Whether more in the transformed units means less in the user's, near this value."""
        falls = False
        for step, stage in zip(reversed(self.steps), self.way_back(np.array([value])), strict=False):
            falls ^= step.falls_at(stage.item())
        return falls

    def describe(self, shows_targets: bool) -> list[dict[str, Any]]:
        return [step.describe(shows_targets) for step in reversed(self.steps)]
