"""Settling how many features a LIBSVM model has. Its file shows only the last one that is not always 0."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, hstack

from kernelglass.core.arrays import compact
from kernelglass.errors import InvalidInputError
from kernelglass.families.svm.model import Svm
from kernelglass.inputs.schema import Feature
from kernelglass.inputs.steps.compose import Chain
from kernelglass.inputs.steps.scaling import Stretch
from kernelglass.inputs.steps.selection import Select
from kernelglass.inputs.strings import Strings
from kernelglass.inputs.wider import FIRST_INDEX_ADVICE
from kernelglass.model import Member, Model


def with_width(model: Model, width: int) -> Model:
    """It never loses a feature, and gains none once rows or codes are stored with it."""
    known = len(model.features)
    features = tuple(replace(feature, open_ended=False, index_in_doubt=False) for feature in model.features)
    is_settled = model.training is not None or model.baseline is not None or any(each.codes for each in features)
    if width <= known or is_settled:
        return replace(model, features=features)
    if model.features[0].index_in_doubt:
        raise InvalidInputError(
            f"the model's file shows {known:,} features, and {width:,} are named. {FIRST_INDEX_ADVICE}"
        )
    is_scaled = isinstance(model.preprocessing, Stretch)  # svm-scale drops what its range file does not list
    features += tuple(Feature(f"x{column}", "unused" if is_scaled else "number") for column in range(known, width))
    if is_scaled:
        selection = Select(width, np.arange(known), np.arange(known, width))
        return replace(model, features=features, preprocessing=Chain((selection, model.preprocessing)))
    (svm,) = model.estimators(Svm)
    zeros = csr_array((svm.examples.shape[0], width - known))
    examples = compact(hstack([csr_array(svm.examples)[:, :known], zeros], format="csr"))
    names = Strings.of(feature.name for feature in features)
    member = Member(replace(svm, examples=examples), np.arange(width), names, None)
    return replace(model, features=features, preprocessing=Chain(), members=(member,))
