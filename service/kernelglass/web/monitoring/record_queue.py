"""Takes records from requests, and hands them on in batches from a thread that lives only while there are some."""

import atexit
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextvars import Context

from kernelglass.web.monitoring.record import Record

PAUSE_SECONDS = 0.1
_MOST_WAITING = 10_000
_LAST_WAIT_SECONDS = 2.0
_log = logging.getLogger(__name__)


class RecordQueue:
    """`add` never waits. If `deliver` is stuck for long, the oldest records are dropped."""

    def __init__(self, deliver: Callable[[list[Record]], None]) -> None:
        self._deliver = deliver
        self._waiting: deque[Record] = deque(maxlen=_MOST_WAITING)
        self._running = threading.Lock()
        self._delivering = threading.Lock()
        self._failing = False

    def add(self, record: Record) -> None:
        self._waiting.append(record)
        if not self._running.locked():
            self._start()

    def flush(self) -> None:
        with self._delivering:
            self._deliver([self._waiting.popleft() for _ in range(len(self._waiting))])

    def _start(self) -> None:
        if self._running.acquire(blocking=False):
            try:
                # In a context of its own, or it might see only the models of the key whose request started it.
                threading.Thread(
                    target=Context().run, args=[self._run], name="kernelglass-monitoring", daemon=True
                ).start()
            except RuntimeError:  # Out of threads. The next record tries again.
                self._running.release()

    def _run(self) -> None:
        # A stopping worker waits for its last records, but not for ever.
        atexit.unregister(self._finish)
        atexit.register(self._finish)
        time.sleep(PAUSE_SECONDS)
        while self._waiting:
            try:
                self.flush()
                self._failing = False
            except Exception as error:
                if not self._failing:
                    _log.warning("Requests are served, but their log lines or counts are being lost: %s", error)
                self._failing = True
            time.sleep(PAUSE_SECONDS)  # before the next look, or a busy server would start a thread for each batch
        self._running.release()
        if self._waiting:  # added between the last look and the release
            self._start()

    def _finish(self) -> None:
        if self._running.acquire(timeout=_LAST_WAIT_SECONDS):
            self._running.release()
