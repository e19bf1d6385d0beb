"""From the inert records of a fitted scikit-learn estimator to a model. Classes are known by their full names."""

from dataclasses import replace
from typing import Any

import numpy as np

from kernelglass.core.arrays import fits_float32
from kernelglass.families.svm import read as svm
from kernelglass.formats.sklearn.assembly import input_names, map_predictor
from kernelglass.formats.sklearn.columns import Tracer
from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.formats.sklearn.targets import target_transform
from kernelglass.formats.sklearn.thresholds import threshold_of
from kernelglass.formats.sklearn.wrapped_integers import refuse_wrapped_integers
from kernelglass.formats.sklearn.wrappers import layers
from kernelglass.model import Model
from kernelglass.model.deciding.ensembles import OneMember

_LIBRARIES = {"interpret": "interpret", "pygam": "pyGAM"}


def model_from_records(records: Any, precomputed: list[Fitted] | None = None) -> Model:
    """With `precomputed`, the features are the columns of a kernel's matrix, and it gains each member's estimator."""
    root = Fitted.root(records)
    names, named = input_names(root)
    tracer = Tracer(names)
    tracer.precomputed = None if precomputed is None else []
    # What a feature is shows only in how the steps use it. The first pass finds that out, and the second relies on it.
    map_predictor(root, tracer.inputs(), tracer)
    features = tracer.settle()
    tracer.precomputed = precomputed
    mapped = map_predictor(root, tracer.inputs(), tracer)
    provenance = {
        "library": _LIBRARIES.get(root.class_name.partition(".")[0], "scikit-learn"),
        "estimator": mapped.title,
    }
    version = root.get("_sklearn_version")
    if provenance["library"] == "scikit-learn" and isinstance(version, str):
        provenance["library_version"] = version
    if (last := layers(root)[-1]).class_name in svm.TASKS and not mapped.resampled and svm.seems_to_skip_rows(last):
        provenance["training_rows"] = "in doubt"
    # An SVM stores float64 even if the steps before it ran in float32, so only the values can tell.
    single = all(m.estimator.traits.examples != "none" and fits_float32(m.examples) for m in mapped.members)
    precision = float(np.finfo(np.float32 if single else np.float64).eps)
    model = Model(
        features=features,
        named=named,
        preprocessing=mapped.preprocessing,
        members=mapped.members,
        classes=mapped.classes,
        precision=precision,
        provenance=provenance,
        resampled=mapped.resampled,
        rule=None if isinstance(mapped.rule, OneMember) else mapped.rule,
        outlier_label=mapped.outlier_label,
        target=target_transform(root, mapped.members[0].estimator.task),
    )
    threshold = threshold_of(root, model)
    if threshold is not None:
        model = replace(model, threshold=threshold)
    refuse_wrapped_integers(model)
    return model
