"""The peak memory of a worker at the default limits, when the largest requests that they allow come at once."""

import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import requests
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from benchmarks.figures import Row, limit, size
from benchmarks.resources import family_of, peak_megabytes, restart_peak
from kernelglass.core.settings import Settings
from tests.servers import serving

MOST_MEGABYTES, WIDE = 1000, 1100
DEMOS = Path(__file__).parent.parent / "models"
JSON, CSV = "application/json", "text/csv"
EVERYTHING = {"top": "all", "rivals": "all", "include": ["features", "vectors"]}

Sent = tuple[str, str, bytes]  # the route, the media type and the body


def write_models(models: Path) -> dict[str, Any]:
    """Returns an instance for each model."""
    chance = np.random.default_rng(0)
    rows, classes = chance.normal(size=(1500, 20)), chance.integers(0, 6, 1500)
    wide = chance.normal(size=(60, WIDE))
    fitted = {
        "svm": SVC().fit(rows, classes),
        "neighbors": KNeighborsClassifier(500).fit(rows, classes),
        "kernel-regression": KernelRidge(kernel="rbf").fit(rows, rows[:, 0]),
        "tree": DecisionTreeClassifier().fit(rows, classes),
        "additive": LogisticRegression().fit(wide, np.arange(60) % 6),
    }
    for name, estimator in fitted.items():
        joblib.dump(estimator, models / f"{name}.joblib")
    words = random.Random(0)
    texts = [" ".join(f"w{words.randrange(900)}" for _ in range(4000)) for _ in range(150)]
    kernelglass.publish(
        make_pipeline(TfidfVectorizer(), SVC()).fit(texts, [0, 1] * 75), "texts", models=models, data=texts
    )
    data = models / ".rows.csv"
    np.savetxt(data, rows[:, :4], delimiter=",", header="a,b,c,y", comments="")
    train = ["train", str(data), "--target", "y", "--kind", "smoother", "--name", "smoother", "--models", str(models)]
    subprocess.run([sys.executable, "-m", "kernelglass", *train], check=True, capture_output=True)
    instances: dict[str, Any] = {name: [0.5] * estimator.n_features_in_ for name, estimator in fitted.items()}
    for name in ("promoters", "sentences", "small-molecules"):
        shutil.copytree(DEMOS / name, models / name)
        instances[name] = kernelglass.load(models / name).card["example"]
    return instances | {"smoother": [0.5] * 3, "texts": "hello"}


def largest_bodies() -> dict[str, list[Sent]]:
    length = Settings().max_body_bytes - 100
    rows = b"\n".join([b",".join(b"x%d" % column for column in range(WIDE)), *[b",".join([b"12"] * WIDE)] * 10_000])

    def filled(item: bytes, last: bytes = b"0") -> Sent:
        return "/predict?model=additive", JSON, b'{"instances":[[' + item * (length // len(item)) + last + b"]]}"

    return {
        "CSV of 11 million cells": [("/predict?model=additive", CSV, rows)] * 2,
        "JSON of short strings": [filled(b'"ab",0.1,', '"🐧",NaN'.encode()), filled(b'"ab",0.1,')],
        "One text of 11 million words": [
            ("/predict?model=texts", JSON, b'{"instances":["%s"]}' % (b"w1 " * (length // 3)))
        ],
    }


def send(url: str, sent: Sent) -> tuple[int, int | None]:
    """The status, and the rows that a refusal recommends."""
    route, media_type, body = sent
    with requests.Session() as session:
        session.trust_env = False
        reply = session.post(url + route, data=body, headers={"Content-Type": media_type}, timeout=120)
    return reply.status_code, reply.json().get("max_rows") if reply.status_code == 413 else None


def largest_explanation(url: str, model: str, instance: Any) -> Sent:
    """Of as many rows as the limit on rows allows, or as the refusal of those recommends."""

    def of(rows: int) -> Sent:
        return "/explain", JSON, json.dumps({"model": model, "instances": [instance] * rows, **EVERYTHING}).encode()

    most = Settings().max_explain_rows
    return of(send(url, of(most))[1] or most)


def run(quick: bool) -> Iterator[Row]:
    peaks = {}
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(8) as pool:
        instances = write_models(Path(scratch))
        with serving(Path(scratch)) as server:
            worker = family_of(server.process.pid)[1]
            cases = largest_bodies()
            for name, instance in instances.items():
                cases[f"Explain, {name}"] = [largest_explanation(server.url, name, instance)] * 2
            cases["All kinds together"] = [
                cases[name][0] for name in ("JSON of short strings", "Explain, svm", "Explain, texts")
            ]
            for name in ["Explain, tree"] if quick else cases:
                restart_peak(worker)
                statuses = {status for status, _ in pool.map(partial(send, server.url), cases[name])}
                if name.startswith("Explain"):
                    assert {200} <= statuses <= {200, 503}, f"{name}: the rows that were recommended got {statuses}"
                peaks[name] = peak_megabytes(worker)
                print(f"{name}: {size(peaks[name])}, with statuses {sorted(statuses)}", flush=True)
    yield limit("A worker's memory under the largest requests", max(peaks.values()), MOST_MEGABYTES, size)
