"""A trial run of a model read from a manifest, whose parts may each be sound and still not fit together."""

import json
from contextlib import suppress

import numpy as np

from kernelglass.core.arrays import BLOCK_VALUES
from kernelglass.core.parts import require
from kernelglass.errors import InvalidInputError
from kernelglass.explain.families import FAMILIES
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.refusals import without_refused
from kernelglass.inputs.schema import UNSEEN
from kernelglass.model import Model
from kernelglass.model.answering import evaluate


def try_out(model: Model) -> None:
    """Raises now whatever a request would run into."""
    require(0 < model.precision < 1, "the precision makes no sense")
    _ = model.checker  # its profile undoes the steps for every example, as explanations do for some
    values, texts = _instances(model), model.input.trial_texts()
    with suppress(InvalidInputError):  # a refusal is a sound answer
        without_refused(lambda rows: _predict(model, Batch(values[rows], texts)), len(values))
    model.warm_up()
    json.dumps(FAMILIES[model.kind].describe(model, (), True), allow_nan=False)


def _instances(model: Model) -> np.ndarray:
    """A typical row, then rows with the codes at either end of what each feature takes."""
    features = model.features
    typical = np.where([feature.is_text for feature in features], 0.0, model.profile.typical)
    changes = [(j, np.nan) for j, feature in enumerate(features) if feature.nullable]
    for j, feature in enumerate(features):
        if feature.type == "category":
            changes += [(j, len(feature.categories) - 1), *([(j, UNSEEN)] if feature.takes_unseen else [])]
    changes = changes[: min(64, BLOCK_VALUES // len(features))]
    values = np.tile(typical, (len(changes) + 1, 1))
    for row, (column, code) in enumerate(changes, start=1):
        values[row, column] = code
    return values


def _predict(model: Model, batch: Batch) -> None:
    for member, points in zip(model.members, model.pipeline.points(batch), strict=True):
        require(points.shape == (len(batch), len(member.owners)), "the steps do not fit the estimator")
    model.labels(evaluate(model, batch).answers)
