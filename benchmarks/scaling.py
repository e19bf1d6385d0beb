"""Time and working memory at ten times the stored rows, ten times the batch, and both."""

import tempfile
from collections.abc import Iterator
from copy import deepcopy
from functools import partial
from pathlib import Path

import joblib
import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.svm import SVC

import kernelglass
from benchmarks.agreement import check_ours
from benchmarks.memory import peak_of
from benchmarks.report import block, conditions, duration, table, verdict
from benchmarks.timing import race
from benchmarks.workloads import KNN_FASHION, KNN_RANDOM, KNN_SHUTTLE, SVC_LETTER, Workload, noise

LIMIT_MB = 256
CHECKED_ROWS = 32


def tenfold(rows: np.ndarray) -> np.ndarray:
    copies = np.repeat(rows, 10, axis=0)
    return copies + np.random.default_rng(0).normal(0, 0.01, copies.shape)


def tenfold_svm(small: SVC) -> SVC:
    """A real fit of this size would take hours, and the cost of a prediction depends only on the shapes."""
    large = deepcopy(small)
    large.support_vectors_, large._n_support = tenfold(small.support_vectors_), small._n_support * 10
    large.dual_coef_ = large._dual_coef_ = np.repeat(small._dual_coef_, 10, axis=1) / 10
    large.support_ = np.arange(len(large.support_vectors_), dtype=np.int32)
    large.shape_fit_ = large.support_vectors_.shape
    return large


def pairs() -> Iterator[tuple[Workload, BaseEstimator, BaseEstimator]]:
    """Each workload, with a model and one that is ten times as large."""
    svm = joblib.load(SVC_LETTER.model_file())
    yield SVC_LETTER, svm, tenfold_svm(svm)
    knn = joblib.load(KNN_SHUTTLE.model_file())
    yield KNN_SHUTTLE, knn, clone(knn).fit(tenfold(knn._fit_X), np.repeat(knn.classes_[knn._y], 10))
    knn = joblib.load(KNN_FASHION.model_file())
    yield KNN_FASHION, clone(knn).fit(knn._fit_X[:6_000], knn._y[:6_000]), knn
    knn = joblib.load(KNN_RANDOM[32].model_file())
    yield KNN_RANDOM[32], knn, clone(knn).fit(*noise(10 * knn.n_samples_fit_, 32)[0])


def compare(workload: Workload, estimators: list[BaseEstimator], folder: Path, rounds: int) -> Iterator[list[str]]:
    rows, calls, peaks = workload.held_out(), {}, {}
    for estimator in estimators:
        stored = len(estimator.support_) if isinstance(estimator, SVC) else estimator.n_samples_fit_
        joblib.dump(estimator, path := folder / f"m{stored}.joblib")
        model = kernelglass.load(path)
        model.predict(rows[: workload.batch_rows])  # so that compiling is not counted
        for count in workload.batch_rows, 10 * workload.batch_rows:
            size, batch = (f"{stored:,}", f"{count:,}"), np.resize(rows, (count, rows.shape[1]))
            calls[size] = partial(model.predict, batch)
            result, peaks[size] = peak_of(calls[size])
            check_ours(workload.name, result, estimator, batch[:CHECKED_ROWS])
    times = race(calls, rounds)
    first = next(iter(times.values()))
    for size, seconds in times.items():
        memory = f"{peaks[size]:.0f} MB", verdict(peaks[size] < LIMIT_MB)
        yield [workload.name, *size, duration(seconds), f"{seconds / first:.1f}x", *memory]


def run(quick: bool) -> str:
    rows = []
    for workload, *estimators in pairs():
        with tempfile.TemporaryDirectory() as folder:
            rows += compare(workload, estimators, Path(folder), rounds=1 if quick else 3)
    headings = ["Model", "Stored rows", "Batch", "Time", "Growth", "Working memory", f"Under {LIMIT_MB} MB"]
    return block(table(headings, rows), conditions("scipy"))
