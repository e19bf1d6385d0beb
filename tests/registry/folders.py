"""Model files and waiting, for the registry's tests."""

import hashlib
import io
import time
from functools import cache

import joblib
import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from kernelglass.errors import KernelglassError


@cache
def model_bytes(seed=0, width=2, large=False):
    """A small SVC, or a kNN model whose rows are large enough to be mapped. Its features are x0, x1, ..."""
    rows = np.random.default_rng(seed).normal(size=(5000, 40) if large else (20, width))
    file = io.BytesIO()
    joblib.dump((KNeighborsClassifier() if large else SVC()).fit(rows, (rows[:, 0] > 0).astype(int)), file)
    return file.getvalue()


def put(path, content=None):
    """Write a file, by default a model, and return the digest that it should get."""
    content = model_bytes() if content is None else content
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return "sha256:" + hashlib.sha256(content).hexdigest()


def eventually(condition):
    deadline = time.monotonic() + 60
    while True:
        try:
            if result := condition():
                return result
        except KernelglassError:
            pass
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def errors(registry):
    return " ".join(entry.get("error", "") for model in registry.snapshot.listing() for entry in model["versions"])
