"""What a family's `train` module holds. It loads scikit-learn, so it is imported only once a fit is due."""

from collections.abc import Sequence
from typing import Any, Protocol, cast

from kernelglass.core.arrays import Matrix, Vector
from kernelglass.core.discovery import family_module
from kernelglass.offline.training.recipe import FAMILY_OF_KIND, Recipe


class Trainer(Protocol):
    """It may also have `number_steps(recipe, sample, numbers)`: the steps for those columns, in place of a scaler."""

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
    return cast(Trainer, family_module(FAMILY_OF_KIND[kind], "train"))
