import gc
import itertools
import os
from pathlib import Path

# Several test processes with several BLAS threads each only get in each other's way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import joblib
import pytest

import kernelglass

SLOW = ("page", "e2e", "cli", "test_docs.py", "contract", "clients", "packaging", "deploy")


def pytest_configure(config):
    config.addinivalue_line("markers", "full: needs another program or a compiler, so only `make test-full` runs it")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Slow tests go first, so that all processes end together. Tests that share a server stay in one process."""

    def place(item):
        return Path(os.path.relpath(item.path, Path(__file__).parent)).parts

    items.sort(key=lambda item: SLOW.index(top) if (top := place(item)[0]) in SLOW else len(SLOW))
    for item in items:
        if place(item)[0] == "page":
            item.add_marker(pytest.mark.full)
        item.add_marker(pytest.mark.xdist_group("page" if place(item)[0] == "page" else "-".join(place(item))))
    gc.freeze()  # Otherwise every full collection walks thousands of tests and all that they imported.


@pytest.fixture
def load(tmp_path):
    """Saves a fitted estimator as a user would, with optional settings, and opens the file."""
    numbers = itertools.count()

    def save_and_load(estimator, settings=None):
        path = tmp_path / f"model{next(numbers)}.joblib"
        joblib.dump(estimator, path)
        if settings is not None:
            path.with_suffix(".toml").write_text(settings)
        return kernelglass.load(path)

    return save_and_load
