"""scikit-learn's support vector machines."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from kernelglass.core.arrays import Matrix
from kernelglass.families.svm.model import Svm
from kernelglass.families.svm.probabilities import PairSigmoids
from kernelglass.formats.pickle.labelled import frame_numbers
from kernelglass.formats.records import Name, Record
from kernelglass.formats.sklearn.fitted import Fitted, shown
from kernelglass.formats.sklearn.readers import Reader
from kernelglass.numerics.kernels import ChiSquared, Cosine, Gaussian, Kernel, Laplacian, Linear, Polynomial, Sigmoid

TASKS = {
    "sklearn.svm._classes.SVC": "classification",
    "sklearn.svm._classes.NuSVC": "classification",
    "sklearn.svm._classes.SVR": "regression",
    "sklearn.svm._classes.NuSVR": "regression",
    "sklearn.svm._classes.OneClassSVM": "novelty",
}
_CHANCE = 1e-3
_KERNEL_ADVICE = "Use linear, poly, rbf, sigmoid, or scikit-learn's chi2_kernel, laplacian_kernel or cosine_similarity."


def map_svm(svm: Fitted) -> tuple[Svm, np.ndarray]:
    """The estimator, and the training row of each of its vectors."""
    task, rows = TASKS[svm.class_name], svm.integers("support_")
    kernel = _kernel(svm)
    vectors = _vectors(svm, rows)
    # The private attributes are LIBSVM's own. The public ones change sign when there are two classes.
    coefficients, intercepts = svm.floats("_dual_coef_", None, None), svm.floats("_intercept_", None)
    if not rows.size:
        vectors, coefficients = np.zeros((0, svm["shape_fit_"][1])), np.zeros((1, 0))
    if task != "classification":
        return Svm(task, kernel, vectors, (len(rows),), coefficients, intercepts), rows
    sizes = tuple(svm.integers("_n_support").tolist())
    if len(sizes) != len(svm.classes()) or 0 in sizes:
        svm.refuse("a class whose weights are all zero", "Leave that class out of the training data.")
    if svm["break_ties"] and svm["decision_function_shape"] == "ovo":
        svm.refuse('break_ties=True with decision_function_shape="ovo"')
    # `probability` may be the truthy string "deprecated", so only the sigmoids can tell.
    calibrated = np.size(svm.get("_probA", ())) > 0
    sigmoids = PairSigmoids(svm.floats("_probA", None), -svm.floats("_probB", None)) if calibrated else None
    # LIBSVM's values favour the earlier class of a pair, and ours the later.
    return Svm(task, kernel, vectors, sizes, -coefficients, -intercepts, sigmoids, bool(svm["break_ties"])), rows


def seems_to_skip_rows(svm: Fitted) -> bool:
    """Whether `support_` ends too early for chance, as it does when it counts without the rows of weight 0."""
    rows = np.sort(svm.integers("support_"))
    if not rows.size:
        return False
    # Each vector gives one gap. For gaps that are exponential, this is the chance of so long a last one.
    ratio = (svm["shape_fit_"][0] - 1 - rows[-1]) / np.diff(rows, prepend=-1).max()
    return bool(np.prod(1 / (1 + ratio / np.arange(1, len(rows) + 1))) < _CHANCE)


def _vectors(svm: Fitted, rows: np.ndarray) -> Matrix:
    if not isinstance(svm["kernel"], str):
        return _training_rows(svm)[rows]
    if svm["kernel"] == "precomputed":  # It is linear in a row of the matrix, where each vector picks its own column.
        return csr_array((np.ones(len(rows)), rows, np.arange(len(rows) + 1)), shape=(len(rows), svm["shape_fit_"][1]))
    return svm.matrix("support_vectors_")


def _training_rows(svm: Fitted) -> Matrix:
    """A callable kernel leaves `support_vectors_` empty, and keeps what `fit` was given."""
    given = svm["_BaseLibSVM__Xfit"]
    if isinstance(given, Record):
        if (numbers := frame_numbers(given)) is not None:
            return svm.matrix("the training data", numbers)
        advice = "Fit it on an array, or behind a step that gives one, such as FunctionTransformer(validate=True)."
        svm.refuse(f"a kernel function fitted directly on {shown(given)}", advice)
    return svm.matrix("the training data", np.array(given) if isinstance(given, list) else given)


def _kernel(svm: Fitted) -> Kernel:
    kernel = svm["kernel"]
    if not isinstance(kernel, str):
        return _kernel_function(svm, kernel)
    if kernel in ("linear", "precomputed"):
        return Linear()
    if kernel == "rbf":
        return Gaussian(svm.number("_gamma"))
    if kernel == "poly":
        return Polynomial(svm.number("_gamma"), svm.number("coef0"), int(svm.number("degree")))
    if kernel == "sigmoid":
        return Sigmoid(svm.number("_gamma"), svm.number("coef0"))
    svm.refuse(f"kernel={shown(kernel)}", _KERNEL_ADVICE)


def _kernel_function(svm: Fitted, function: Any) -> Kernel:
    keywords = {}
    if isinstance(function, Record) and function.name == "functools.partial":
        function, arguments, keywords = function.state[:3]
        if arguments:
            svm.refuse("a kernel function with positional arguments bound")
    keywords = dict(keywords or {})
    name = function.name if isinstance(function, Name) else None
    kernel: Kernel
    if name == "sklearn.metrics.pairwise.chi2_kernel":
        kernel = ChiSquared(float(keywords.pop("gamma", 1.0)))
    elif name == "sklearn.metrics.pairwise.laplacian_kernel":
        gamma = keywords.pop("gamma", None)
        kernel = Laplacian(1 / _training_rows(svm).shape[1] if gamma is None else float(gamma))
    elif name == "sklearn.metrics.pairwise.cosine_similarity":
        keywords.pop("dense_output", None)  # how the matrix is stored, not what it holds
        kernel = Cosine()
    else:
        svm.refuse(f"the kernel function {shown(function)}", _KERNEL_ADVICE)
    for keyword in keywords:
        svm.refuse(f"the kernel's argument {shown(keyword)}")
    return kernel


READERS = dict.fromkeys(TASKS, Reader(map_svm))
