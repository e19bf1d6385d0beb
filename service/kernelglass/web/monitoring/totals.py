"""The sums of all workers, in one anonymous file that they inherit from their parent.

prometheus-client's multiprocess mode keeps files for every worker there ever was, and can never drop a series.
This one is private, empty at each start, outlives any worker, and is only as large as what it holds now.
"""

import fcntl
import os
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import orjson

Key = tuple[str, ...]  # a metric, a model, a version, then the metric's other labels


@dataclass
class Series:
    touched: float
    sums: list[float] = field(default_factory=list)


class SharedTotals:
    """Make it before the fork."""

    def __init__(self) -> None:
        if hasattr(os, "memfd_create"):  # needs no writable folder
            self._descriptor = os.memfd_create("kernelglass-metrics")
        else:
            self._descriptor, path = tempfile.mkstemp()
            os.unlink(path)
        weakref.finalize(self, os.close, self._descriptor).atexit = False
        self._threads = threading.Lock()

    @contextmanager
    def editing(self) -> Iterator[dict[Key, Series]]:
        with self._threads:
            fcntl.lockf(self._descriptor, fcntl.LOCK_EX)  # The system releases it if the worker is killed.
            try:
                totals = self._read()
                yield totals
                content = orjson.dumps([(key, series.touched, series.sums) for key, series in totals.items()])
                os.pwrite(self._descriptor, content + b"\n", 0)
                os.ftruncate(self._descriptor, len(content) + 1)
            finally:
                fcntl.lockf(self._descriptor, fcntl.LOCK_UN)

    def _read(self) -> dict[Key, Series]:
        content = os.pread(self._descriptor, os.fstat(self._descriptor).st_size, 0).partition(b"\n")[0]
        try:
            return {tuple(key): Series(touched, sums) for key, touched, sums in orjson.loads(content)}
        except (ValueError, TypeError):  # Empty, or torn by a kill. Prometheus copes with counters that start again.
            return {}
