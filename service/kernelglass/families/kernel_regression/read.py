"""scikit-learn's kernel ridge regression and Gaussian process."""

from collections.abc import Iterator
from itertools import count
from typing import NoReturn

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.families.kernel_regression import kernels as covariances
from kernelglass.families.kernel_regression.model import MOST_ADDENDS, KernelRegression, Posterior
from kernelglass.formats.sklearn.fitted import Fitted, shown
from kernelglass.formats.sklearn.readers import Reader
from kernelglass.numerics.kernels import ChiSquared, Cosine, Gaussian, Kernel, Laplacian, Linear, Polynomial, Sigmoid

RIDGE = "sklearn.kernel_ridge.KernelRidge"
PROCESS = "sklearn.gaussian_process._gpr.GaussianProcessRegressor"
PROCESS_CLASSIFIER = "sklearn.gaussian_process._gpc.GaussianProcessClassifier"

_WITHOUT_PARAMETERS = {"linear": Linear, "cosine": Cosine, "additive_chi2": covariances.AdditiveChiSquared}
_WITH_GAMMA = {"rbf": Gaussian, "laplacian": Laplacian, "chi2": ChiSquared}
_RIDGE_KERNELS = (*_WITHOUT_PARAMETERS, *_WITH_GAMMA, "poly", "polynomial", "sigmoid")
_PROCESS_ADVICE = "Use sums and products of ConstantKernel, WhiteKernel, RBF, Matern, RationalQuadratic and DotProduct."


def map_ridge(ridge: Fitted) -> tuple[KernelRegression, np.ndarray]:
    coefficients, examples = _one_output(ridge, "dual_coef_"), ridge.matrix("X_fit_")
    ridge.expect(examples.shape[1], "X_fit_")
    kernel = _ridge_kernel(ridge, examples.shape[1])
    return KernelRegression(kernel, examples, coefficients[None], np.zeros(1)), np.arange(examples.shape[0])


def _ridge_kernel(ridge: Fitted, width: int) -> Kernel:
    name = ridge.option("kernel", _RIDGE_KERNELS)
    if name in _WITHOUT_PARAMETERS:
        return _WITHOUT_PARAMETERS[name]()
    gamma = 1 / width if ridge["gamma"] is None and name != "chi2" else ridge.number("gamma")
    if name in _WITH_GAMMA:
        return _WITH_GAMMA[name](gamma)
    if name == "sigmoid":
        return Sigmoid(gamma, ridge.number("coef0"))
    if not (degree := ridge.number("degree")).is_integer():
        ridge.refuse(f"degree={shown(degree)}", "Use a whole number.")
    return Polynomial(gamma, ridge.number("coef0"), int(degree))


def map_process(process: Fitted) -> tuple[KernelRegression, np.ndarray]:
    """`normalize_y` is folded into the coefficients and the intercept."""
    coefficients, examples = _one_output(process, "alpha_"), process.floats("X_train_", None, None)
    # Before 0.23, normalize_y only centred the targets.
    scale = 1.0 if process.release < (0, 23) else process.number("_y_train_std")
    mean = process.number("_y_train_mean")
    estimator = KernelRegression(
        _covariance(process.child("kernel_", process["kernel_"]), count(1)),
        examples,
        scale * coefficients[None],
        np.array([mean]),
        scale * _one_output(process, "y_train_") + mean,
        Posterior(process.floats("L_", None, None), scale),
    )
    return estimator, np.arange(len(examples))


def _one_output(fitted: Fitted, name: str) -> Vector:
    if getattr(fitted[name], "ndim", None) != 2:
        return fitted.floats(name, None)
    if fitted[name].shape[1] != 1:
        fitted.refuse("more than one output", "Fit one model for each target column.")
    return fitted.floats(name, None, 1).ravel()


def _covariance(kernel: Fitted, met: Iterator[int]) -> covariances.Covariance:
    if next(met) > MOST_ADDENDS:  # this also ends a kernel that holds itself
        Fitted(kernel.record).refuse(f"a kernel of more than {MOST_ADDENDS} parts", "Use a simpler one.")
    match kernel.class_name.removeprefix("sklearn.gaussian_process.kernels."):
        case "Sum" | "Product" as name:
            both = tuple(_covariance(kernel.child(side, kernel[side]), met) for side in ("k1", "k2"))
            return covariances.Sum(both) if name == "Sum" else covariances.Product(both)
        case "ConstantKernel":
            return covariances.Constant(kernel.number("constant_value"))
        case "WhiteKernel":
            return covariances.White(kernel.number("noise_level"))
        case "DotProduct":
            return covariances.ShiftedDot(kernel.number("sigma_0") * kernel.number("sigma_0"))
        case "Matern" if not (isinstance(kernel["nu"], float) and kernel["nu"] == np.inf):
            return covariances.Matern(_length_scales(kernel), kernel.number("nu"))
        case "RBF" | "Matern":
            return covariances.SquaredExponential(_length_scales(kernel))
        case "RationalQuadratic":
            return covariances.RationalQuadratic(np.array([kernel.number("length_scale")]), kernel.number("alpha"))
    kernel.refuse(f"the kernel {shown(kernel.record)}", _PROCESS_ADVICE)


def _length_scales(kernel: Fitted) -> Vector:
    given = kernel["length_scale"]
    scales = (
        given.ravel().tolist() if isinstance(given, np.ndarray) else given if type(given) in (list, tuple) else [given]
    )
    kernel.expect(all(isinstance(scale, int | float) for scale in scales), "length_scale")
    return np.array(scales, dtype=np.float64)


def _refuse_classifier(fitted: Fitted) -> NoReturn:
    advice = "Its probabilities come from an approximate integral, not from a sum of terms. Use SVC(probability=True)."
    fitted.refuse("a Gaussian process classifier", advice)


READERS = {RIDGE: Reader(map_ridge), PROCESS: Reader(map_process), PROCESS_CLASSIFIER: Reader(_refuse_classifier)}
