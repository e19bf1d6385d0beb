"""Settling whether a LIBSVM model's data counted its features from 0 or from 1, where its file does not show it."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, hstack

from kernelglass.core.arrays import compact
from kernelglass.errors import ModelFileError
from kernelglass.families.svm.model import Svm
from kernelglass.inputs.schema import Feature
from kernelglass.inputs.strings import Strings
from kernelglass.inputs.wider import SURPLUS_COLUMN
from kernelglass.model import MIXED, Member, Model


def with_first_index(model: Model, first_index: int) -> Model:
    shown = model.provenance.get("first_index")
    if shown is None:
        raise ModelFileError("--first-index goes only with a LIBSVM text model, and this is not one. Leave it out.")
    first, *others = model.features
    if first_index == shown:
        return replace(model, features=(replace(first, index_in_doubt=False), *others))
    if not first.index_in_doubt or model.training is not None:
        raise ModelFileError(f"this model is known to count its features from {shown}. Leave out --first-index.")
    (svm,), width = model.estimators(Svm), len(model.features) + 1
    zeros = csr_array((svm.examples.shape[0], 1))
    examples = compact(hstack([zeros, csr_array(svm.examples)], format="csr"))
    features = tuple(Feature(f"x{column}", open_ended=column == width - 1) for column in range(width))
    surplus = examples.shape[1] - width
    names = [feature.name for feature in features] + [SURPLUS_COLUMN] * surplus
    owners = np.array([*range(width), *[MIXED] * surplus])
    member = Member(replace(svm, examples=examples), owners, Strings.of(names), None)
    return replace(model, features=features, members=(member,), provenance=model.provenance | {"first_index": 0})
