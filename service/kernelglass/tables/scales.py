"""Whether a number in a file is on the scale that the model was fitted on."""

import math
from typing import NamedTuple

from kernelglass.core.quoting import quoted
from kernelglass.inputs.cells import CellError
from kernelglass.inputs.schema import Feature
from kernelglass.tables.spelling import check_unit, unit_of
from kernelglass.tables.units import PERCENT

_LEAST_REACH = 0.125


class Scale(NamedTuple):
    unit: str | None
    reach: float  # the size of the feature's values, roughly; infinite if it is not known

    def check(self, cell: str, number: float) -> None:
        own = unit_of(cell)
        if own == PERCENT and self.unit is None and self.reach > 1:
            raise CellError(
                f"{quoted(cell)} is a percentage, and this feature is not known to hold fractions. "
                f"Write {number:g} or {100 * number:g}, as in the data that the model was fitted on."
            )
        if own is None and self.unit == PERCENT and abs(number) > 2 * self.reach:
            raise CellError(
                f"{quoted(cell)} would be {100 * number:g}%, far more than the model has seen. "
                f"Write {number:g}% or {100 * number:g}%."
            )
        check_unit(cell, self.unit)


def scale_of(feature: Feature, known_range: tuple[float, float] | None, unit_in_file: str | None) -> Scale:
    """A model that knows no currency takes the file's, so that two in one column are refused."""
    if known_range and known_range[0] <= known_range[1]:
        size = max(map(abs, known_range))
    elif feature.center is not None and feature.spread:
        size = abs(feature.center) + feature.spread
    else:
        size = math.inf
    # Rounded up, so that refusals do not give away a training value.
    reach = 2.0 ** math.ceil(math.log2(max(size, _LEAST_REACH))) if size < 1e100 else math.inf
    return Scale(feature.unit or (None if unit_in_file == PERCENT else unit_in_file), reach)
