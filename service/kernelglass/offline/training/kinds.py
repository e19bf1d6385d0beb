"""One module for each `--kind`, named as in `recipe.KINDS`, with the functions of a `Trainer`."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, Protocol

from kernelglass.core.arrays import Matrix, Vector
from kernelglass.offline.training.recipe import Recipe


class Trainer(Protocol):
    def defaults(self, recipe: Recipe, points: Matrix, targets: Vector) -> dict[str, Any]:
        """A value for each option that applies. Those that a flag has set are not used."""

    def fit(self, recipe: Recipe, points: Matrix, targets: Vector, trial: bool) -> Any:
        """A fitted scikit-learn estimator. A `trial` is one of many in a search, so it may be given up sooner."""

    def grid(self, recipe: Recipe, rows: int) -> dict[str, Sequence[float]]:
        """The values to search for each option, around the recipe's. Smoothest first, as the first of equals wins."""

    def report(self, estimator: Any, recipe: Recipe, points: Matrix, targets: Vector) -> dict[str, Any]:
        """What the kind adds to the training report on the card."""

    def report_lines(self, report: dict[str, Any], task: str) -> list[str]:
        """The same in words."""


def trainer_of(kind: str) -> Trainer:
    return import_module(f"kernelglass.families.{'additive' if kind == 'gam' else kind}.train")
