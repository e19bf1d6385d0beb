"""Training an additive model: a linear one, behind splines of each number."""

from typing import Any

import numpy as np
from sklearn.preprocessing import SplineTransformer

from kernelglass.core.arrays import Matrix, Vector
from kernelglass.families.linear import train as linear
from kernelglass.families.linear.train import fit, grid, report, report_lines
from kernelglass.offline.training.dataset import Sample
from kernelglass.offline.training.recipe import Recipe

__all__ = ["defaults", "fit", "grid", "number_steps", "report", "report_lines"]

KNOTS = 6


def defaults(recipe: Recipe, points: Matrix, targets: Vector) -> dict[str, Any]:
    return linear.defaults(recipe, points, targets) | {"knots": KNOTS}


def number_steps(recipe: Recipe, sample: Sample, numbers: list[str]) -> list[SplineTransformer]:
    """Knots at the quantiles of the distinct values follow a skewed column, and never coincide."""
    knots = []
    for name in numbers:
        distinct = sample.frame[name].dropna().unique()
        if len(distinct) < 2 or np.ptp(distinct) < 1e-9 * np.abs(distinct).max():
            distinct = np.array([0.0, 1.0])  # a constant column has no curve, so any knots will do
        knots.append(np.quantile(distinct, np.linspace(0, 1, recipe.knots or KNOTS)))
    return [SplineTransformer(knots=np.column_stack(knots))]
