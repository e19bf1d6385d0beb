"""Mapping a picklable function over a stream of chunks on several cores, in order and in bounded memory."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import Any, TypeVar

from kernelglass.core.drafts import STOP_SIGNALS
from kernelglass.offline.scoring import BatchError

Chunk = TypeVar("Chunk")
Output = TypeVar("Output")

_CHUNKS_WITHOUT_WORKERS = 3  # a file this small is done before workers would pay off
# Forked workers start at once and share the mapped model. Elsewhere forking is unsafe, and each gets a copy.
_START_METHOD = "fork" if sys.platform == "linux" else "spawn"

_function: Callable[[Any], Any]  # in a worker


def map_in_order(submit: Callable[[Chunk], "Future[Output]"], chunks: Iterable[Chunk], ahead: int) -> Iterator[Output]:
    """For any executor's futures. At most `ahead` chunks are under way; `Executor.map` would read them all first."""
    pending: deque[Future[Output]] = deque()
    remaining, failure = iter(chunks), None
    while True:
        try:
            chunk = next(remaining)
        except StopIteration:
            break
        except Exception as error:  # raised after the earlier chunks' outputs, whatever `ahead` is
            failure = error
            break
        pending.append(submit(chunk))
        if len(pending) >= ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
    if failure:
        raise failure


def map_on_cores(
    function: Callable[[Chunk], Output], chunks: Iterable[Chunk], workers: int
) -> Generator[Output, None, None]:
    """Close it to stop early. Each worker gets the function once, not with every chunk."""
    remaining = iter(chunks)
    yield from map(function, islice(remaining, None if workers == 1 else _CHUNKS_WITHOUT_WORKERS))
    if workers == 1:
        return
    # The pool starts no process until a chunk is submitted.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context(_START_METHOD), _start_worker, (function,))
    try:
        yield from map_in_order(lambda chunk: pool.submit(_call, chunk), remaining, ahead=2 * workers)
    except BrokenProcessPool:
        raise BatchError("A worker process died, perhaps for lack of memory. Try fewer --workers.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    for number in STOP_SIGNALS:
        if callable(signal.getsignal(number)):  # the parent's handler, which came with the fork
            signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(chunk: Any) -> Any:
    return _function(chunk)
