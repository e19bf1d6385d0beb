"""From a LIBSVM text model, and the range file of `svm-scale` if there is one, to a model."""

from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from scipy.sparse import csr_array

from kernelglass.core.arrays import Matrix, compact
from kernelglass.core.parts import require
from kernelglass.errors import ModelFileError, UnsupportedModelError
from kernelglass.families.svm.model import Svm
from kernelglass.families.svm.probabilities import DensityMarks, PairSigmoids
from kernelglass.formats.libsvm.ranges import Ranges, read_ranges
from kernelglass.formats.libsvm.text import TextModel, read_text_model
from kernelglass.inputs.schema import Feature
from kernelglass.inputs.steps.compose import Chain
from kernelglass.inputs.steps.scaling import Stretch
from kernelglass.inputs.steps.step import Step
from kernelglass.inputs.strings import Strings
from kernelglass.inputs.wider import SURPLUS_COLUMN, AppendSurplus
from kernelglass.model import MIXED, Member, Model
from kernelglass.numerics.kernels import Gaussian

LIBSVM_SIGNATURE = b"svm_type"
LIBLINEAR_SIGNATURE = b"solver_type"
# svm-train keeps 8 digits of a vector's values, and svm-scale gave it only 6.
_PRECISION, _SCALED_PRECISION = 2e-8, 2e-6


def read_libsvm(stream: BinaryIO, scale: Path | None) -> Model:
    text = read_text_model(stream)
    ranges = None if scale is None else read_ranges(scale)
    vectors = text.vectors
    # Indices count from 1, unless the vectors show otherwise: scikit-learn's dump_svmlight_file counts from 0.
    first_index = 0 if (vectors.indices == 0).any() else 1
    if ranges is not None:
        _check_covered(vectors, ranges)
    width = max(vectors.shape[1] - first_index, 1) if ranges is None else len(ranges.scales)
    names, owners = [f"x{column}" for column in range(width)], list(range(width))
    used = [True] * width if ranges is None else (ranges.scales != 0).tolist()
    features = [Feature(name, "number" if use else "unused") for name, use in zip(names, used, strict=True)]
    features[-1] = replace(features[-1], open_ended=True)
    # Data that counts from 0 gives the same file if its first column is always 0. svm-scale counts from 1.
    features[0] = replace(features[0], index_in_doubt=first_index == 1 and ranges is None)
    step: Step = Chain()
    if ranges is not None:
        step = Stretch(ranges.scales, ranges.shifts if ranges.shifts.any() else None)
    elif isinstance(text.kernel, Gaussian):
        step, names, owners = AppendSurplus(), [*names, SURPLUS_COLUMN], [*owners, MIXED]
    shape = vectors.shape[0], len(names)
    examples = csr_array((vectors.data, vectors.indices - first_index, vectors.indptr), shape=shape)
    provenance: dict[str, Any] = {
        "library": "LIBSVM",
        "estimator": text.header.word("svm_type"),
        "first_index": first_index,
    }
    target = ranges.target if ranges else None
    classes: tuple[int, ...] = ()
    if text.task == "classification":
        if target is not None:
            raise UnsupportedModelError("a classifier whose labels were scaled is not supported. Scale without -y.")
        svm, classes = _classifier(text, examples)
    elif text.task == "regression":
        # Undoing the scaling of y inside the sum puts the terms, too, in the user's units.
        factor, shift = target or (1.0, 0.0)
        svm = _single_decision(text, compact(examples), factor, shift)
        if "probA" in text.header:
            provenance["laplace_scale"] = text.header.number("probA") / factor
            require(np.isfinite(provenance["laplace_scale"]), "probA is not finite")
    else:
        svm = _single_decision(text, compact(examples))
        if "prob_density_marks" in text.header:
            svm = replace(svm, density=DensityMarks(text.header.numbers("prob_density_marks", 10)))
    member = Member(svm, np.array(owners), Strings.of(names), None)
    precision = _PRECISION if ranges is None else _SCALED_PRECISION
    return Model(tuple(features), False, step, (member,), classes, precision, provenance)


def _check_covered(vectors: csr_array, ranges: Ranges) -> None:
    uncovered = np.setdiff1d(vectors.indices, np.flatnonzero(ranges.scales) + 1)
    if uncovered.size:
        raise ModelFileError(
            f"the model uses feature index {uncovered[0]}, which the range file leaves out: that file is cut short "
            "or belongs to another model. Use the one that svm-scale -s wrote for the training data."
        )


def _single_decision(text: TextModel, examples: Matrix, factor: float = 1.0, shift: float = 0.0) -> Svm:
    intercepts = (-text.header.numbers("rho", 1) - shift) / factor
    coefficients = np.ascontiguousarray(text.coefficients / factor)
    return Svm(text.task, text.kernel, examples, (examples.shape[0],), coefficients, intercepts)


def _classifier(text: TextModel, examples: csr_array) -> tuple[Svm, tuple[int, ...]]:
    """The file has its labels in the order first seen, and a value favours a pair's first. Ours are sorted."""
    header, count = text.header, len(text.coefficients) + 1
    labels, sizes = header.numbers("label", count), header.numbers("nr_sv", count)
    require(len(np.unique(labels)) == count, "a label is repeated")
    require(sizes.min() >= 0 and sizes.sum() == examples.shape[0], "nr_sv does not add up to total_sv")
    places = np.argsort(labels)  # of our classes, in the file
    edges = np.concatenate([[0], np.cumsum(sizes)])
    groups, coefficients = [], []
    for own, place in enumerate(places):
        rivals = np.delete(places, own)
        signs = np.where((rivals > place) == (np.arange(count - 1) < own), 1.0, -1.0)
        groups.append(np.arange(edges[place], edges[place + 1]))
        coefficients.append(text.coefficients[np.ix_(rivals - (rivals > place), groups[-1])] * signs[:, None])
    earlier, later = (places[side] for side in np.triu_indices(count, 1))
    first, second = np.minimum(earlier, later), np.maximum(earlier, later)
    pairs = first * (2 * count - first - 1) // 2 + second - first - 1  # of our pairs, in the file
    signs = np.where(later < earlier, 1.0, -1.0)
    sigmoids = None
    if "probA" in header or "probB" in header:
        slopes, offsets = (header.numbers(key, len(pairs))[pairs] for key in ("probA", "probB"))
        sigmoids = PairSigmoids(slopes, signs * offsets, couples_two=False)
    svm = Svm(
        text.task,
        text.kernel,
        compact(examples[np.concatenate(groups)]),
        tuple(sizes[places].tolist()),
        np.ascontiguousarray(np.concatenate(coefficients, axis=1)),
        -signs * header.numbers("rho", len(pairs))[pairs],
        sigmoids,
        precedence=tuple(np.argsort(places).tolist()),
    )
    return svm, tuple(labels[places].tolist())
