"""Compiles model files in child processes: one as a rule, and a second so that a slow file holds up no quick one."""

import json
import math
import os
import selectors
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, replace

from kernelglass import __version__
from kernelglass.core.drafts import remove
from kernelglass.core.settings import Settings
from kernelglass.registry.compiling.cache import Cache, CompileOutcome
from kernelglass.registry.scan import VersionFiles

_START_SECONDS = 60
_HOLD_UP_SECONDS = 1.0  # after which the other files get a second child
_SECOND_CHILD_SECONDS = 5.0  # after which a file there makes way for untried ones, and waits for the first child
_LONGEST_RETRY_SECONDS = 30


@dataclass(frozen=True)
class _Job:
    source: VersionFiles
    child: "_Child"


class Compiler:
    def __init__(self, cache: Cache, settings: Settings) -> None:
        self._cache = cache
        self._limits = [settings.compile_seconds, settings.compile_memory_bytes]
        self._jobs: list[_Job] = []  # the oldest first
        self._idle: list[_Child] = []
        self._slow: set[str] = set()  # the stamps of the files that have made way
        self._unrecorded: dict[str, CompileOutcome] = {}  # outcomes that the cache could not take

    def work(self, wanted: list[VersionFiles], seconds: float) -> None:
        """Compile those that are due, most urgent first, for about this long. Unfinished jobs go on meanwhile."""
        for job in [job for job in self._jobs if job.source not in wanted]:
            self._abandon(job)
        running = [job.source for job in self._jobs]
        queue = [source for source in wanted if source not in running and self._is_due(source.stamp)]
        deadline = time.monotonic() + seconds
        while (queue or self._jobs) and time.monotonic() < deadline:
            self._start_next(queue)
            for job in self._jobs[::-1]:
                self._collect(job)

    def finish(self, wanted: list[VersionFiles]) -> list[CompileOutcome]:
        """The outcome of each, however long that takes within the limits."""
        while True:
            self.work(wanted, math.inf)
            outcomes = [outcome for source in wanted if (outcome := self.outcome(source.stamp))]
            if len(outcomes) == len(wanted):  # otherwise one has made way, or the cache was deleted meanwhile
                return outcomes

    def stop(self) -> None:
        for job in self._jobs[:]:
            self._abandon(job)
        while self._idle:
            self._idle.pop().close()

    def outcome(self, stamp: str) -> CompileOutcome | None:
        """None if nothing is known."""
        outcome = self._cache.outcome(stamp)
        if outcome is None or outcome.error:
            outcome = self._unrecorded.get(stamp, outcome)
        # A failure under other limits on time and memory might not happen under ours.
        return None if outcome and outcome.error and outcome.limits != self._limits else outcome

    def forget(self, stamp: str) -> None:
        self._unrecorded.pop(stamp, None)
        self._cache.forget(stamp)

    def _is_due(self, stamp: str) -> bool:
        outcome = self.outcome(stamp)
        return outcome is None or outcome.is_due

    def _start_next(self, queue: list[VersionFiles]) -> None:
        untried = (source for source in queue if source.stamp not in self._slow)
        source = next(untried, None) if self._jobs else next(untried, queue[0])
        if source is None:
            return
        if len(self._jobs) == 2 and self._jobs[1].child.busy_seconds > _SECOND_CHILD_SECONDS:
            self._slow.add(self._jobs[1].source.stamp)
            self._abandon(self._jobs[1])
        if not self._jobs or (len(self._jobs) == 1 and self._jobs[0].child.busy_seconds > _HOLD_UP_SECONDS):
            queue.remove(source)
            self._start(source)

    def _start(self, source: VersionFiles) -> None:
        try:
            self._cache.prepare()
        except OSError as error:
            reason = f"the cache cannot be used: {error.strerror}. Point KERNELGLASS_CACHE_DIR at a writable folder."
            self._record(source.stamp, CompileOutcome(error=reason, is_temporary=True))
            return
        child = self._idle.pop() if self._idle else _Child(self._cache, self._limits)
        child.send(source)
        self._jobs.append(_Job(source, child))

    def _collect(self, job: _Job) -> None:
        try:
            outcome = job.child.receive()
        except _ChildLostError as lost:
            self._abandon(job)
            self._record(job.source.stamp, CompileOutcome(error=lost.reason, is_temporary=True), lost.pause)
            return
        if outcome:
            self._jobs.remove(job)
            self._idle.append(job.child)
            self._record(job.source.stamp, outcome)

    def _abandon(self, job: _Job) -> None:
        self._jobs.remove(job)
        job.child.close()

    def _record(self, stamp: str, outcome: CompileOutcome, pause: float = 0) -> None:
        outcome = replace(outcome, limits=self._limits)
        if outcome.is_temporary:
            earlier = self.outcome(stamp) or outcome
            delay = min(2 * earlier.delay, _LONGEST_RETRY_SECONDS)
            outcome = replace(outcome, delay=delay, retry_at=time.time() + max(delay, pause))
        try:
            self._cache.record(stamp, outcome)
            self._unrecorded.pop(stamp, None)
        except OSError:
            self._unrecorded[stamp] = outcome


def child_environment() -> dict[str, str]:
    # Each BLAS thread reserves buffers that would count against the memory limit.
    threads = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), **threads}


class _ChildLostError(Exception):
    def __init__(self, reason: str, pause: float = 0) -> None:
        self.reason = reason
        self.pause = pause


class _Child:
    """A fresh interpreter, which has nothing of its parent's in its limited memory."""

    def __init__(self, cache: Cache, limits: list[int]) -> None:
        self._cache, self._seconds = cache, limits[0]
        self._has_started = False
        self._since = time.monotonic()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "kernelglass.registry.compiling.child", str(cache.folder), *map(str, limits)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,  # a line that was read ahead would never wake the selector
            env=child_environment(),
            start_new_session=True,  # Ctrl-C is for the parent
        )

    @property
    def busy_seconds(self) -> float:
        """On its present file, leaving out the interpreter's start."""
        return time.monotonic() - self._since if self._has_started else 0.0

    def send(self, source: VersionFiles) -> None:
        assert self._process.stdin
        self._since = time.monotonic()
        with suppress(BrokenPipeError):  # the child has died, which `receive` reports
            self._process.stdin.write(json.dumps([str(source.path), source.stamp]).encode() + b"\n")

    def receive(self) -> CompileOutcome | None:
        """None if it has not finished after a short wait."""
        line = self._next_line()
        if line is None:
            seconds = self._seconds if self._has_started else _START_SECONDS
            if time.monotonic() > self._since + seconds:
                advice = "If it is a sound model, raise KERNELGLASS_COMPILE_SECONDS."
                raise _ChildLostError(f"compiling it took more than {seconds} s. {advice}", pause=20 * seconds)
            return None
        if self._has_started:
            return CompileOutcome(**json.loads(line))
        if json.loads(line) != __version__:
            raise _ChildLostError("kernelglass was upgraded while running. Restart the server.")
        self._has_started, self._since = True, time.monotonic()
        return None

    def close(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError):
            self._process.communicate()
        for draft in self._cache.drafts_of(self._process.pid):
            remove(draft)

    def _next_line(self) -> bytes | None:
        assert self._process.stdout
        with selectors.DefaultSelector() as selector:
            selector.register(self._process.stdout, selectors.EVENT_READ)
            if not selector.select(0.02):
                return None
        line = self._process.stdout.readline()
        if not line.endswith(b"\n"):
            status = self._process.wait()
            how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            raise _ChildLostError(f"the process compiling it {how}, perhaps for want of memory. It is tried again.")
        return line
