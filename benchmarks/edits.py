"""How much sooner does an edit serve than the same rows published anew?"""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from sklearn.neighbors import KNeighborsClassifier

import kernelglass
from benchmarks.figures import Row, cost, lead, size
from benchmarks.resources import disk_megabytes
from benchmarks.workloads import embeddings
from kernelglass.core.settings import Settings
from kernelglass.examples.edit import Addition, Edit, Relabel
from kernelglass.registry import Registry
from kernelglass.service.edits import Edits
from kernelglass.service.inference import predict

EDITED = 100


def until_it_serves(change: Callable[[], object], registry: Registry, row: list[float]) -> float:
    """Requests go on meanwhile, and one that fails ends the benchmark."""
    done = threading.Event()

    def ask() -> None:
        while not done.wait(0.25):
            predict(registry.resolve("tickets"), [row])

    with ThreadPoolExecutor(1) as pool:
        asking, start = pool.submit(ask), time.perf_counter()
        try:
            change()
            predict(registry.resolve("tickets"), [row])
            return time.perf_counter() - start
        finally:
            done.set()
            asking.result()


def run(quick: bool) -> Iterator[Row]:
    count = 2_000 if quick else 100_000
    (rows, classes), _ = embeddings(count + EDITED)
    labels = classes.tolist()
    added = Edit([Addition(row, rows[row].tolist(), labels[row]) for row in range(count, count + EDITED)])
    relabelled = Edit(relabel=[Relabel(row, (labels[row] + 1) % 10) for row in range(EDITED)])
    kernelglass.load(KNeighborsClassifier().fit(rows[:EDITED], labels[:EDITED]))  # so that imports are not timed
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(models=Path(folder, "models"), cache_dir=Path(folder, "cache"))
        registry = Registry(settings)

        def publish() -> None:
            fitted = KNeighborsClassifier(metric="cosine").fit(rows[:count], labels[:count])
            kernelglass.publish(fitted, "tickets", models=settings.models, data=rows[:count], ids=range(count))
            registry.refresh("tickets")

        start = time.perf_counter()
        publish()
        predict(registry.resolve("tickets"), [rows[0].tolist()])
        anew = time.perf_counter() - start
        edits, seconds, megabytes = Edits(registry, settings), [], [disk_megabytes(settings.models)]
        for edit in added, relabelled:
            seconds.append(until_it_serves(partial(edits.edit, "tickets", edit), registry, rows[0].tolist()))
            megabytes.append(disk_megabytes(settings.models))
    yield lead(f"Adding {EDITED} rows, until they serve", "publishing anew", anew, seconds[0], 3)
    yield lead(f"Relabelling {EDITED} rows, until they serve", "publishing anew", anew, seconds[1], 3)
    grown = megabytes[2] - megabytes[1]
    yield cost(f"Relabelling {EDITED} rows, disk", "the rows", rows.nbytes / 1e6, grown, 0.05, size)
