"""SVC predictions against scikit-learn, ONNX Runtime, oneDAL and the machine's matrix-product limit."""

import warnings
from collections.abc import Callable
from copy import copy
from importlib.metadata import version

import daal4py
import joblib
import numpy as np
import onnxruntime
import skl2onnx
import sklearnex.svm
from sklearn.svm import SVC

import kernelglass
from benchmarks.agreement import check_ours, check_peer
from benchmarks.report import Target, block, conditions, duration, table, targets_table
from benchmarks.timing import on_batch, race, race_row_by_row
from benchmarks.workloads import SVC_FASHION, SVC_LETTER, SVC_MUSK, SVC_POLY, SVC_SIGMOID, SVC_SPAMBASE, Workload, kept

PEERS = ("ONNX Runtime", "oneDAL")
SQUARE = np.random.default_rng(0).normal(size=(1024, 1024))


def onnx_runtime(workload: Workload, estimator: SVC) -> Callable:
    def convert() -> bytes:
        # Only labels are wanted, so leave out the nodes that build one-against-rest scores.
        bare, example = copy(estimator).set_params(decision_function_shape="ovo"), workload.batch()[:1]
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # it reads deprecated attributes
            return skl2onnx.to_onnx(bare, example.astype(np.float32), options={"zipmap": False}).SerializeToString()

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    graph = joblib.load(kept(f"{workload.file_name}-skl2onnx-{skl2onnx.__version__}", convert))
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    labels = [session.get_outputs()[0].name]
    return lambda rows: session.run(labels, {"X": rows.astype(np.float32)})[0]


def one_dal(workload: Workload) -> Callable:
    def fit() -> sklearnex.svm.SVC:
        return sklearnex.svm.SVC(**workload.estimator.get_params(), n_jobs=1).fit(*workload.standardised()[0])

    daal4py.daalinit(1)  # n_jobs alone leaves its thread pool running
    estimator = joblib.load(kept(f"{workload.file_name}-onedal-{version('scikit-learn-intelex')}", fit))
    if not hasattr(estimator, "_onedal_estimator"):
        raise SystemExit(f"{workload.name}: scikit-learn-intelex fell back to scikit-learn.")
    return estimator.predict


def other_shape(workload: Workload, rounds: int) -> Target:
    """A batch against scikit-learn alone."""
    path, batch = workload.model_file(), workload.batch()
    estimator, model = joblib.load(path), kernelglass.load(path)
    check_ours(workload.name, model.predict(batch), estimator, batch)
    theirs, ours = race(on_batch({"scikit-learn": estimator.predict, "Ours": model.predict}, batch), rounds).values()
    work = f"{workload.name}, {len(batch):,} rows"
    return Target(work, "scikit-learn", duration(theirs), duration(ours), theirs / ours, 10)


def run(quick: bool) -> str:
    targets, times, limits = [], [], []
    rounds = 1 if quick else 9
    for workload in SVC_SPAMBASE, SVC_LETTER, SVC_FASHION:
        name, path, batch = workload.name, workload.model_file(), workload.batch()
        estimator, model = joblib.load(path), kernelglass.load(path)
        predictors = {
            "scikit-learn": estimator.predict,
            "ONNX Runtime": onnx_runtime(workload, estimator),
            "oneDAL": one_dal(workload),
            "Ours": model.predict,
        }
        check_ours(name, model.predict(batch), estimator, batch)
        check_ours(name, model.predict(batch[:1]), estimator, batch[:1])
        expected = estimator.predict(batch)
        shares = [check_peer(f"{name}: {peer}", predictors[peer](batch), expected) for peer in PEERS]

        together = race(on_batch(predictors, batch) | {"product": lambda: SQUARE @ SQUARE}, rounds)
        alone = race_row_by_row(predictors, batch[:30], rounds)
        for work, seconds, goals in (
            (f"{name}, {len(batch):,} rows", together, {"scikit-learn": 12, min(PEERS, key=together.get): 2}),
            (f"{name}, one row", alone, {"scikit-learn": 3}),
        ):
            ours = seconds["Ours"]
            times.append([work, *(duration(seconds[contender]) for contender in predictors)])
            for peer, goal in goals.items():
                targets.append(Target(work, peer, duration(seconds[peer]), duration(ours), seconds[peer] / ours, goal))

        vectors, features = estimator.support_vectors_.shape
        rate = 2 * len(SQUARE) ** 3 / together["product"]
        least = 2 * len(batch) * vectors * features / rate
        limit = f"{duration(least)} at {rate / 1e9:.0f} GFLOP/s", f"{least / together['Ours']:.0%}"
        limits.append([name, f"{vectors:,} x {features}", *limit, *(f"{share:.1%}" for share in shares)])
    targets += [other_shape(workload, rounds) for workload in (SVC_POLY, SVC_SIGMOID, SVC_MUSK)]
    return block(
        targets_table(targets),
        table(["Work", *predictors], times),
        table(["Model", "Vectors", "The limit", "We reach", *(f"Same labels, {peer}" for peer in PEERS)], limits),
        conditions("onnxruntime", "skl2onnx", "scikit-learn-intelex"),
    )
