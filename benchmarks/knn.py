"""Exact kNN predictions against scikit-learn and FAISS's flat index."""

from collections.abc import Callable, Iterator

import faiss
import joblib
import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import kernelglass
from benchmarks.agreement import check_ours, check_peer
from benchmarks.report import Target, block, conditions, duration, targets_table
from benchmarks.timing import on_batch, race, race_row_by_row
from benchmarks.workloads import KNN_COSINE, KNN_FASHION, KNN_LETTER, KNN_MANHATTAN, KNN_RANDOM, KNN_SHUTTLE, Workload

# The workload, the peer, and the targets for a batch and for one row.
CASES = [
    (KNN_FASHION, "FAISS", 3, 5),
    (KNN_COSINE, "FAISS", 1.5, 1.5),
    (KNN_SHUTTLE, "scikit-learn", 8, None),
    (KNN_LETTER, "scikit-learn", 1.5, None),
    (KNN_MANHATTAN, "scikit-learn", 3, None),
    *((workload, "scikit-learn", 1, None) for workload in KNN_RANDOM.values()),
]


def faiss_flat(estimator: KNeighborsClassifier) -> Callable:
    faiss.omp_set_num_threads(1)
    stored, cosine = estimator._fit_X.astype(np.float32), estimator.metric == "cosine"
    if cosine:
        faiss.normalize_L2(stored)  # a query's own length does not change the order
    index = (faiss.IndexFlatIP if cosine else faiss.IndexFlatL2)(estimator.n_features_in_)
    index.add(stored)
    votes = np.eye(len(estimator.classes_))[estimator._y]

    def predict(rows: np.ndarray) -> np.ndarray:
        _, nearest = index.search(rows.astype(np.float32), estimator.n_neighbors)
        return estimator.classes_[votes[nearest].sum(axis=1).argmax(axis=1)]

    return predict


def compare(workload: Workload, peer: str, batch_goal: float, row_goal: float | None, rounds: int) -> Iterator[Target]:
    name, path, batch = workload.name, workload.model_file(), workload.batch()
    estimator, model = joblib.load(path), kernelglass.load(path)
    predictors = {peer: faiss_flat(estimator) if peer == "FAISS" else estimator.predict, "ours": model.predict}
    result = model.predict(batch)
    check_ours(name, result, estimator, batch)
    if peer == "FAISS":
        check_peer(f"{name}: FAISS", predictors[peer](batch), estimator.predict(batch))

    def target(size: str, seconds: dict[str, float], goal: float) -> Target:
        theirs, ours = seconds[peer], seconds["ours"]
        return Target(f"{name}, {size}", peer, duration(theirs), duration(ours), theirs / ours, goal)

    yield target(f"{len(batch):,} rows", race(on_batch(predictors, batch), rounds), batch_goal)
    if row_goal:
        rows = batch[:30]
        np.testing.assert_array_equal([model.predict(row).predictions[0] for row in rows], result.predictions[:30])
        yield target("one row", race_row_by_row(predictors, rows, rounds), row_goal)


def run(quick: bool) -> str:
    targets = [target for case in CASES for target in compare(*case, rounds=1 if quick else 9)]
    return block(targets_table(targets), conditions("scipy", "faiss-cpu"))
