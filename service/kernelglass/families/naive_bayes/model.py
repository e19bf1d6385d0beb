"""Naive Bayes: a class's joint log-likelihood is its log prior plus a term for each column.

The answers come from those, by scikit-learn's steps, so that ties and rounding fall as they do there. The sums that
explain them leave out what all classes share. Two classes have one sum, the log odds of the later. With more,
each term compares its class with the average class. A bare log-likelihood would mostly show a number's unit or a
word's rarity.
"""

from functools import cached_property

import numpy as np

from kernelglass.core.arrays import (
    DIRECT_COST,
    NARROW,
    Dense,
    Matrix,
    Vector,
    all_finite,
    blocks,
    dense,
    is_sparse,
    rowwise_product,
    with_entries,
)
from kernelglass.core.parts import derived, part, require
from kernelglass.model.estimator import Outcome, Trace, Traits
from kernelglass.model.sums import SumOfTerms

_FAR_OFF = 25  # squared deviations in each column, on average. A class's own rows have 1.


class NaiveBayes(SumOfTerms):
    """A subclass writes `joint_log_likelihoods`, `of_average_class`, `parameters`, `width` and `terms`."""

    kind = "naive_bayes"
    task = "classification"
    variant: str
    log_priors: Vector

    def joint_log_likelihoods(self, points: Matrix) -> Dense:
        """[row, class]."""
        raise NotImplementedError

    def of_average_class(self, points: Matrix, joint: Dense) -> Vector:
        """Each row's log-likelihood in the class that terms are compared with."""
        raise NotImplementedError

    def parameters(self) -> dict[str, Dense]:
        """Each is [class, column], under its name on the card."""
        raise NotImplementedError

    def check(self) -> None:
        require(self.log_priors.ndim == 1 and len(self.log_priors) > 1, "it has fewer than two classes")
        for table in self.parameters().values():
            fits = table.dtype == np.float64 and table.ndim == 2 and table.shape == (len(self.log_priors), self.width)
            require(fits and all_finite(table), "the likelihoods do not fit the classes, or are not finite")
        super().check()

    @property
    def has_one_sum(self) -> bool:
        return len(self.log_priors) == 2

    @property
    def link(self) -> str:  # type: ignore[override]
        return "logistic" if self.has_one_sum else "softmax"

    @cached_property
    def intercepts(self) -> Vector:  # type: ignore[override]
        return np.diff(self.log_priors) if self.has_one_sum else self.log_priors

    @cached_property
    def traits(self) -> Traits:
        """scikit-learn gives no scores, so calibration and one-vs-rest go by the probabilities."""
        return Traits(width=self.width, class_count=len(self.log_priors), probabilities=True)

    def trace(self, points: Matrix, details: bool = True) -> Trace[Dense]:
        joint = self.joint_log_likelihoods(points)
        outcome = Outcome(joint.argmax(axis=1), probabilities=np.exp(log_probabilities(joint)))
        return Trace(outcome.noting_overflow(joint), self._sums(points, joint))

    def values(self, points: Matrix) -> Dense:
        return self._sums(points, self.joint_log_likelihoods(points))

    def _sums(self, points: Matrix, joint: Dense) -> Dense:
        return np.diff(joint) if self.has_one_sum else joint - self.of_average_class(points, joint)[:, None]

    def work(self, explaining: bool) -> int:
        size = sum(table.size for table in self.parameters().values())
        has_term_for_every_column = self.variant == "gaussian" or (explaining and self.variant == "bernoulli")
        return DIRECT_COST * size if has_term_for_every_column else size


def log_probabilities(joint: Dense) -> Dense:
    largest = joint.max(axis=1, keepdims=True)
    return joint - (largest + np.log(np.exp(joint - largest).sum(axis=1, keepdims=True)))


@part("gaussian_bayes")
class GaussianBayes(NaiveBayes):
    """A column's term is the log of a normal density."""

    log_priors: Vector
    means: Dense  # [class, column]
    variances: Dense

    @property
    def variant(self) -> str:  # type: ignore[override]
        return "gaussian"

    def check(self) -> None:
        super().check()
        require((self.variances > 0).all(), "a variance is not above 0")

    @property
    def width(self) -> int:
        return self.means.shape[-1]

    def parameters(self) -> dict[str, Dense]:
        return {"means": self.means, "variances": self.variances}

    @cached_property
    def _log_peaks(self) -> Dense:
        return -0.5 * np.log(2 * np.pi * self.variances)

    def _squared_deviations(self, points: Matrix, position: int) -> Dense:
        return (np.ascontiguousarray(dense(points)) - self.means[position]) ** 2 / self.variances[position]

    def _total_deviations(self, points: Matrix) -> Dense:
        """[row, class]."""
        totals = np.empty((points.shape[0], len(self.means)))
        for block in blocks(points.shape[0], self.means.size):
            rows = dense(points[block])
            for position in range(len(self.means)):
                totals[block, position] = self._squared_deviations(rows, position).sum(axis=1)
        return totals

    def joint_log_likelihoods(self, points: Matrix) -> Dense:
        return self.log_priors + (self._log_peaks.sum(axis=1) - 0.5 * self._total_deviations(points))

    def _log_densities(self, points: Matrix, position: int) -> Dense:
        return self._log_peaks[position] - 0.5 * self._squared_deviations(points, position)

    def terms(self, points: Matrix, which: int) -> Dense:
        if self.has_one_sum:
            return self._log_densities(points, 1) - self._log_densities(points, 0)
        return self._log_densities(points, which) - self._log_mean_densities(points)

    def _log_mean_densities(self, points: Matrix) -> Dense:
        """Not the mean of the logarithms, which one class that is far off would swamp."""
        each = np.stack([self._log_densities(points, position) for position in range(len(self.means))])
        largest = each.max(axis=0)
        return largest + np.log(np.exp(each - largest).mean(axis=0))

    def of_average_class(self, points: Matrix, joint: Dense) -> Vector:
        totals = np.empty(points.shape[0])
        for block in blocks(points.shape[0], self.means.size):
            totals[block] = self._log_mean_densities(points[block]).sum(axis=1)
        return totals

    def doubt_about(self, points: Matrix, answers: Vector | None) -> str | None:
        nearest = self._total_deviations(points).min(axis=1)
        return "most lie far from every class's mean" if np.median(nearest) > _FAR_OFF * self.width else None


@part("counting_bayes")
class CountingBayes(NaiveBayes):
    """A column's term is its count times a weight. In the Bernoulli variant a count of 0 has a term too."""

    zero_is_baseline = True
    variant: str  # multinomial, complement or bernoulli
    log_priors: Vector
    log_likelihoods: Dense  # [class, column]
    largest_means: Vector  # for each column, the largest of the classes' mean counts

    def check(self) -> None:
        super().check()
        require(self.variant in ("multinomial", "complement", "bernoulli"), "its variant is unknown")
        require(self.largest_means.shape == (self.width,), "the mean counts do not fit the columns")
        require(self.variant != "bernoulli" or (np.exp(self.log_likelihoods) < 1).all(), "a probability is 1 or more")

    @property
    def width(self) -> int:
        return self.log_likelihoods.shape[-1]

    def parameters(self) -> dict[str, Dense]:
        return {"log_likelihoods": self.log_likelihoods}

    @derived
    def _if_absent(self) -> Dense:
        """[class, column]: the term of a count of 0. Only the Bernoulli variant has columns here."""
        if self.variant != "bernoulli":
            return np.zeros((len(self.log_priors), 0))
        return np.log(1 - np.exp(self.log_likelihoods))

    @derived
    def _weights(self) -> Dense:
        """[column, class], as a product with sparse rows needs them."""
        weights = self.log_likelihoods - self._if_absent if self.variant == "bernoulli" else self.log_likelihoods
        return np.ascontiguousarray(weights.T)

    @cached_property
    def _joint_at_zero(self) -> Vector:
        return self.log_priors + self._if_absent.sum(axis=1)

    def joint_log_likelihoods(self, points: Matrix) -> Dense:
        if is_sparse(points) and self.width > NARROW:
            return points @ self._weights + self._joint_at_zero
        return rowwise_product(dense(points), self._weights.T) + self._joint_at_zero

    def of_average_class(self, points: Matrix, joint: Dense) -> Vector:
        """The mean of the logarithms, which keeps a term proportional to its count."""
        return (joint - self.log_priors).mean(axis=1)

    def _contrast(self, by_class: Dense, which: int) -> Vector:
        """From [column, class] to what each column adds to one sum."""
        if self.has_one_sum:
            return by_class[:, 1] - by_class[:, 0]
        return by_class[:, which] - by_class.mean(axis=1)

    def varying_terms(self, points: Matrix, which: int) -> Matrix:
        if is_sparse(points):
            return with_entries(points, points.data * self._contrast(self._weights[points.indices], which))
        return points * self._contrast(self._weights, which)

    def terms(self, points: Matrix, which: int) -> Matrix:
        varying = self.varying_terms(points, which)
        return dense(varying) + self._contrast(self._if_absent.T, which) if self.variant == "bernoulli" else varying

    def doubt_about(self, points: Matrix, answers: Vector | None) -> str | None:
        """The mean of all rows lies among the classes' means. Weights and resampling move those only a little."""
        means = points.sum(axis=0) / points.shape[0]
        excess = np.maximum(means - self.largest_means, 0)
        return "their counts are far above those of every class" if excess.sum() > np.abs(means).sum() / 2 else None
