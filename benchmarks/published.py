"""The RBF SVC with C=10 on all of standardised Fashion-MNIST, whose accuracy is published."""

import time
from collections.abc import Callable

import joblib
import numpy as np
from sklearn.svm import SVC

import kernelglass
from benchmarks.report import block, conditions, duration, table
from benchmarks.workloads import Workload, fashion, kept

WORKLOAD = Workload("SVC Fashion all", fashion, SVC(C=10), batch_rows=10_000)
PUBLISHED_ACCURACY = 0.897


def timed(predict: Callable, batch: np.ndarray) -> tuple:
    start = time.process_time()
    return predict(batch), time.process_time() - start


def run(quick: bool) -> str:
    path, batch, (_, (_, truth)) = WORKLOAD.model_file(), WORKLOAD.batch(), fashion()
    estimator, model = joblib.load(path), kernelglass.load(path)
    expected, theirs = joblib.load(kept(f"{WORKLOAD.file_name}-labels", lambda: timed(estimator.predict, batch)))
    model.predict(batch[:200])  # so that compiling is not counted
    result, ours = timed(model.predict, batch)
    np.testing.assert_array_equal(result.predictions, expected, err_msg="The labels differ from scikit-learn's")
    rows = [
        ["Published", PUBLISHED_ACCURACY, ""],
        ["scikit-learn", f"{np.mean(expected == truth):.4f}", duration(theirs)],
        ["Ours", f"{np.mean(result.predictions == truth):.4f}", f"{duration(ours)} ({theirs / ours:.1f}x as fast)"],
    ]
    return block(
        table(["Source", "Accuracy", "Time"], rows),
        f"All {len(batch):,} labels are equal. The model has {len(estimator.support_):,} support vectors.",
        conditions(),
    )
