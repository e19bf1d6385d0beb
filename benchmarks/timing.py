"""Time contenders fairly: on one thread, and in turns, so that a busy moment falls on them all."""

import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

Result = TypeVar("Result")


def timed(call: Callable[[], Result]) -> tuple[Result, float]:
    """The result and the seconds. CPU time counts where it is the longer, so a second thread gains nothing."""
    start, cpu_start = time.perf_counter(), time.process_time()
    result = call()
    return result, max(time.process_time() - cpu_start, time.perf_counter() - start)


def race(calls: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """The median seconds of each. Call each once beforehand, to check its answers and compile what needs it."""
    turns = [[timed(call)[1] for call in calls] for _ in range(rounds)]
    return [statistics.median(seconds) for seconds in zip(*turns, strict=True)]


def race_on_batch(predictors: Sequence[Callable], batch: Sequence, rounds: int) -> list[float]:
    return race([partial(predict, batch) for predict in predictors], rounds)


def race_row_by_row(predictors: Sequence[Callable], rows: np.ndarray, rounds: int) -> list[float]:
    """Seconds for a batch of one, averaged over different rows, since some are easier than others."""
    for predict in predictors:
        predict(rows[:1])
    calls = [lambda predict=predict: list(map(predict, rows[:, None])) for predict in predictors]
    return [seconds / len(rows) for seconds in race(calls, rounds)]
