"""A decision tree's labels against scikit-learn and ONNX Runtime."""

import joblib
import numpy as np
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from benchmarks.agreement import check_peer
from benchmarks.linear import onnx_runtime
from benchmarks.memory import batch_peak, peaks_table
from benchmarks.report import Target, block, conditions, duration, table, targets_table
from benchmarks.timing import on_batch, race, race_row_by_row
from benchmarks.workloads import Workload, letter

LETTER = Workload("Tree Letter", letter, DecisionTreeClassifier(random_state=0), batch_rows=1_000)


def run(quick: bool) -> str:
    path, batch, rounds = LETTER.model_file(), LETTER.batch(), 9 if quick else 99
    estimator, model = joblib.load(path), kernelglass.load(path)
    predictors = {
        "scikit-learn": estimator.predict,
        "ONNX Runtime": onnx_runtime(estimator, batch[:1]),
        "ours": lambda rows: model.predict(rows, include=[]),
    }
    result = model.predict(batch)
    np.testing.assert_array_equal(result.predictions, estimator.predict(batch))
    np.testing.assert_allclose(result.probabilities, estimator.predict_proba(batch), rtol=0, atol=1e-9)
    check_peer("ONNX Runtime", predictors["ONNX Runtime"](batch), estimator.predict(batch))
    timed = [
        ("one row", race_row_by_row(predictors, batch[:30], rounds), 3),
        (f"{len(batch):,} rows", race(on_batch(predictors, batch), rounds), 1),
    ]
    targets = []
    for size, seconds, goal in timed:
        theirs, ours = seconds["scikit-learn"], seconds["ours"]
        work = f"{LETTER.name}, {size}"
        targets.append(Target(work, "scikit-learn", duration(theirs), duration(ours), theirs / ours, goal))
    times = table(["Labels for", *predictors], ([size, *map(duration, each.values())] for size, each, _ in timed))
    peaks = peaks_table({LETTER.name: batch_peak(model, batch)})
    return block(targets_table(targets), times, peaks, conditions("onnxruntime"))
