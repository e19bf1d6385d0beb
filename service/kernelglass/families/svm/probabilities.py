"""Class probabilities from the decision values of class pairs, as LIBSVM computes them."""

import numpy as np

from kernelglass.core.arrays import Dense, Vector, all_finite
from kernelglass.core.checkpoints import checked
from kernelglass.core.parts import part, require
from kernelglass.numerics.links import logistic

_LEAST = 1e-7
_COUPLING_ERROR = 0.0051  # for two classes, above the most that `couple` can stop short of the plain sigmoid


@part("pair_sigmoids")
class PairSigmoids:
    """Platt's sigmoids: the earlier class of a pair has probability logistic(slope * value + offset)."""

    slopes: Vector
    offsets: Vector
    couples_two: bool = True  # as scikit-learn does. LIBSVM itself gives two classes the plain sigmoid.

    def check(self) -> None:
        require(self.slopes.shape == self.offsets.shape, "the probability sigmoids differ in number")
        require(all_finite(self.slopes) and all_finite(self.offsets), "a probability sigmoid is not finite")

    def probabilities(self, values: Dense, class_count: int, precedence: tuple[int, ...] = ()) -> Dense:
        earlier_wins = np.clip(logistic(self.slopes * values + self.offsets), _LEAST, 1 - _LEAST)
        if class_count == 2 and not self.couples_two:
            return np.concatenate([earlier_wins, 1 - earlier_wins], axis=1)
        earlier, later = np.triu_indices(class_count, 1)
        beats = np.zeros((len(values), class_count, class_count))
        beats[:, earlier, later], beats[:, later, earlier] = earlier_wins, 1 - earlier_wins
        if not precedence:
            return couple(beats)
        # The coupling stops early, so its answer depends on the order in which it visits the classes.
        return couple(beats.take(precedence, axis=1).take(precedence, axis=2)).take(np.argsort(precedence), axis=1)

    def clearance(self, values: Dense, chance: float) -> Dense:
        """For two classes: how far each value is from all those where the earlier's probability may pass `chance`."""
        edges = np.clip([chance - _COUPLING_ERROR, chance + _COUPLING_ERROR], 0, 1)
        low, high = np.sort((np.log(edges) - np.log1p(-edges) - self.offsets) / self.slopes)
        return np.fmax(np.fmax(low - values, values - high), 0)

    def past_zero(self, values: Dense) -> Dense:
        """How much more probable the later class of each pair is than at a value of 0."""
        if len(self.slopes) == 1:
            return self.probabilities(values, 2)[:, 1:] - self.probabilities(np.zeros((1, 1)), 2)[:, 1:]
        return logistic(self.offsets) - logistic(self.slopes * values + self.offsets)


@part("density_marks")
class DensityMarks:
    """LIBSVM's probabilities for novelty: ten decision values, each passed adding a tenth to an inlier's chance."""

    marks: Vector

    def check(self) -> None:
        require(self.marks.shape == (10,) and all_finite(self.marks), "the density marks are not ten numbers")
        require((np.diff(self.marks) >= 0).all(), "the density marks are out of order")

    def probabilities(self, values: Vector) -> Dense:
        """Of -1 (outlier), then of 1 (inlier)."""
        inlier = np.clip(np.searchsorted(self.marks, values, side="right") / 10, 0.001, 0.999)
        return np.stack([1 - inlier, inlier], axis=1)


def couple(beats: np.ndarray) -> Dense:
    """One distribution for each row from `beats[row, i, j]`, the chance of class i against class j.

    This is Wu, Lin and Weng's second method. LIBSVM stops its iteration early, so the converged answer (for two
    classes, the plain sigmoid) is up to 0.005 away from scikit-learn's. Each row therefore stops where LIBSVM would.
    """
    rows, count, _ = beats.shape
    quadratic = -beats * beats.transpose(0, 2, 1)
    quadratic[:, range(count), range(count)] = (beats**2).sum(axis=1)
    result = np.full((rows, count), 1 / count)
    active = np.arange(rows)
    for _ in checked(range(max(100, count))):
        current = result[active]
        gradient = np.einsum("rij,rj->ri", quadratic, current)
        objective = np.einsum("ri,ri->r", current, gradient)
        moving = np.abs(gradient - objective[:, None]).max(axis=1) >= 0.005 / count
        if not moving.any():
            break
        active, quadratic, current, gradient, objective = (
            array[moving] for array in (active, quadratic, current, gradient, objective)
        )
        for i in range(count):
            step = (objective - gradient[:, i]) / quadratic[:, i, i]
            total = 1 + step
            current[:, i] += step
            objective = (objective + step * (step * quadratic[:, i, i] + 2 * gradient[:, i])) / total / total
            gradient = (gradient + step[:, None] * quadratic[:, i]) / total[:, None]
            current /= total[:, None]
        result[active] = current
    return result
