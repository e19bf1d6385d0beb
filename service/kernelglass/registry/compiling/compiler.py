"""Compiles model files in a child process, driven by a thread that lives only while there is work.

Every worker has a Compiler. Whichever takes the cache's lock does the work, and the rest read its outcomes.
"""

import json
import os
import selectors
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from filelock import Timeout

from kernelglass import __version__
from kernelglass.core.settings import Settings
from kernelglass.registry.compiling.cache import Cache
from kernelglass.registry.scan import VersionFiles

CompileOutcome = dict[str, Any]

_START_SECONDS = 60
_LONGEST_RETRY_SECONDS = 30


def is_due(outcome: CompileOutcome | None) -> bool:
    return outcome is None or time.time() >= outcome.get("retry_at", float("inf"))


class Compiler:
    def __init__(self, cache: Cache, settings: Settings) -> None:
        self._cache = cache
        self._limits = [settings.compile_seconds, settings.compile_memory_bytes]
        self._wanted: list[VersionFiles] = []
        self._unrecorded: dict[str, CompileOutcome] = {}  # outcomes that the cache could not take
        self._thread: threading.Thread | None = None

    def want(self, sources: list[VersionFiles]) -> None:
        """Replace the list of work, most urgent first. Call again until each has an outcome."""
        self._wanted = sources
        if sources and not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._work, name="kernelglass-compiler", daemon=True)
            self._thread.start()

    def stop(self) -> None:
        self._wanted = []
        if self._thread:
            self._thread.join()

    def outcome(self, stamp: str) -> CompileOutcome | None:
        """`{"digest"}`, or `{"error"}` with `retry_at` if it is temporary, or None if nothing is known."""
        outcome = self._cache.outcome(stamp)
        if outcome is None or "error" in outcome:
            outcome = self._unrecorded.get(stamp, outcome)
        # A failure under other limits on time and memory might not happen under ours.
        return outcome if outcome and outcome.get("limits", self._limits) == self._limits else None

    def forget(self, stamp: str) -> None:
        self._unrecorded.pop(stamp, None)
        self._cache.forget(stamp)

    def _work(self) -> None:
        try:
            with self._cache.locked():
                self._compile_wanted()
        except Timeout:
            pass
        except OSError as error:
            reason = f"the cache cannot be used: {error.strerror}. Point KERNELGLASS_CACHE_DIR at a writable folder."
            for source in self._wanted:
                self._record(source.stamp, {"error": reason, "lasting": False})

    def _compile_wanted(self) -> None:
        with ExitStack() as cleanup:
            child = None
            while source := next((each for each in self._wanted if is_due(self.outcome(each.stamp))), None):
                try:
                    if child is None:
                        child = _Child(self._cache, self._limits)
                        cleanup.callback(child.close)
                    self._record(source.stamp, child.compile(source, lambda job: job in self._wanted))
                except _ChildLostError as lost:
                    cleanup.close()
                    child = None
                    if source in self._wanted:
                        self._record(source.stamp, {"error": lost.reason, "lasting": False}, lost.pause)

    def _record(self, stamp: str, answer: CompileOutcome, pause: float = 0) -> None:
        outcome = dict(answer)
        if "error" in answer:
            outcome["limits"] = self._limits
            if not answer["lasting"]:
                delay = min(2 * (self.outcome(stamp) or {}).get("delay", 0.5), _LONGEST_RETRY_SECONDS)
                outcome.update(delay=delay, retry_at=time.time() + max(delay, pause))
        try:
            self._cache.record(stamp, outcome)
            self._unrecorded.pop(stamp, None)
        except OSError:
            self._unrecorded[stamp] = outcome


class _ChildLostError(Exception):
    def __init__(self, reason: str, pause: float = 0) -> None:
        self.reason = reason
        self.pause = pause


class _Child:
    """A fresh interpreter, since forking a worker that has threads is not safe."""

    def __init__(self, cache: Cache, limits: list[int]) -> None:
        self._seconds = limits[0]
        self._greeted = False
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "kernelglass.registry.compiling.child", str(cache.folder), *map(str, limits)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Each BLAS thread reserves buffers that would count against the memory limit.
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the parent
        )

    def compile(self, source: VersionFiles, is_wanted: Callable[[VersionFiles], bool]) -> CompileOutcome:
        if not self._greeted:
            if self._receive(_START_SECONDS, lambda: is_wanted(source)) != __version__:
                raise _ChildLostError("kernelglass was upgraded while running. Restart the server.")
            self._greeted = True
        assert self._process.stdin
        with suppress(BrokenPipeError):  # the child has died, which _receive reports
            self._process.stdin.write(json.dumps({"path": str(source.path), "stamp": source.stamp}).encode() + b"\n")
            self._process.stdin.flush()
        return self._receive(self._seconds, lambda: is_wanted(source))

    def close(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError):
            self._process.communicate()

    def _receive(self, seconds: float, is_wanted: Callable[[], bool]) -> Any:
        assert self._process.stdout
        deadline = time.monotonic() + seconds
        with selectors.DefaultSelector() as selector:
            selector.register(self._process.stdout, selectors.EVENT_READ)
            while not selector.select(0.1):
                if not is_wanted():
                    raise _ChildLostError("it is no longer wanted.")
                if time.monotonic() > deadline:
                    advice = "If it is a sound model, raise KERNELGLASS_COMPILE_SECONDS."
                    # The long pause keeps one such file from holding up every other model.
                    raise _ChildLostError(f"compiling it took more than {seconds} s. {advice}", pause=20 * seconds)
        line = self._process.stdout.readline()
        if not line.endswith(b"\n"):
            status = self._process.wait()
            how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            raise _ChildLostError(f"the process compiling it {how}, perhaps for want of memory. It is tried again.")
        return json.loads(line)
