import itertools
import os

# Several test processes with several BLAS threads each only get in each other's way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import joblib
import pytest

import kernelglass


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
