"""Hashed kNN against FAISS's flat index, with FAISS's own hashing and its graph beside it, at two sizes."""

import tempfile
import time
from collections.abc import Callable

import faiss
import joblib
import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import kernelglass
from benchmarks.report import Target, block, conditions, duration, table, targets_table
from benchmarks.timing import race_row_by_row
from benchmarks.workloads import KNN_FASHION, kept

K, RECALL, QUERIES, GOAL = 10, 0.95, 500, 15
FLAT, OURS = "FAISS flat", "Ours, hashed"


def recall_of(found: np.ndarray, truth: np.ndarray) -> float:
    return float((found[:, :, None] == truth[:, None, :]).any(axis=1).mean())


def hashed(rows: np.ndarray, labels: np.ndarray, folder: str) -> kernelglass.LoadedModel:
    estimator = KNeighborsClassifier(K).fit(rows, labels)
    return kernelglass.load(kernelglass.publish(estimator, "fashion", folder, index="lsh", recall=RECALL).path)


def neighbors_of(model: kernelglass.LoadedModel, queries: np.ndarray) -> np.ndarray:
    explanations = model.explain(queries, include=[]).explanations
    return np.array([[neighbor.training_row for neighbor in each.neighbors] for each in explanations])


def flat(rows: np.ndarray) -> faiss.Index:
    index = faiss.IndexFlatL2(rows.shape[1])
    index.add(rows.astype(np.float32))
    return index


def searching(index: faiss.Index) -> Callable[[np.ndarray], np.ndarray]:
    return lambda rows: index.search(rows.astype(np.float32), K)[1]


def graph_of(rows: np.ndarray) -> np.ndarray:
    graph = faiss.IndexHNSWFlat(rows.shape[1], 16)
    graph.add(rows)
    return faiss.serialize_index(graph)


def peers(rows: np.ndarray, queries: np.ndarray, truth: np.ndarray) -> dict[str, Callable]:
    """Each with the least effort that reaches the recall on the very queries, which favours it."""
    rows, width = rows.astype(np.float32), rows.shape[1]
    lsh = faiss.IndexRefineFlat(faiss.IndexLSH(width, 512, True, True))
    lsh.train(rows[:10_000])
    lsh.add(rows)
    graph = faiss.deserialize_index(joblib.load(kept(f"fashion-hnsw-{faiss.__version__}", lambda: graph_of(rows))))
    for index, owner, effort in ((lsh, lsh, "k_factor"), (graph, graph.hnsw, "efSearch")):
        for amount in np.geomspace(4, 512, 29).round():
            setattr(owner, effort, int(amount))
            if recall_of(searching(index)(queries), truth) >= RECALL:
                break
    return {"FAISS LSH, 512 bits, refined": searching(lsh), "FAISS HNSW, a graph": searching(graph)}


def run(quick: bool) -> str:
    faiss.omp_set_num_threads(1)
    (all_rows, all_labels), (queries, _) = KNN_FASHION.standardised()
    queries, lines, seconds = queries[:QUERIES], [], {}
    for count in (len(all_rows), len(all_rows) // 10):
        rows = all_rows[:count]
        searches = {FLAT: searching(flat(rows))}
        truth = searches[FLAT](queries)
        searches |= peers(rows, queries, truth) if count == len(all_rows) else {}
        recalls = {name: recall_of(search(queries), truth) for name, search in searches.items()}
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            model = hashed(rows, all_labels[:count], folder)
            publishing, index = time.perf_counter() - start, model.card["index"]
            recalls[OURS] = recall_of(neighbors_of(model, queries), truth)
            if recalls[OURS] < RECALL:
                raise SystemExit(f"The card gives a recall of {index['recall']}, and new rows {recalls[OURS]}.")
            seconds[count] = own = race_row_by_row(searches | {OURS: model.predict}, queries[:100], 1 if quick else 3)
        notes = {OURS: f"{index['bits']} bits, {index['looked_at']} rows looked at, ready in {duration(publishing)}"}
        lines += [
            [
                f"{count:,}",
                name,
                f"{recalls[name]:.3f}",
                duration(each),
                f"{own[FLAT] / each:.1f}x",
                notes.get(name, ""),
            ]
            for name, each in own.items()
        ]
    large, small = seconds.values()
    work, ratio = f"Hashed kNN Fashion, recall {RECALL}, one row", large[FLAT] / large[OURS]
    return block(
        targets_table([Target(work, "FAISS", duration(large[FLAT]), duration(large[OURS]), ratio, GOAL)]),
        table(["Rows", "Search", "Recall", "One row", "Times FAISS flat", "Index"], lines),
        f"At ten times the rows, one row takes {large[OURS] / small[OURS]:.1f} times as long for us, and "
        f"{large[FLAT] / small[FLAT]:.1f} times as long for FAISS flat.",
        conditions("faiss-cpu"),
    )
