"""The time to start, and the memory held, with the demo models, against MLServer with the same estimators."""

import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import mlserver_peer
from benchmarks.processes import megabytes, wait_until_idle
from benchmarks.report import Target, block, conditions, duration, targets_table
from benchmarks.throughput import Call, our_request
from scripts.build_demos import Demo, fit_demos
from tests.servers import Server, serving


class Start(NamedTuple):
    seconds: float
    megabytes: float
    slowest_reply: float


def measure(launch: AbstractContextManager[Server], request: Callable, demos: dict[str, Demo]) -> Start:
    """Each model's first reply counts towards the start, so that nothing is gained by putting work off."""
    rows = {name: demo.data.dropna()[:8] for name, demo in demos.items()}
    answers, waits = {}, []
    start = time.perf_counter()
    with launch as server:
        for name in demos:
            asked = time.perf_counter()
            answers[name] = Call(server, *request(name, rows[name])).predictions()
            waits.append(time.perf_counter() - asked)
        seconds = time.perf_counter() - start
        wait_until_idle(server.process.pid)
        memory = megabytes(server.process.pid)
    for name, demo in demos.items():
        expected = demo.estimator.predict(rows[name])
        check = np.testing.assert_allclose if expected.dtype == float else np.testing.assert_array_equal
        check(answers[name], expected, err_msg=f"{name} differs from scikit-learn")
    return Start(seconds, memory, max(waits))


def run(quick: bool) -> str:
    demos = {name: demo for name, demo in fit_demos().items() if demo.kernel is None}  # MLServer has no such kernels
    with tempfile.TemporaryDirectory() as their_models, tempfile.TemporaryDirectory() as cache:
        our_models = Path(cache, "registry")
        for name in demos:
            shutil.copytree(Path(__file__).parents[1] / "models" / name, our_models / name)
        mlserver_peer.write_models({name: demo.estimator for name, demo in demos.items()}, Path(their_models))
        caches = {"KERNELGLASS_CACHE_DIR": f"{cache}/models", "NUMBA_CACHE_DIR": f"{cache}/loops"}
        cold, *warm = [
            (
                measure(mlserver_peer.serving(Path(their_models)), mlserver_peer.request, demos),
                measure(serving(our_models, environment=caches), our_request, demos),
            )
            for _ in range(2 if quick else 4)
        ]
    theirs, ours = (Start(*figures) for figures in np.median(warm, axis=0))
    times = duration(theirs.seconds), duration(ours.seconds), theirs.seconds / ours.seconds
    memory = f"{theirs.megabytes:.0f} MB", f"{ours.megabytes:.0f} MB", theirs.megabytes / ours.megabytes
    return block(
        targets_table([Target("Warm start", "MLServer", *times, 2), Target("Memory", "MLServer", *memory, 2)]),
        f"With empty caches we start in {duration(cold[1].seconds)}, and the slowest first reply takes "
        f"{duration(cold[1].slowest_reply)} (MLServer's: {duration(cold[0].slowest_reply)}).",
        conditions("gunicorn", also=mlserver_peer.version()),
    )
