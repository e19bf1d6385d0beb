"""Estimators that only hand on to others: pipelines, searches, frozen ones, thresholds and transformed targets."""

from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.formats.sklearn.steps.transformers import PIPELINES, pipeline_steps

FROZEN = "sklearn.frozen._frozen.FrozenEstimator"
TRANSFORMED_TARGET = "sklearn.compose._target.TransformedTargetRegressor"
FIXED_THRESHOLD = "sklearn.model_selection._classification_threshold.FixedThresholdClassifier"
TUNED_THRESHOLD = "sklearn.model_selection._classification_threshold.TunedThresholdClassifierCV"
SEARCHES = (
    "sklearn.model_selection._search.GridSearchCV",
    "sklearn.model_selection._search.RandomizedSearchCV",
    "sklearn.model_selection._search_successive_halving.HalvingGridSearchCV",
    "sklearn.model_selection._search_successive_halving.HalvingRandomSearchCV",
)
# As the last step, these predict by the estimator that they fitted on the columns they keep.
_ELIMINATIONS = ("sklearn.feature_selection._rfe.RFE", "sklearn.feature_selection._rfe.RFECV")
_DEEPEST = 32


def unwrapped(predictor: Fitted) -> list[Fitted]:
    """The transformers in the order that the data meets them, then the estimator that decides."""
    *outer, estimator = layers(predictor)
    return [step for layer in outer for step in _own_transformers(layer)] + [estimator]


def _own_transformers(layer: Fitted) -> list[Fitted]:
    if layer.class_name in _ELIMINATIONS:
        return [layer]
    return pipeline_steps(layer)[:-1] if layer.class_name in PIPELINES else []


def layers(predictor: Fitted) -> list[Fitted]:
    """The wrappers, from the outermost inwards, and then the estimator."""
    found = [predictor]
    while (inner := _inner(found[-1])) is not None:
        predictor.expect(len(found) < _DEEPEST, "its depth of nesting")
        found.append(inner)
    return found


def _inner(wrapper: Fitted) -> Fitted | None:
    if wrapper.class_name in PIPELINES:
        steps = pipeline_steps(wrapper)
        if not steps:
            wrapper.refuse("a pipeline without an estimator", "End it with the fitted model.")
        return steps[-1]
    if wrapper.class_name in SEARCHES:
        if wrapper.get("refit") is False:
            wrapper.refuse("refit=False", "It keeps no model: search with refit=True, or fit the best parameters.")
        return wrapper.child("best_estimator_", wrapper["best_estimator_"])
    if wrapper.class_name == FIXED_THRESHOLD:  # around a fitted estimator it needs no fit of its own
        return wrapper.child("estimator", wrapper.get("estimator_") or wrapper["estimator"])
    if wrapper.class_name in (*_ELIMINATIONS, TUNED_THRESHOLD):
        return wrapper.child("estimator", wrapper["estimator_"])
    if wrapper.class_name == TRANSFORMED_TARGET:
        return wrapper.child("regressor", wrapper["regressor_"])
    return wrapper.child("estimator", wrapper["estimator"]) if wrapper.class_name == FROZEN else None
