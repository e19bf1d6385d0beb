"""Time contenders fairly: on one thread, and in turns, so that a busy moment falls on them all."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from threadpoolctl import threadpool_limits


@dataclass(frozen=True)
class Timing:
    """Seconds for one call."""

    best: float
    median: float


def race(contenders: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, Timing]:
    # An untimed call compiles what needs it, and loads every library whose threads must be limited.
    for call in contenders.values():
        call()
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    with threadpool_limits(limits=1):
        for _ in range(rounds):
            for name, call in contenders.items():
                start = time.perf_counter()
                call()
                seconds[name].append(time.perf_counter() - start)
    return {name: Timing(min(times), statistics.median(times)) for name, times in seconds.items()}
