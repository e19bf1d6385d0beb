"""Under mixed traffic and a rollout every few seconds, does a request fail, or anything grow?"""

import hashlib
import os
import shutil
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import joblib
import numpy as np
import requests
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from benchmarks.processes import _family, megabytes
from benchmarks.report import block, conditions, table, verdict
from tests.servers import serving

SECONDS, ROLLOUT_SECONDS, PERIODS, CLIENTS = 40, 3, 5, 4
QUERIES = np.random.default_rng(0).normal(size=(500, 40))
# The route, the rows, whether the body is CSV, and the status that is due.
TRAFFIC = [
    *[("/predict", 1, False, 200)] * 6,
    ("/predict", 500, False, 200),
    ("/predict", 50, True, 200),
    ("/explain", 4, False, 200),
    ("/explain", 300, False, 413),
]


def roll_out(models: Path, version: int, labels: dict[str, list[int]]) -> None:
    """Add a version and remove an old one. `labels` gets scikit-learn's answers under the file's digest."""
    rows = np.random.default_rng(version).normal(size=(5000 if version % 2 else 300, 40))
    estimator = (KNeighborsClassifier() if version % 2 else SVC()).fit(rows, (rows[:, version % 40] > 0).astype(int))
    draft = models / "soak" / ".draft"
    draft.mkdir(parents=True)
    joblib.dump(estimator, draft / "model.joblib")
    digest = hashlib.sha256((draft / "model.joblib").read_bytes()).hexdigest()
    labels[f"sha256:{digest}"] = estimator.predict(QUERIES).tolist()
    draft.rename(draft.with_name(str(version)))
    shutil.rmtree(draft.with_name(str(version - 2)), ignore_errors=True)


def keep_asking(url: str, seed: int, labels: dict[str, list[int]], done: threading.Event) -> Counter[int | str]:
    """Counts of the versions that answered rightly, of due refusals and of failures."""
    chance, counts = np.random.default_rng(seed), Counter[int | str]()
    with requests.Session() as session:
        session.trust_env = False
        while not done.is_set():
            route, rows, as_csv, due = TRAFFIC[chance.integers(len(TRAFFIC))]
            instances = QUERIES[:rows].tolist()
            headers = {"Connection": "close"} if chance.random() < 0.1 else {}
            body: dict = {"json": {"instances": instances}}
            if as_csv:
                headers["Content-Type"] = "text/csv"
                lines = [[f"x{column}" for column in range(40)], *instances]
                body = {"data": "\n".join(",".join(map(str, line)) for line in lines)}
            try:
                reply = session.post(url + route, headers=headers, timeout=30, **body)
                counts[judge(reply, due, rows, labels)] += 1
            except requests.RequestException:
                counts["failed"] += 1
    return counts


def judge(reply: requests.Response, due: int, rows: int, labels: dict[str, list[int]]) -> int | str:
    if reply.status_code != 200 or due != 200:
        return "refused" if reply.status_code == due else "failed"
    answer = reply.json()
    found = answer.get("predictions") or [each["prediction"] for each in answer["explanations"]]
    return answer["version"] if found == labels[answer["digest"]][:rows] else "failed"


def measure(process: int, cache: Path) -> list[float]:
    files = size = 0
    for member in _family(process):
        with suppress(OSError):
            files += len(os.listdir(f"/proc/{member}/fd"))
    for folder, _, names in os.walk(cache):
        with suppress(OSError):  # a sweep is under way
            size += sum(Path(folder, name).stat().st_size for name in names)
    return [megabytes(process), files, size / 1e6]


def run(quick: bool) -> str:
    period, version, rows = (10 if quick else SECONDS) / PERIODS, 1, []
    labels: dict[str, list[int]] = {}
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(CLIENTS) as pool:
        models, cache, done = Path(scratch, "models"), Path(scratch, "cache"), threading.Event()
        roll_out(models, version, labels)
        with serving(models, "--cache-dir", str(cache), workers=2) as server:
            clients = [pool.submit(keep_asking, server.url, seed, labels, done) for seed in range(CLIENTS)]
            start = time.monotonic()
            try:
                for end in period * np.arange(1, PERIODS + 1):
                    samples = []
                    while not samples or time.monotonic() - start < end:
                        if time.monotonic() - start >= version * ROLLOUT_SECONDS:
                            roll_out(models, version := version + 1, labels)
                        samples.append(measure(server.process.pid, cache))
                        time.sleep(0.25)
                    spans = zip(np.min(samples, axis=0), np.max(samples, axis=0), (0, 0, 1), strict=True)
                    rows.append([f"{end - period:.0f} to {end:.0f}", *(f"{a:.{n}f} to {b:.{n}f}" for a, b, n in spans)])
            finally:
                done.set()
            counts = sum((client.result() for client in clients), Counter[int | str]())
    served = sum(isinstance(key, int) for key in counts)
    summary = (
        f"{counts.total():,} requests, answered by {served} of {version} versions. "
        f"Failed or wrong: {counts['failed']} (target 0: {verdict(not counts['failed'])})."
    )
    return block(summary, table(["Seconds", "Memory, MB", "Open files", "Cache, MB"], rows), conditions("gunicorn"))
