"""How much of a core does an idle server take, with its watcher, as the registry grows? Needs Linux."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.svm import SVC

import kernelglass
from benchmarks.report import block, conditions, table, verdict
from tests.registry.folders import eventually
from tests.registry.workers import watcher_id, worker_ids
from tests.servers import serving

COPIES = 300
WORKERS = 4
SETTLING_SECONDS = 8
IDLE_SECONDS = 30


def processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def idle_shares(models: Path) -> tuple[float, float]:
    """Of one core: the watcher's, and the whole server's."""
    with serving(models, workers=WORKERS) as server:
        eventually(lambda: '"loading"' not in server.get("/models").text)
        time.sleep(SETTLING_SECONDS)
        pids = [watcher_id(models), server.process.pid, *worker_ids(server, WORKERS)]
        before = np.array([processor_seconds(pid) for pid in pids])
        time.sleep(IDLE_SECONDS)
        shares = (np.array([processor_seconds(pid) for pid in pids]) - before) / IDLE_SECONDS
    return shares[0], shares.sum()


def registries(folder: Path) -> list[tuple[str, Path, float]]:
    """A title, a folder and the target for each."""
    rows = np.random.default_rng(0).normal(size=(100, 5))
    artifact = kernelglass.publish(SVC().fit(rows, rows[:, 0] > 0), "model", folder / "source").path
    for number in range(1, COPIES + 1):
        shutil.copytree(artifact, folder / f"models/m{number}/1")
        shutil.copytree(artifact, folder / f"versions/m/{number}")
    return [
        ("The demos", Path(__file__).parent.parent / "models", 0.01),
        (f"{COPIES} models", folder / "models", 0.03),
        (f"{COPIES} versions of one", folder / "versions", 0.03),
    ]


def run(quick: bool) -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for title, models, target in registries(Path(folder)):
            watcher, total = idle_shares(models)
            rows.append([title, f"{watcher:.1%}", f"{total:.1%}", f"{target:.0%}: {verdict(total < target)}"])
    return block(
        table(["Registry", "The watcher", f"All, with {WORKERS} workers", "Target"], rows), conditions("gunicorn")
    )
