"""How the time of training, publishing and compiling grows with the job."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from click.testing import CliRunner
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from benchmarks.figures import Row, cost
from benchmarks.timing import race
from kernelglass.cli import main


def table_of(count: int, width: int = 8) -> tuple[pd.DataFrame, np.ndarray]:
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(count, width)).round(4)).add_prefix("x")
    return rows, np.where(rows["x0"] + random.normal(size=count) > 0, "yes", "no")


def training(kind: str, count: int, folder: str) -> Callable:
    """In this process, since the start of Python would hide the growth."""
    (rows, labels), file = table_of(count), f"{folder}/{count}.csv"
    rows.assign(group=np.resize(list("uvwx"), count), y=labels).to_csv(file, index=False)

    def train() -> None:
        command = ["train", file, "--target", "y", "--kind", kind, "--name", "m"]
        result = CliRunner().invoke(main, [*command, "--models", tempfile.mkdtemp(dir=folder)], catch_exceptions=False)
        assert result.exit_code == 0, result.output

    return train


def publishing(estimator: BaseEstimator, count: int, folder: str) -> Callable:
    rows, labels = table_of(count)
    fitted = clone(estimator).fit(rows, labels)
    return lambda: kernelglass.publish(fitted, "m", tempfile.mkdtemp(dir=folder), data=rows, targets=labels)


def compiling(p: int, count: int, folder: str) -> Callable:
    models = Path(tempfile.mkdtemp(dir=folder))
    joblib.dump(KNeighborsClassifier(p=p).fit(*table_of(count, 20)), models / "m.joblib")

    def compile_anew() -> None:
        command = ["-m", "kernelglass", "models", "--models", models, "--cache-dir", tempfile.mkdtemp(dir=folder)]
        listing = subprocess.check_output([sys.executable, *command], text=True)
        assert "ready" in listing, listing

    return compile_anew


def run(quick: bool) -> Iterator[Row]:
    scale, rounds = (100, 1) if quick else (10_000, 3)
    with tempfile.TemporaryDirectory() as folder:
        for work, job, count in (
            ("`train` of a linear model", partial(training, "linear"), 2 * scale),
            ("`train` of a tree", partial(training, "tree"), 2 * scale),
            ("`publish` of a linear model with data", partial(publishing, LogisticRegression()), scale),
            ("`publish` of a tree with data", partial(publishing, DecisionTreeClassifier(random_state=0)), scale),
        ):
            small, large = job(count, folder), job(10 * count, folder)
            small()
            yield cost(f"{work}, {10 * count:,} rows", "a tenth of the rows", *race([small, large], rounds), 12)
        seconds = race([compiling(p, 3 * scale, folder) for p in (2, 3)], rounds)
        yield cost(f"Compiling a kNN of {3 * scale:,} x 20 with p = 3", "p = 2", *seconds, 3)
