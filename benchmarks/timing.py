"""Time contenders fairly: on one thread, and in turns, so that a busy moment falls on them all."""

import statistics
import time
from collections.abc import Callable, Mapping

import numpy as np
from threadpoolctl import threadpool_limits

SLOW_SECONDS = 2  # A contender that has had this long, and three rounds, sits out the rest.


def race(contenders: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The median seconds for one call. Call each once beforehand, to check its answers and compile what needs it."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    with threadpool_limits(limits=1):
        for turn in range(rounds):
            for name, call in contenders.items():
                if turn < 3 or sum(seconds[name]) < SLOW_SECONDS:
                    seconds[name].append(_on_one_thread(name, call))
    return {name: statistics.median(times) for name, times in seconds.items()}


def _on_one_thread(name: str, call: Callable[[], object]) -> float:
    start, cpu_start = time.perf_counter(), time.process_time()
    call()
    cpu_seconds, seconds = time.process_time() - cpu_start, time.perf_counter() - start
    if cpu_seconds > 1.1 * seconds + 0.01:
        raise SystemExit(f"{name} took {cpu_seconds:.3f} s of CPU in {seconds:.3f} s, so more than one thread ran.")
    return seconds


def on_batch(predictors: Mapping[str, Callable], batch: np.ndarray) -> dict[str, Callable[[], object]]:
    return {name: lambda predict=predict: predict(batch) for name, predict in predictors.items()}


def race_row_by_row(predictors: Mapping[str, Callable], rows: np.ndarray, rounds: int) -> dict[str, float]:
    """Seconds for a batch of one, averaged over different rows, since some are easier than others."""
    calls = {name: lambda predict=predict: list(map(predict, rows[:, None])) for name, predict in predictors.items()}
    for predict in predictors.values():
        predict(rows[:1])
    return {name: seconds / len(rows) for name, seconds in race(calls, rounds).items()}
