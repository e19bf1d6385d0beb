"""The fixed cost of one row through `load`, for a linear model and a tree, beside ONNX Runtime."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import onnxruntime
import skl2onnx
from sklearn.base import BaseEstimator
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from benchmarks.agreement import check_peer
from benchmarks.figures import Row, cost
from benchmarks.timing import race_row_by_row
from benchmarks.workloads import letter


def onnx_runtime(estimator: BaseEstimator, example: np.ndarray) -> Callable:
    graph = skl2onnx.to_onnx(estimator, example.astype(np.float32), options={"zipmap": False}).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    labels = [session.get_outputs()[0].name]
    return lambda rows: session.run(labels, {"X": rows.astype(np.float32)})[0]


def run(quick: bool) -> Iterator[Row]:
    cancer = load_breast_cancer(return_X_y=True)
    for name, estimator, (rows, labels) in (
        ("Logistic, breast cancer", LogisticRegression(solver="newton-cholesky"), cancer),
        ("Scaler and logistic, breast cancer", make_pipeline(StandardScaler(), LogisticRegression()), cancer),
        ("Tree, Letter", DecisionTreeClassifier(random_state=0), letter()[0]),
    ):
        queries, expected = rows[:200], estimator.fit(rows, labels).predict(rows[:200])
        theirs, ours = onnx_runtime(estimator, rows[:1]), partial(kernelglass.load(estimator).predict, include=[])
        np.testing.assert_array_equal([ours(row).predictions[0] for row in queries[:, None]], expected, err_msg=name)
        check_peer(f"{name}: ONNX Runtime", theirs(queries), expected)
        seconds = race_row_by_row([theirs, ours], queries, 3 if quick else 51)
        yield cost(f"{name}, one row", "ONNX Runtime", *seconds, 2.5)
