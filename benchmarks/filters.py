"""A search of embeddings under a filter, beside no filter and FAISS's flat index with an IDSelector."""

from collections.abc import Iterator
from functools import partial

import faiss
import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

import kernelglass
from benchmarks.agreement import recall_of
from benchmarks.figures import Row, cost, lead
from benchmarks.timing import race_row_by_row
from benchmarks.workloads import embeddings

K, QUERIES = 10, 50
# For a filter that keeps one row in so many, how it is held against no filter.
TARGETS = {100: partial(lead, least=5), 2: partial(cost, most=1.5)}


def selecting(index: faiss.Index, rows: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """`rows` is a bitmap, the quickest of FAISS's selectors."""
    selector = faiss.IDSelectorBitmap(len(rows), faiss.swig_ptr(rows))
    return index.search(queries.astype(np.float32), K, params=faiss.SearchParameters(sel=selector))[1]


def run(quick: bool) -> Iterator[Row]:
    (rows, _), (held_out, _) = embeddings(2_000 if quick else 100_000)
    queries, groups = held_out[:QUERIES], {f"of_{every}": np.arange(len(rows)) % every for every in TARGETS}
    index = faiss.IndexFlatL2(rows.shape[1])
    index.add(rows.astype(np.float32))
    model = kernelglass.load(NearestNeighbors(n_neighbors=K).fit(rows), rows, metadata=pd.DataFrame(groups))
    for every, against_none in TARGETS.items():
        ours, matches = partial(model.predict, where={f"of_{every}": 0}), groups[f"of_{every}"] == 0
        theirs = partial(selecting, index, np.packbits(matches, bitorder="little"))
        truth = NearestNeighbors(n_neighbors=K).fit(rows[matches]).kneighbors(queries)[1] * every
        np.testing.assert_array_equal(ours(queries).neighbors, truth, err_msg="The filtered neighbours differ")
        assert recall_of(theirs(queries), truth) > 0.99, "FAISS finds other neighbours."
        unfiltered, selected, filtered = race_row_by_row([model.predict, theirs, ours], queries, 1 if quick else 5)
        work = f"Filter that keeps {1 / every:.0%}, one row"
        yield against_none(work, "no filter", unfiltered, filtered)
        yield lead(work, "FAISS flat", selected, filtered, 1)
