"""Maps whatever has a `predict`: an estimator, bare or at the end of pipelines."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kernelglass.engine.estimator import Estimator
from kernelglass.features.steps.compose import Chain
from kernelglass.features.steps.step import Step
from kernelglass.features.strings import Strings
from kernelglass.formats.sklearn import neighbors, svm
from kernelglass.formats.sklearn.columns import Column, Tracer
from kernelglass.formats.sklearn.fitted import Fitted, shown
from kernelglass.formats.sklearn.transformers import (
    PIPELINES,
    TRANSFORMERS,
    chained,
    map_in_turn,
    pipeline_steps,
    refuse_unknown_step,
)
from kernelglass.model import Member

_MOST_FEATURES = 2**22

ESTIMATORS: dict[str, Callable[[Fitted], tuple[Estimator, np.ndarray]]] = {
    **dict.fromkeys(svm.TASKS, svm.map_svm),
    **dict.fromkeys(neighbors.TASKS, neighbors.map_knn),
}


@dataclass(frozen=True)
class Predictor:
    title: str
    preprocessing: Step
    members: tuple[Member, ...]
    classes: tuple[Any, ...]


def map_predictor(predictor: Fitted, columns: list[Column], tracer: Tracer) -> Predictor:
    if predictor.class_name in PIPELINES:
        *transformers, last = _steps(predictor)
        step, columns = map_in_turn(transformers, columns, tracer)
        inner = map_predictor(last, columns, tracer)
        return replace(inner, preprocessing=chained(step, inner.preprocessing))
    _refuse_unknown_estimator(predictor)
    estimator, training_rows = ESTIMATORS[predictor.class_name](predictor)
    columns = tracer.as_complete_numbers(columns)
    owners = np.array([column.owner for column in columns], dtype=np.int64)
    member = Member(estimator, owners, Strings.of(column.name for column in columns), training_rows)
    return Predictor(predictor.title, Chain(), (member,), predictor.classes() if estimator.class_count else ())


def _steps(pipeline: Fitted) -> list[Fitted]:
    steps = pipeline_steps(pipeline)
    if not steps:
        pipeline.refuse("a pipeline without an estimator", "End it with an SVM or a nearest-neighbours model.")
    return steps


def _refuse_unknown_estimator(estimator: Fitted) -> None:
    if estimator.class_name in TRANSFORMERS:
        estimator.refuse(
            "a transformer without an estimator", "Save the whole Pipeline, with the model as its last step."
        )
    if estimator.class_name not in ESTIMATORS:
        linear = estimator.title in ("LinearSVC", "LinearSVR")
        advice = f'It keeps no support vectors: use {estimator.title[6:]}(kernel="linear").' if linear else ""
        estimator.refuse(
            f"the class {shown(estimator.record)}", advice or "Use an SVM or a kNN model (docs/models.md)."
        )


def _in_order(node: Fitted) -> list[Fitted]:
    """The steps of nested pipelines, as the data meets them."""
    if node.class_name not in PIPELINES:
        return [node]
    return [inner for step in pipeline_steps(node) for inner in _in_order(step)]


def input_names(root: Fitted) -> tuple[list[str], bool]:
    """The features' names, and whether they are the user's own."""
    *transformers, estimator = _in_order(root) or _steps(root)
    _refuse_unknown_estimator(estimator)
    for transformer in transformers:
        refuse_unknown_step(transformer)
    # Steps that keep no record of their input, as a Normalizer may not, leave the columns as they are.
    first = next((step for step in transformers if step.get("n_features_in_") is not None), estimator)
    if (names := first.get("feature_names_in_")) is not None:
        first.expect(all(isinstance(name, str) for name in names), "feature_names_in_")
        return list(names), True
    count = first.get("n_features_in_")
    if count is None:
        count = ESTIMATORS[estimator.class_name](estimator)[0].examples.shape[1]
    first.expect(isinstance(count, int) and 0 < count <= _MOST_FEATURES, "n_features_in_")
    return [f"x{j}" for j in range(count)], False
