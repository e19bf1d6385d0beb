"""An SVM's entries on the model card."""

from collections.abc import Collection
from typing import Any

import numpy as np

from kernelglass.core.arrays import is_sparse
from kernelglass.families.svm.model import Svm
from kernelglass.model import Model


def describe(model: Model, hidden: Collection[str], shows_rows: bool) -> dict[str, Any]:
    svm, *others = svms = model.estimators(Svm)
    counts = {
        "support_vectors": sum(s.examples.shape[0] for s in svms),
        "decisions": sum(len(s.intercepts) for s in svms),
    }
    card: dict[str, Any] = {"kernel": svm.kernel.describe(), "counts": counts}
    if others:
        card["kernels"] = [each.kernel.describe() for each in svms]
    elif svm.normals is not None and not is_sparse(svm.examples):
        single = len(svm.intercepts) == 1
        if shows_rows and not hidden:  # w is a sum of training rows, and often of very few
            card["w"] = (svm.normals[0] if single else svm.normals).tolist()
        if svm.class_count and not hidden:  # it may be the distance between two of them
            widths = [2 / length if length else None for length in np.linalg.norm(svm.normals, axis=1).tolist()]
            card["margin_width"] = widths[0] if single else widths
    return card
