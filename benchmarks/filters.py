"""A search of embeddings under a filter, against no filter and against FAISS's flat index with an IDSelector."""

import tempfile
import time
from functools import partial

import faiss
import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

import kernelglass
from benchmarks.report import Target, block, conditions, duration, table, targets_table
from benchmarks.timing import race_row_by_row

ROWS, WIDTH, K, QUERIES = 100_000, 384, 10, 50
GOALS = {100: 5, 2: 1 / 1.5}  # for a filter that keeps one row in so many, how many times as fast as none


def embeddings(count: int) -> np.ndarray:
    """Made up: unit vectors around a thousand topics, with as much noise as topic."""
    random = np.random.default_rng(0)
    rows = random.normal(size=(1000, WIDTH))[random.integers(1000, size=count)] + random.normal(size=(count, WIDTH))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def selecting(index: faiss.Index, rows: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """`rows` is a bitmap, the quickest of FAISS's selectors."""
    selector = faiss.IDSelectorBitmap(len(rows), faiss.swig_ptr(rows))
    return index.search(queries.astype(np.float32), K, params=faiss.SearchParameters(sel=selector))[1]


def run(quick: bool) -> str:
    faiss.omp_set_num_threads(1)
    rows, queries = np.split(embeddings(ROWS + QUERIES), [ROWS])
    groups = pd.DataFrame({f"of_{every}": np.arange(ROWS) % every for every in GOALS})
    index = faiss.IndexFlatL2(WIDTH)
    index.add(rows.astype(np.float32))
    targets, lines = [], []
    with tempfile.TemporaryDirectory() as folder:
        search = NearestNeighbors(n_neighbors=K).fit(rows)
        model = kernelglass.load(kernelglass.publish(search, "articles", folder, data=rows, metadata=groups).path)
        for every, goal in GOALS.items():
            ours, matches = partial(model.predict, where={f"of_{every}": 0}), groups[f"of_{every}"].to_numpy() == 0
            start = time.perf_counter()
            ours(queries[:1])
            lines.append([f"{1 / every:.0%}", duration(time.perf_counter() - start)])
            truth = NearestNeighbors(n_neighbors=K).fit(rows[matches]).kneighbors(queries)[1] * every
            if ours(queries).neighbors != truth.tolist():
                raise SystemExit("The filtered neighbours are not those that scikit-learn finds in the matching rows.")
            theirs = partial(selecting, index, np.packbits(matches, bitorder="little"))
            contenders = {"ours": ours, "No filter": model.predict, "FAISS": theirs}
            seconds = race_row_by_row(contenders, queries, 1 if quick else 5)
            work, own = f"Filter that keeps {1 / every:.0%}, one row", seconds["ours"]
            for peer, wanted in (("No filter", round(goal, 2)), ("FAISS", 1)):
                targets.append(Target(work, peer, duration(seconds[peer]), duration(own), seconds[peer] / own, wanted))
    first_uses = table(["Rows kept", "The filter's first request"], lines)
    return block(targets_table(targets), first_uses, conditions("faiss-cpu"))
