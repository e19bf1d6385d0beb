"""Training an additive model: a linear one, behind the splines that `preprocessing` makes of each number."""

from typing import Any

from kernelglass.core.arrays import Matrix, Vector
from kernelglass.families.linear import train as linear
from kernelglass.families.linear.train import fit, grid, report, report_lines
from kernelglass.offline.training.preprocessing import KNOTS
from kernelglass.offline.training.recipe import Recipe

__all__ = ["defaults", "fit", "grid", "report", "report_lines"]


def defaults(recipe: Recipe, points: Matrix, targets: Vector) -> dict[str, Any]:
    return linear.defaults(recipe, points, targets) | {"knots": KNOTS}
