"""Linear models' predictions against scikit-learn, with ONNX Runtime beside them."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import onnxruntime
import skl2onnx
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kernelglass
from benchmarks.memory import batch_peak, peaks_table
from benchmarks.report import Target, block, conditions, duration, table, targets_table
from benchmarks.timing import on_batch, race, race_row_by_row

CASES = {
    "Logistic, breast cancer": (LogisticRegression(solver="newton-cholesky"), load_breast_cancer),
    "Scaler and logistic, breast cancer": (make_pipeline(StandardScaler(), LogisticRegression()), load_breast_cancer),
    "Logistic, digits": (LogisticRegression(C=0.01, max_iter=2000), load_digits),
    "Ridge, diabetes": (Ridge(), load_diabetes),
}


def onnx_runtime(estimator: Any, example: np.ndarray) -> Callable:
    conversion = {"zipmap": False} if hasattr(estimator, "classes_") else None
    graph = skl2onnx.to_onnx(estimator, example.astype(np.float32), options=conversion).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    answers = [session.get_outputs()[0].name]
    return lambda rows: session.run(answers, {"X": rows.astype(np.float32)})[0].ravel()


def compare(
    name: str, folder: str, rounds: int, peaks: dict[str, float]
) -> Iterator[tuple[str, dict[str, float], float]]:
    estimator, load = CASES[name]
    rows, targets = load(return_X_y=True)
    batch = rows[np.arange(1000) % len(rows)]
    model = kernelglass.load(kernelglass.publish(estimator.fit(rows, targets), "linear", folder).path)
    predictors = {
        "scikit-learn": estimator.predict,
        "ONNX Runtime": onnx_runtime(estimator, batch[:1]),
        "ours": partial(model.predict, include=[]),
    }
    expected = estimator.predict(batch)
    np.testing.assert_allclose(predictors["ours"](batch).predictions, expected, rtol=1e-9, err_msg=name)
    np.testing.assert_allclose(predictors["ONNX Runtime"](batch), expected, rtol=1e-4, err_msg=name)
    peaks[name] = batch_peak(model, batch)
    yield f"{name}, one row", race_row_by_row(predictors, batch[:100], rounds), 3
    yield f"{name}, 1,000 rows", race(on_batch(predictors, batch), 10 * rounds), 1


def run(quick: bool) -> str:
    peaks: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        results = [each for name in CASES for each in compare(name, folder, 3 if quick else 21, peaks)]
    targets = [
        Target(
            work, "scikit-learn", duration(theirs := s["scikit-learn"]), duration(s["ours"]), theirs / s["ours"], goal
        )
        for work, s, goal in results
    ]
    beside = [(work, duration(s["ONNX Runtime"]), duration(s["ours"])) for work, s, _ in results]
    return block(
        targets_table(targets),
        table(["Work", "ONNX Runtime", "Ours"], beside),
        peaks_table(peaks),
        conditions("onnxruntime"),
    )
