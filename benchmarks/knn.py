"""Exact kNN predictions beside FAISS's flat index and scikit-learn."""

from collections.abc import Callable, Iterator

import faiss
import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import kernelglass
from benchmarks.agreement import check_ours, check_peer
from benchmarks.figures import Row, lead
from benchmarks.timing import race_on_batch, race_row_by_row
from benchmarks.workloads import embeddings, fashion, shuttle, standardised

K = 5


def faiss_flat(rows: np.ndarray, labels: np.ndarray) -> Callable:
    """Among unit vectors, the Euclidean order is the cosine's too."""
    index, votes = faiss.IndexFlatL2(rows.shape[1]), np.eye(labels.max() + 1)[labels]
    index.add(rows.astype(np.float32))
    return lambda batch: votes[index.search(batch.astype(np.float32), K)[1]].sum(axis=1).argmax(axis=1)


def run(quick: bool) -> Iterator[Row]:
    count, rounds = (1_000, 1) if quick else (None, 7)
    for name, data, metric, peer, batch_rows, batch_target, row_target in (
        ("Exact kNN, Fashion", lambda: standardised(fashion(), count), "minkowski", "FAISS flat", 256, 3, 5),
        ("Exact kNN, embeddings", lambda: embeddings(count or 50_000), "cosine", "FAISS flat", 256, 1.5, 1.5),
        ("Exact kNN, Shuttle", lambda: standardised(shuttle(), count), "minkowski", "scikit-learn", 1_000, 8, None),
    ):
        training, (held_out, _) = data()
        estimator, batch = KNeighborsClassifier(K, metric=metric).fit(*training), held_out[:batch_rows]
        ours = kernelglass.load(estimator).predict
        theirs = estimator.predict if peer == "scikit-learn" else faiss_flat(*training)
        check_ours(name, ours(batch), estimator, batch)
        check_peer(f"{name}: {peer}", theirs(batch), estimator.predict(batch))
        yield lead(f"{name}, {batch_rows:,} rows", peer, *race_on_batch([theirs, ours], batch, rounds), batch_target)
        if row_target:
            check_ours(name, ours(batch[:1]), estimator, batch[:1])
            yield lead(f"{name}, one row", peer, *race_row_by_row([theirs, ours], batch[:30], rounds), row_target)
