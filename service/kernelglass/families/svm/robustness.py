"""An SVM's certified radius, for a linear or an RBF kernel, where signs or votes decide."""

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.explain.examples import Entry
from kernelglass.explain.request import Request
from kernelglass.explain.robustness import ALLOWANCE, certified
from kernelglass.families.svm.model import Svm
from kernelglass.model.answering import Answer
from kernelglass.model.deciding.turns import turns_of
from kernelglass.numerics.kernels import Gaussian, Linear


def radii(request: Request, answer: Answer) -> list[Entry] | None:
    (svm,) = request.model.estimators(Svm)
    if not isinstance(svm.kernel, Linear | Gaussian) or (svm.break_ties and svm.class_count > 2):
        return None
    values, threshold = answer.traces[0].working, request.model.threshold
    if threshold and threshold.on == "probability" and svm.sigmoids and svm.sigmoids.couples_two:
        values = svm.sigmoids.clearance(values, 1 - threshold.value if threshold.positive else threshold.value)
    elif (turns := turns_of(request.model)) is not None:
        values = turns.distances(values[:, 0])[:, None]
    rows = zip(values, answer.outcome.answers, strict=True)
    return [certified(_radius(svm, *row), "l2", f"{svm.kernel.name}_margin") for row in rows]


def _radius(svm: Svm, values: Vector, answer: int) -> float:
    """|f(x) - f(x')| <= |w| |phi(x) - phi(x')|, and the last factor is |x - x'|, or sqrt(2 - 2 K(x, x')) for RBF."""
    if svm.class_count > 2:
        decisions = svm.pairs.of_class[answer]
        leads = np.where(svm.pairs.is_later[answer], 1, -1) * values[decisions]
    else:
        decisions, leads = np.zeros(1, dtype=np.intp), np.abs(values)
    if not (leads > 0).all():
        return 0.0  # a class that loses a pair can be overtaken through pairs that it is no part of
    lengths = svm.normal_lengths if svm.normals is None else np.linalg.norm(svm.normals, axis=1)
    margin = float((leads / lengths[decisions]).min()) * (1 - ALLOWANCE)
    if not isinstance(svm.kernel, Gaussian):
        return margin
    return np.inf if margin >= 2**0.5 else float(np.sqrt(-np.log1p(-(margin**2) / 2) / svm.kernel.gamma))
