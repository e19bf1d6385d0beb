"""How much sooner does an edit serve than the same rows published anew?"""

import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import kernelglass
from benchmarks.report import block, conditions, duration, table, verdict
from kernelglass.core.settings import Settings
from kernelglass.examples.edit import Addition, Edit, Relabel
from kernelglass.registry import Registry
from kernelglass.service.edits import Edits
from kernelglass.service.inference import predict

WIDTH = 384
EDITED = 100
TARGET = 3


def megabytes(folder: Path) -> float:
    """Each file counts once, however many names it has."""
    return sum({file.stat().st_ino: file.stat().st_size for file in folder.rglob("*")}.values()) / 1e6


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


def run(quick: bool) -> str:
    count, random = 20_000 if quick else 100_000, np.random.default_rng(0)
    rows, labels = random.normal(size=(count + EDITED, WIDTH)), random.integers(10, size=count + EDITED).tolist()
    added = Edit([Addition(row, rows[row].tolist(), labels[row]) for row in range(count, count + EDITED)])
    relabelled = Edit(relabel=[Relabel(row, (labels[row] + 1) % 10) for row in range(EDITED)])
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
        lines = [["Publishing anew", duration(anew), "", f"{megabytes(settings.models):,.0f} MB", ""]]
        for name, edit in {f"Adding {EDITED} rows": added, f"Relabelling {EDITED} rows": relabelled}.items():
            before, edits = megabytes(settings.models), Edits(registry, settings)
            seconds = until_it_serves(lambda e=edit, s=edits: s.edit("tickets", e), registry, rows[0].tolist())
            grown, ratio = f"{megabytes(settings.models) - before:,.0f} MB", anew / seconds
            lines.append([name, duration(seconds), f"{ratio:.1f}", grown, f"{TARGET}: {verdict(ratio >= TARGET)}"])
    heads = [f"On {count:,} rows of {WIDTH}", "Until it serves", "Times as fast", "Added to the registry", "Target"]
    return block(table(heads, lines), conditions())
