"""An estimator that was fitted on a precomputed matrix, joined with the kernel and the examples that made it."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from kernelglass.core.arrays import Vector, blocks, is_sparse
from kernelglass.errors import InvalidInputError, UnsupportedModelError
from kernelglass.families.knn.model import Neighbors
from kernelglass.families.svm.model import Svm
from kernelglass.families.svm.structured import StructuredSvm
from kernelglass.formats.live import precomputed_model_of
from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.formats.sklearn.precomputed import solver_settings
from kernelglass.inputs.steps.compose import Chain
from kernelglass.inputs.strings import Strings
from kernelglass.inputs.training import Training
from kernelglass.model import Member, Model
from kernelglass.model.structures import KernelDistance, Structures, positions
from kernelglass.publishing.attach import as_fitted, own_answers
from kernelglass.publishing.attach_columns import read_ids, read_targets
from kernelglass.publishing.gram import Examples, blaming_the_kernel, read_examples
from kernelglass.publishing.meaning import with_meaning
from kernelglass.publishing.optimality import why_not_optimal

_DISTANCE_ERROR = 1e-6  # in a squared distance, against K(x, x) + K(z, z); enough for a matrix in float32
_ADVICE = "Give the kernel that made the matrix, with the same options, and the same rows in the same order."


@blaming_the_kernel()
def structured_model(
    estimator: Any, kernel: Any, data: Any, ids: Any = None, targets: Any = None, class_names: Any = None
) -> Model:
    """Refuses unless the kernel, on these rows, reproduces the fit."""
    if data is None:
        raise InvalidInputError("a kernel needs the strings, trees or graphs of the fit. Give data= too.")
    bare, fits = precomputed_model_of(estimator)
    bare = with_meaning(bare, class_names=class_names)
    examples = read_examples(kernel, data)
    count = len(examples.items)
    _check_shape(bare, count)
    answers = None if targets is None else read_targets(bare, targets, count)
    texts = Strings.of(map(examples.kernel.text, examples.items))
    members = []
    for member, fit in zip(bare.members, fits, strict=True):
        own = own_answers(bare, member, as_fitted(bare, answers)[0])
        with np.errstate(all="ignore"):
            join = _svm if isinstance(member.estimator, Svm) else _neighbors
            joined = join(member, fit, examples, texts, own)
        names = Strings.of([examples.feature.name])
        members.append(replace(member, estimator=joined, owners=np.zeros(1, np.int64), column_names=names))
    kept_ids = None if ids is None else read_ids(ids, count)
    return replace(
        bare,
        features=(examples.feature,),
        named=examples.named,
        members=tuple(members),
        precision=2.0**-52,
        provenance={key: value for key, value in bare.provenance.items() if key != "training_rows"},
        training=Training(positions(count), texts, kept_ids, None if bare.classes else answers),
    )


def _check_shape(bare: Model, count: int) -> None:
    has_steps = not isinstance(bare.preprocessing, Chain) or bare.preprocessing.steps
    if has_steps or bare.resampled or any(member.has_own_space for member in bare.members):
        raise UnsupportedModelError("a step before the estimator would change the kernel's matrix. Fit it without.")
    for member in bare.members:
        if member.training_rows is None:
            raise UnsupportedModelError(
                "each fold of the calibration was fitted on rows that it does not name. Calibrate with ensemble=False."
            )
        if (width := member.examples.shape[1]) != count:
            raise InvalidInputError(
                f"the estimator was fitted on {width:,} rows, and the data has {count:,}. {_ADVICE}"
            )


def _svm(member: Member, fit: Fitted, examples: Examples, texts: Strings, answers: Vector | None) -> StructuredSvm:
    bare, rows = member.estimator, member.training_rows
    assert isinstance(bare, Svm)
    assert rows is not None
    if not rows.size:
        raise UnsupportedModelError("the SVM has no support vector, so it ignores its input. Lower its epsilon.")
    if bare.task == "regression" and answers is None:
        raise InvalidInputError(
            "a regression SVM does not keep the targets that it was fitted on, and without them a wrong kernel cannot "
            "be told from the right one. Give targets=y too."
        )
    structures = Structures(examples.kernel, Strings.of(texts[row] for row in rows.tolist()))
    kept: dict[str, Any] = {field.name: getattr(bare, field.name) for field in fields(StructuredSvm)}
    kept.update(kernel=structures, examples=positions(len(rows)))
    svm = StructuredSvm(**kept)
    if reason := why_not_optimal(svm, rows, examples.items, answers, solver_settings(fit)):
        raise InvalidInputError(
            f"the kernel does not reproduce the fit: {reason}. {_ADVICE} If they are the "
            "same, fit with a smaller tol and without max_iter, and drop rows of weight 0 first."
        )
    return svm


def _neighbors(member: Member, fit: Fitted, examples: Examples, texts: Strings, answers: Vector | None) -> Neighbors:
    bare = member.estimator
    assert isinstance(bare, Neighbors)
    if is_sparse(fit["_fit_X"]):
        fit.refuse("a sparse graph of neighbours", "Fit it on the whole matrix of distances.")
    if answers is not None and (other := np.flatnonzero(~np.isclose(answers, bare.targets, rtol=1e-6, atol=0))).size:
        raise InvalidInputError(f"the target of row {other[0]} is not the one that the estimator was fitted on.")
    structures, count = Structures(examples.kernel, texts), len(texts)
    own = np.ones(count) if examples.kernel.normalize else structures.index.own
    for block in blocks(count, count):
        ours, theirs = structures.index.distances(examples.items[block]), fit["_fit_X"][block].astype(np.float64)
        wrong = ~(np.abs(ours**2 - theirs**2) <= _DISTANCE_ERROR * (own[block, None] + own))
        for row, column in np.argwhere(wrong)[:1].tolist():
            raise InvalidInputError(
                f"the kernel does not reproduce the fit: rows {block.start + row} and "
                f"{column} are {ours[row, column]:.6g} apart, and the estimator has {theirs[row, column]:.6g}. "
                f"{_ADVICE} The distance is sqrt(K(a, a) + K(b, b) - 2 K(a, b))."
            )
    return replace(bare, metric=KernelDistance(structures), examples=positions(count))  # type: ignore[type-var]
