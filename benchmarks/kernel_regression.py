"""Kernel ridge and Gaussian means against scikit-learn and ONNX Runtime, and the smoothers against statsmodels."""

import tempfile
import warnings
from collections.abc import Callable

import numpy as np
import onnxruntime
import skl2onnx
from sklearn.base import BaseEstimator
from sklearn.datasets import make_friedman1
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Kernel, Matern, RationalQuadratic
from sklearn.kernel_ridge import KernelRidge
from statsmodels.nonparametric.kernel_regression import KernelReg

import kernelglass
from benchmarks.memory import batch_peak, peaks_table
from benchmarks.report import Target, block, conditions, duration, table, targets_table
from benchmarks.timing import on_batch, race
from kernelglass.families.smoother.train import KernelSmoother

TRAINING, BANDWIDTH = 2000, 0.25


def process(kernel: Kernel) -> GaussianProcessRegressor:
    return GaussianProcessRegressor(2 * kernel, alpha=0.1, optimizer=None, normalize_y=True)


ESTIMATORS = {
    "Kernel ridge, RBF": KernelRidge(alpha=0.1, kernel="rbf", gamma=0.5),
    "Kernel ridge, polynomial": KernelRidge(kernel="poly"),
    "Kernel ridge, Laplacian": KernelRidge(kernel="laplacian"),
    "Gaussian process, RBF": process(RBF(np.linspace(1, 3, 10))),
    "Gaussian process, Matern": process(Matern(2)),
    "Gaussian process, rational quadratic": process(RationalQuadratic(2, 1.3)),
    "Smoother, mean": KernelSmoother(BANDWIDTH),
    "Smoother, local linear": KernelSmoother(BANDWIDTH, local_linear=True),
}
WEIGHED = ("Kernel ridge, RBF", "Gaussian process, RBF", "Smoother, local linear")  # a large batch takes seconds


def onnx_runtime(estimator: GaussianProcessRegressor, batch: np.ndarray) -> Callable:
    graph = skl2onnx.to_onnx(estimator, batch[:1], options={"optim": "cdist"}).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    return lambda rows: session.run(None, {"X": rows})[0].ravel()


def peers(estimator: BaseEstimator, rows: np.ndarray, targets: np.ndarray) -> dict[str, Callable]:
    """The fitting library comes first. skl2onnx converts only the Gaussian processes."""
    if isinstance(estimator, KernelSmoother):
        width, method = rows.shape[1], "ll" if estimator.local_linear else "lc"
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about a seed that it does not use
            reference = KernelReg(targets, rows, "c" * width, method, [BANDWIDTH] * width)
        return {"statsmodels": lambda batch: reference.fit(batch)[0]}
    if isinstance(estimator, KernelRidge):
        return {"scikit-learn": estimator.predict}
    return {"scikit-learn": estimator.predict, "ONNX Runtime": onnx_runtime(estimator, rows)}


def run(quick: bool) -> str:
    points, amounts = make_friedman1(TRAINING + 1000, noise=1, random_state=0)
    rows, targets, batch = points[:TRAINING], amounts[:TRAINING], points[TRAINING:]
    goals, beside, peaks = [], [], {}
    for name, estimator in ESTIMATORS.items():
        with tempfile.TemporaryDirectory() as folder:
            model = kernelglass.load(kernelglass.publish(estimator.fit(rows, targets), "model", folder).path)
            others, ours = peers(estimator, rows, targets), model.predict(batch).predictions
            peer = next(iter(others))
            np.testing.assert_allclose(ours, others[peer](batch), rtol=1e-9, err_msg=f"{name}: {peer} differs")
            if "ONNX Runtime" in others and not np.allclose(ours, others["ONNX Runtime"](batch), rtol=1e-4):
                del others["ONNX Runtime"]
                beside.append([name, "other answers than scikit-learn's", ""])
            seconds = race(on_batch(others | {"Ours": model.predict}, batch), 1 if quick else 9)
            if name in WEIGHED:
                peaks[name] = batch_peak(model, batch)
        own = seconds["Ours"]
        goal = 10 if peer == "statsmodels" else 3
        goals.append(Target(name, peer, duration(seconds[peer]), duration(own), seconds[peer] / own, goal))
        if "ONNX Runtime" in seconds:
            beside.append([name, duration(seconds["ONNX Runtime"]), duration(own)])
    return block(
        targets_table(goals),
        table(["Work", "ONNX Runtime", "Ours"], beside),
        peaks_table(peaks),
        conditions("onnxruntime", "skl2onnx", "statsmodels"),
    )
