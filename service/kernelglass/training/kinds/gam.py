"""Training an additive model: a linear one, behind the splines that `preprocessing` makes of each number."""

from typing import Any

from kernelglass.arrays import Matrix, Vector
from kernelglass.training.kinds import linear
from kernelglass.training.kinds.linear import fit, grid, report, report_lines
from kernelglass.training.preprocessing import KNOTS
from kernelglass.training.recipe import Recipe

__all__ = ["defaults", "fit", "grid", "report", "report_lines"]


def defaults(recipe: Recipe, points: Matrix, targets: Vector) -> dict[str, Any]:
    return linear.defaults(recipe, points, targets) | {"knots": KNOTS}
