"""Training a kernel smoother. All there is to fit is its bandwidth."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.base import BaseEstimator, RegressorMixin

from kernelglass.core.arrays import Matrix, Vector, blocks, compact, is_sparse, squared_norms
from kernelglass.errors import InvalidInputError
from kernelglass.families.smoother.model import BANDWIDTHS, Smoother
from kernelglass.families.smoother.planes import MOST_COLUMNS
from kernelglass.offline.training.recipe import Recipe

_OCTAVES = np.arange(2.0, -11, -1)  # the bandwidths tried first, as powers of 2 times the rows' spread
_MOST_PAIRS = 2 * 10**7  # for one bandwidth; with more, only a sample of the rows is left out in turn
_FEWEST_LEFT_OUT = 200


class KernelSmoother(RegressorMixin, BaseEstimator):
    """The smoother as the last step of a pipeline."""

    def __init__(self, bandwidth: float, local_linear: bool = False) -> None:
        self.bandwidth, self.local_linear = bandwidth, local_linear

    def fit(self, points: Matrix, targets: Vector) -> Self:
        self.examples_, self.targets_ = compact(points), np.array(targets, dtype=np.float64)
        self.n_features_in_ = points.shape[1]
        if self.local_linear and self.n_features_in_ > MOST_COLUMNS:
            raise InvalidInputError(
                f"--local-linear fits a plane through at most {MOST_COLUMNS} columns, and these encode to "
                f"{self.n_features_in_:,}. Drop text or columns of many categories, or leave --local-linear out."
            )
        return self

    def smoother(self) -> Smoother:
        return Smoother(self.examples_, self.targets_, self.bandwidth, self.local_linear)

    @np.errstate(all="ignore")
    def predict(self, points: Matrix) -> Vector:
        return self.smoother().evaluate(compact(points)).answers


@np.errstate(all="ignore")
def leave_one_out_error(smoother: Smoother, rows: Vector) -> float:
    """The mean squared error of these training rows, each predicted from all the others."""
    pieces = (rows[block] for block in blocks(len(rows), 1, smoother.block_rows))
    answers = np.concatenate([smoother.weights(smoother.examples[some], some) @ smoother.targets for some in pieces])
    return float(np.nan_to_num(np.mean((answers - smoother.targets[rows]) ** 2), nan=np.inf))


def _best_bandwidth(recipe: Recipe, points: Matrix, targets: Vector) -> float:
    estimator = KernelSmoother(1.0, recipe.local_linear).fit(points, targets)
    examples, count = estimator.examples_, len(targets)
    rows = np.random.default_rng(recipe.seed).permutation(count)[: max(_MOST_PAIRS // count, _FEWEST_LEFT_OUT)]
    spread = float(np.sqrt(squared_norms(examples if is_sparse(examples) else examples - examples.mean(axis=0)).mean()))

    def bandwidth(octave: float) -> float:
        return float(np.clip((spread or 1) * 2**octave, *BANDWIDTHS))

    def error(octave: float) -> float:
        return leave_one_out_error(estimator.set_params(bandwidth=bandwidth(octave)).smoother(), rows)

    errors = list(map(error, _OCTAVES))
    coarse = _OCTAVES[np.argmin(errors)]
    fine = minimize_scalar(error, bounds=(coarse - 1, coarse + 1), options={"xatol": 0.01})
    return bandwidth(fine.x if fine.fun < min(errors) else coarse)


def defaults(recipe: Recipe, points: Matrix, targets: Vector) -> dict[str, Any]:
    return {"bandwidth": recipe.bandwidth or _best_bandwidth(recipe, points, targets)}


def fit(recipe: Recipe, points: Matrix, targets: Vector, trial: bool) -> Any:
    assert recipe.bandwidth is not None
    return KernelSmoother(recipe.bandwidth, recipe.local_linear).fit(points, targets)


def grid(recipe: Recipe, rows: int) -> dict[str, Sequence[float]]:
    assert recipe.bandwidth is not None
    return {"bandwidth": np.clip(recipe.bandwidth * 2 ** np.arange(2, -2.5, -0.5), *BANDWIDTHS).tolist()}


def report(estimator: Any, recipe: Recipe, points: Matrix, targets: Vector) -> dict[str, Any]:
    return {}


def report_lines(report: dict[str, Any], task: str) -> list[str]:
    return []
