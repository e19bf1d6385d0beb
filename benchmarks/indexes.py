"""The graph and the hashed index on Fashion-MNIST, beside FAISS's flat index and its own graph."""

import tempfile
from collections.abc import Callable, Iterator

import faiss
import numpy as np
from sklearn.neighbors import NearestNeighbors

import kernelglass
from benchmarks.agreement import recall_of
from benchmarks.figures import Row, lead, recall
from benchmarks.timing import race_on_batch, race_row_by_row, timed
from benchmarks.workloads import fashion, standardised

K, RECALL, QUERIES, BATCH_ROWS, FEW_ROWS = 10, 0.95, 1_000, 256, 4_000


def searching(index: faiss.Index) -> Callable[[np.ndarray], np.ndarray]:
    return lambda queries: index.search(queries, K)[1]


def tune(graph: faiss.IndexHNSWFlat, queries: np.ndarray, truth: np.ndarray) -> None:
    """To the least effort that reaches the recall on the very queries, which favours it."""
    for effort in range(1, 200):
        graph.hnsw.efSearch = effort
        if recall_of(searching(graph)(queries), truth) >= RECALL:
            return
    raise AssertionError(f"FAISS's graph does not reach a recall of {RECALL}.")


def published(search: NearestNeighbors, **options: object) -> tuple[Callable, float]:
    """The model's `predict`, and the seconds that publishing took."""
    with tempfile.TemporaryDirectory() as folder:
        version, seconds = timed(lambda: kernelglass.publish(search, "fashion", folder, **options))
        return kernelglass.load(version.path).predict, seconds


def run(quick: bool) -> Iterator[Row]:
    count, rounds = (FEW_ROWS, 1) if quick else (None, 7)
    (rows, _), (queries, _) = standardised(fashion(), count)
    rows, queries = rows.astype(np.float32), queries[:QUERIES].astype(np.float32)
    search = NearestNeighbors(n_neighbors=K).fit(rows)
    truth = search.kneighbors(queries)[1]

    flat, graph = faiss.IndexFlatL2(rows.shape[1]), faiss.IndexHNSWFlat(rows.shape[1], 16)
    flat.add(rows)
    _, their_building = timed(lambda: graph.add(rows))
    tune(graph, queries, truth)
    hashed, _ = published(search, index="lsh", recall=RECALL)
    published(NearestNeighbors(n_neighbors=K).fit(rows[:FEW_ROWS]), index="hnsw")  # pays for imports and compiling
    _, without_index = published(search)
    walked, with_index = published(search, index="hnsw", recall=RECALL)

    contenders = [searching(flat), searching(graph), walked, hashed]
    scanning, _, walking, hashing = race_row_by_row(contenders, queries[:100], rounds)
    batches = race_on_batch([searching(graph), walked], queries[:BATCH_ROWS], 3 * rounds)
    yield recall("Graph index, Fashion, recall", recall_of(walked(queries).neighbors, truth), RECALL)
    yield lead("Graph index, Fashion, one row", "FAISS flat", scanning, walking, 50)
    yield lead(f"Graph index, Fashion, {BATCH_ROWS} rows", "FAISS HNSW", *batches, 1)
    yield lead("Graph index, Fashion, building", "FAISS HNSW", their_building, with_index - without_index, 2)
    yield recall("Hashed index, Fashion, recall", recall_of(hashed(queries).neighbors, truth), RECALL)
    yield lead("Hashed index, Fashion, one row", "FAISS flat", scanning, hashing, 15)
