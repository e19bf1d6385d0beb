"""A search of a million rows with a graph index: its speed, and what publishing and serving it take."""

import multiprocessing
import os
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from sklearn.neighbors import NearestNeighbors

import kernelglass
from benchmarks.agreement import recall_of
from benchmarks.figures import Row, cost, lead, limit, recall, size
from benchmarks.resources import disk_megabytes, peak_megabytes, restart_peak
from benchmarks.timing import race_row_by_row
from benchmarks.workloads import clusters
from tests.servers import serving

K, RECALL = 10, 0.95


def publishing_peak(count: int, models: Path) -> float:
    """The megabytes that `publish` adds to a process that holds the fitted estimator."""
    search, publish = NearestNeighbors(n_neighbors=K).fit(clusters(count)[0]), kernelglass.publish
    restart_peak(os.getpid())
    before = peak_megabytes(os.getpid())
    publish(search, "million", models, index="hnsw", recall=RECALL)
    return peak_megabytes(os.getpid()) - before


def until_it_answers(models: Path, cache: Path, query: np.ndarray, expected: list[list[int]]) -> float:
    start = time.perf_counter()
    with serving(models, "--cache-dir", str(cache)) as server:
        reply = server.post("/predict", {"model": "million", "instances": query.tolist()})
        seconds = time.perf_counter() - start
    assert reply.json().get("neighbors") == expected, f"The server's answer is not that of load: {reply.text}"
    return seconds


def run(quick: bool) -> Iterator[Row]:
    count, rounds = (20_000, 1) if quick else (1_000_000, 3)
    with tempfile.TemporaryDirectory() as folder:
        models, cache = Path(folder, "models"), Path(folder, "cache")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            peak = process.submit(publishing_peak, count, models).result()
        rows, queries = clusters(count)
        search = NearestNeighbors(n_neighbors=K).fit(rows)
        truth = search.kneighbors(queries)[1]
        exact, walked = kernelglass.load(search).predict, kernelglass.load(models / "million").predict
        # scikit-learn ranks these rows in float32, so it may order a near tie differently.
        assert recall_of(exact(queries[:50]).neighbors, truth[:50]) > 0.99, "The exact search misses neighbours."
        seconds = race_row_by_row([exact, walked], queries[:50], rounds)
        expected = walked(queries[:1]).neighbors
        _, *restarts = (until_it_answers(models, cache, queries[:1], expected) for _ in range(1 + rounds))

        name, data = f"{count:,} x {rows.shape[1]} with a graph", rows.nbytes / 1e6
        yield recall(f"{name}, recall", recall_of(walked(queries).neighbors, truth), RECALL)
        yield lead(f"{name}, one row", "our exact search", *seconds, 20)
        yield cost(f"{name}, memory to publish", "the data", data, peak, 3, size)
        yield cost(f"{name}, cache", "the data", data, disk_megabytes(cache), 1.5, size)
        yield limit(f"{name}, warm restart", float(np.median(restarts)), 3)
