"""A family that only the tests have. It keeps no examples, and is added as CONTRIBUTING.md says to add one."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import validate_data

from kernelglass.client.verification import CHECKS_BY_KIND
from kernelglass.core.arrays import Dense, dense
from kernelglass.core.parts import part
from kernelglass.explain.families import FAMILIES
from kernelglass.explain.family import Family
from kernelglass.formats.sklearn.estimators import ESTIMATORS
from kernelglass.model.estimator import Estimator, Outcome, Trace, Traits


class ClassMeans(ClassifierMixin, BaseEstimator):
    """What a user would have fitted: the class with the nearest mean wins."""

    def fit(self, X, y):
        X, y = validate_data(self, X, y)
        self.classes_ = np.unique(y)
        self.means_ = np.stack([X[y == label].mean(axis=0) for label in self.classes_])
        return self

    def _nearness(self, X):
        return validate_data(self, X, reset=False) @ self.means_.T - (self.means_**2).sum(axis=1) / 2

    def decision_function(self, X):
        nearness = self._nearness(X)
        return nearness if len(self.classes_) > 2 else nearness[:, 1] - nearness[:, 0]

    def predict_proba(self, X):
        return softmax(self._nearness(X), axis=1)

    def predict(self, X):
        return self.classes_[self._nearness(X).argmax(axis=1)]


@part("test_centroids")
class Centroids(Estimator):
    kind = "centroids"
    task: str
    means: Dense

    @property
    def traits(self):
        return Traits(width=self.means.shape[1], class_count=len(self.means), scores=True, probabilities=True)

    def trace(self, points, details=True):
        gaps = ((dense(points)[:, None] - self.means) ** 2).sum(axis=2)
        nearness = ((dense(points) ** 2).sum(axis=1, keepdims=True) - gaps) / 2
        scores = nearness if len(self.means) > 2 else nearness[:, 1] - nearness[:, 0]
        return Trace(Outcome(gaps.argmin(axis=1), scores, softmax(nearness, axis=1)), gaps)

    def work(self, explaining):
        return self.means.size

    def doubt_about(self, points, answers):
        far = np.abs(dense(points).mean(axis=0) - self.means.mean(axis=0)).max() > 3
        return "their mean is far from the classes' means" if far else None


class CentroidFamily(Family):
    def explain(self, request, answer):
        if request.wants("attributions"):
            request.unavailable("attributions: this family has none.")
        return [{} for _ in answer.outcome.answers]

    def summarize(self, task, explanation):
        return f"The mean of {explanation['prediction']} is the nearest."

    def reply_values(self, model, options):
        return 2 + options.wants("vectors") * model.traits.width


def faults(explanation, card):
    if explanation.prediction != card["classes"][np.argmax(explanation.probabilities)]:
        yield "the prediction is not the most probable class."


def add_family(patch: pytest.MonkeyPatch):
    def read(fitted):
        return Centroids("classification", fitted.floats("means_", None, None)), None

    patch.setitem(ESTIMATORS, f"{__name__}.ClassMeans", read)
    patch.setitem(FAMILIES, "centroids", CentroidFamily())
    patch.setitem(CHECKS_BY_KIND, "centroids", faults)
