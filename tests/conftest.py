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
from kernelglass.registry.compiling import compiler
from tests import durations
from tests.compiling import InProcessChild

PAGE_TESTS = Path(__file__).with_name("page")


def pytest_addoption(parser):
    parser.addoption("--record-durations", action="store_true", help="update tests/durations.json from this run")


def pytest_configure(config):
    is_worker = hasattr(config, "workerinput")
    if config.getoption("--record-durations") and not is_worker:
        config.pluginmanager.register(durations.Recorder())


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What collecting makes lives to the end, so the garbage collector need never walk it. Later it seldom runs."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Slow files go first, so that all processes end together. Tests that share a server stay in one process."""
    seconds = durations.recorded()
    items.sort(key=lambda item: -seconds.get(durations.file_of(item), 0))
    for item in items:
        if item.path.is_relative_to(PAGE_TESTS):
            item.add_marker(pytest.mark.full)
            item.add_marker(pytest.mark.xdist_group("page"))
        else:
            item.add_marker(pytest.mark.xdist_group(durations.file_of(item)))


@pytest.fixture(scope="session", autouse=True)
def real_child():
    """Models are compiled in the tests' own process, which saves starting an interpreter for each."""
    real = compiler._Child
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compiler, "_Child", InProcessChild)
        yield real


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
