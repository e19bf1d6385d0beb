"""How much private memory does each worker hold after serving a 400 MB kNN model? Needs Linux."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import joblib
import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.report import block, conditions, table, verdict
from tests.registry.workers import connection_to, worker_ids
from tests.servers import Server, serving

MODEL_BYTES = 400 * 10**6
TARGET_MB = 60
WIDTHS = {"wide, scanned": 784, "narrow, KD-tree": 8}
WORKERS = 2
CLIENTS_EACH = 4  # as many as a worker has threads, since each thread keeps memory of its own
BATCH_ROWS = 256
CHECKED_ROWS = 16
REST_SECONDS = 3


def private_megabytes(pid: int) -> float:
    """Pages that no other process maps."""
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("Private_")) * 1024 / 1e6


def exercise(worker: Server, batch: list[list[float]], expected: list[int]) -> None:
    for rows in batch[:1], batch:
        labels = worker.post("/predict", {"instances": rows}).json()["predictions"]
        np.testing.assert_array_equal(labels[:CHECKED_ROWS], expected[: len(rows)])
    worker.post("/explain", {"instances": batch[:CHECKED_ROWS]}).raise_for_status()


def measure(width: int, folder: Path) -> tuple[float, float, float]:
    """The largest worker's private megabytes, before the requests, just after them, and after a rest."""
    random = np.random.default_rng(0)
    rows = random.random((MODEL_BYTES // 8 // width, width))
    estimator = KNeighborsClassifier(algorithm="brute").fit(rows, random.integers(10, size=len(rows)))
    joblib.dump(estimator, folder / "large.joblib")
    batch = random.random((BATCH_ROWS, width))
    expected = estimator.predict(batch[:CHECKED_ROWS]).tolist()
    del rows, estimator
    with serving(folder, workers=WORKERS) as server, ExitStack() as stack:
        pids = worker_ids(server, WORKERS)
        before = max(map(private_megabytes, pids))
        clients = [stack.enter_context(connection_to(server, pid, pids)) for pid in pids * CLIENTS_EACH]
        with ThreadPoolExecutor(len(clients)) as pool:
            list(pool.map(lambda worker: exercise(worker, batch.tolist(), expected), clients))
        busy = max(map(private_megabytes, pids))
        time.sleep(REST_SECONDS)
        return before, busy, max(map(private_megabytes, pids))


def run(quick: bool) -> str:
    rows = []
    for name, width in WIDTHS.items():
        with tempfile.TemporaryDirectory() as folder:
            before, busy, after = measure(width, Path(folder))
        shape, memory = f"{MODEL_BYTES // 8 // width:,} x {width}", (f"{each:.0f} MB" for each in (before, busy, after))
        rows.append([name, shape, *memory, f"{after * 1e6 / MODEL_BYTES:.0%}", verdict(after < TARGET_MB)])
    headings = ["Model", "Rows", "Once ready", "Just after requests", "After a rest", "Of the model"]
    return block(table([*headings, f"Under {TARGET_MB} MB"], rows), conditions("gunicorn"))
