"""SVC predictions beside scikit-learn's."""

from collections.abc import Iterator

import joblib
from sklearn.svm import SVC

import kernelglass
from benchmarks.agreement import check_ours
from benchmarks.figures import Row, lead
from benchmarks.timing import race_on_batch
from benchmarks.workloads import SVC_SPAMBASE, Workload, fashion, letter, musk, satellite

TARGETS = [
    (SVC_SPAMBASE, 12),
    (Workload("SVC Letter", letter, SVC(C=10), batch_rows=1_000), 12),
    (Workload("SVC Fashion", fashion, SVC(C=10), batch_rows=200, training_rows=10_000), 12),
    (Workload("SVC Musk", musk, SVC(C=10), batch_rows=1_000), 10),
    (Workload("SVC Satellite poly", satellite, SVC(kernel="poly"), batch_rows=1_000), 10),
]


def run(quick: bool) -> Iterator[Row]:
    for workload, target in TARGETS:
        path, batch = workload.model_file(), workload.batch()[: 10 if quick else None]
        estimator, model = joblib.load(path), kernelglass.load(path)
        check_ours(workload.name, model.predict(batch), estimator, batch)
        seconds = race_on_batch([estimator.predict, model.predict], batch, 1 if quick else 9)
        yield lead(f"{workload.name}, {len(batch):,} rows", "scikit-learn", *seconds, target)
