"""How long from `kernelglass serve` until 200 small models are ready, on a cold cache and on a warm one?"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import joblib
import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.report import block, conditions, duration, table, verdict
from tests.servers import serving

MODELS = 200
TARGET_SECONDS = {"cold": 15, "warm": 3}
QUERIES = np.random.default_rng(MODELS).normal(size=(5, 10))
LOAD_ALL = "import joblib, pathlib, sys; [joblib.load(file) for file in pathlib.Path(sys.argv[1]).iterdir()]"


def fit_models(folder: Path) -> dict[str, list[int]]:
    """Write the models, no two alike, and return scikit-learn's labels for each."""
    expected = {}
    for seed in range(MODELS):
        rows = np.random.default_rng(seed).normal(size=(300, 10))
        pipeline = make_pipeline(StandardScaler(), SVC() if seed % 2 else KNeighborsClassifier())
        joblib.dump(pipeline.fit(rows, (rows[:, seed % 10] > 0).astype(int)), folder / f"m{seed}.joblib")
        expected[f"m{seed}"] = pipeline.predict(QUERIES).tolist()
    return expected


def seconds_until_ready(folder: Path, cache: Path, expected: dict[str, list[int]]) -> float:
    start = time.perf_counter()
    with serving(folder, "--cache-dir", str(cache), workers=2, wait=False) as server:
        server.wait_for(lambda: server.get("/health/ready").ok)
        seconds = time.perf_counter() - start
        for name, labels in expected.items():
            # A new connection each time, so that either worker may get it.
            reply = server.post(
                "/predict", {"model": name, "instances": QUERIES.tolist()}, headers={"Connection": "close"}
            )
            reply.raise_for_status()
            np.testing.assert_array_equal(reply.json()["predictions"], labels)
    return seconds


def seconds_for_joblib(folder: Path) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", LOAD_ALL, str(folder)], check=True)
    return time.perf_counter() - start


def run(quick: bool) -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as cache:
        expected = fit_models(Path(folder))
        for state, target in TARGET_SECONDS.items():
            ours, theirs = seconds_until_ready(Path(folder), Path(cache), expected), seconds_for_joblib(Path(folder))
            result = f"{target} s: {verdict(ours <= target)}"
            rows.append([state, duration(ours), duration(theirs), f"{theirs / ours:.2f}x", result])
    headings = ["Cache", "Ready after", "A new Python that calls joblib.load on each", "Ratio", "Target"]
    return block(table(headings, rows), conditions("gunicorn"))
