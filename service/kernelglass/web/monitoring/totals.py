"""The sums of all workers, in one file: an anonymous one that they inherit, or one in the folder that they share.

prometheus-client's multiprocess mode keeps files for every worker there ever was, and can never drop a series.
This one is private, empty at each start, outlives any worker, and is only as large as what it holds now.
"""

import fcntl
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import orjson

Key = tuple[str, ...]  # a metric, a model, a version, then the metric's other labels


@dataclass
class Series:
    touched: float
    sums: list[float] = field(default_factory=list)


class SharedTotals:
    """Make it before the fork, or else give it `path`, which says where the workers' common file is."""

    def __init__(self, path: Callable[[], Path] | None = None) -> None:
        self._path = path
        self._threads = threading.Lock()
        if path is None:
            self._inherited = _anonymous_file()
            weakref.finalize(self, os.close, self._inherited).atexit = False

    @contextmanager
    def editing(self) -> Iterator[dict[Key, Series]]:
        with self._threads:
            descriptor = os.open(self._path(), os.O_RDWR | os.O_CREAT, 0o600) if self._path else os.dup(self._inherited)
            try:
                fcntl.lockf(descriptor, fcntl.LOCK_EX)  # until it is closed, or the worker is killed
                totals = _read(descriptor)
                yield totals
                content = orjson.dumps([(key, series.touched, series.sums) for key, series in totals.items()])
                os.pwrite(descriptor, content + b"\n", 0)
                os.ftruncate(descriptor, len(content) + 1)
            finally:
                os.close(descriptor)


def _anonymous_file() -> int:
    if hasattr(os, "memfd_create"):  # needs no writable folder
        return os.memfd_create("kernelglass-metrics")
    descriptor, path = tempfile.mkstemp()
    os.unlink(path)
    return descriptor


def _read(descriptor: int) -> dict[Key, Series]:
    content = os.pread(descriptor, os.fstat(descriptor).st_size, 0).partition(b"\n")[0]
    try:
        return {tuple(key): Series(touched, sums) for key, touched, sums in orjson.loads(content)}
    except (ValueError, TypeError):  # Empty, or torn by a kill. Prometheus copes with counters that start again.
        return {}
