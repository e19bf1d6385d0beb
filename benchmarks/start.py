"""The time to start and the memory held with the demo models, beside MLServer, and what an idle server takes."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np

from benchmarks import mlserver_peer
from benchmarks.figures import Row, lead, limit, size
from benchmarks.http import Call, our_request
from benchmarks.resources import megabytes, share_of_a_core, wait_until_idle
from scripts.build_demos import Demo, fit_demos
from tests.servers import Server, serving

DEMOS = Path(__file__).parents[1] / "models"


def measure(launch: AbstractContextManager[Server], request: Callable, demos: dict[str, Demo]) -> tuple[float, float]:
    """Seconds and megabytes. Each model's first reply counts towards the start, so putting work off gains nothing."""
    rows = {name: demo.data.dropna()[:8] for name, demo in demos.items()}
    start = time.perf_counter()
    with launch as server:
        answers = {name: Call(server, *request(name, rows[name])).predictions() for name in demos}
        seconds = time.perf_counter() - start
        wait_until_idle(server.process.pid)
        memory = megabytes(server.process.pid)
    for name, demo in demos.items():
        expected = demo.estimator.predict(rows[name])
        check = np.testing.assert_allclose if expected.dtype == float else np.testing.assert_array_equal
        check(answers[name], expected, err_msg=f"{name} differs from scikit-learn")
    return seconds, memory


def idle(count: int, seconds: int) -> Row:
    with tempfile.TemporaryDirectory() as models:
        for number in range(count):
            shutil.copytree(DEMOS / "spirals", Path(models, f"m{number}"))
        with serving(Path(models), workers=4) as server:
            time.sleep(seconds / 2)  # Files that changed lately are watched more closely.
            share = share_of_a_core(server.process.pid, seconds)
    return limit(f"Idle with {count} models and 4 workers, share of a core", share, 0.03, "{:.1%}".format)


def run(quick: bool) -> Iterator[Row]:
    demos = {name: demo for name, demo in fit_demos().items() if demo.kernel is None}  # MLServer has no such kernels
    with tempfile.TemporaryDirectory() as their_models, tempfile.TemporaryDirectory() as cache:
        our_models = Path(cache, "registry")
        for name in demos:
            shutil.copytree(DEMOS / name, our_models / name)
        mlserver_peer.write_models({name: demo.estimator for name, demo in demos.items()}, Path(their_models))
        caches = {"KERNELGLASS_CACHE_DIR": f"{cache}/models", "NUMBA_CACHE_DIR": f"{cache}/loops"}
        _cold, *warm = [
            (
                measure(mlserver_peer.serving(Path(their_models)), mlserver_peer.request, demos),
                measure(serving(our_models, environment=caches), our_request, demos),
            )
            for _ in range(2 if quick else 4)
        ]
    (their_seconds, their_memory), (our_seconds, our_memory) = np.median(warm, axis=0).tolist()
    yield lead(f"Warm start with {len(demos)} models", "MLServer", their_seconds, our_seconds, 2)
    yield lead(f"Memory with {len(demos)} models", "MLServer", their_memory, our_memory, 2, size)
    yield idle(3, 1) if quick else idle(300, 16)
