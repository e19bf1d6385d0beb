"""A worker's end of the watcher process. Whichever worker finds none running starts one."""

import logging
import os
import subprocess
import sys
import time
import uuid
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from kernelglass import __version__
from kernelglass.core.context import CONTEXT
from kernelglass.core.settings import Settings, variable_of
from kernelglass.registry.compiling.cache import Cache
from kernelglass.registry.compiling.compiler import child_environment
from kernelglass.registry.snapshot import Snapshot
from kernelglass.registry.state_folder import StateFolder, try_lock
from kernelglass.registry.watcher import Request

logger = logging.getLogger("kernelglass")

_CHECK_SECONDS = 1.0  # between checks that the watcher lives
_PATIENCE_SECONDS = 30.0  # of a request that waits for the watcher
_PAUSE_SECONDS = 0.02


class WatcherLink:
    def __init__(self, settings: Settings, cache: Cache) -> None:
        self._settings, self._cache = settings, cache
        self._root = os.path.abspath(settings.models)
        self._maker = os.getpid()
        self._folder = StateFolder.of_server(cache, self._maker, uuid.uuid4().hex)
        weakref.finalize(self, _remove_in, self._maker, self._folder)
        self._membership: BinaryIO | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._snapshot = Snapshot()
        self._signature: tuple[int, int] | None = None
        self._check_at = 0.0
        self._has_given_up = self._is_stopped = False

    @property
    def snapshot(self) -> Snapshot:
        """The latest, for the price of one `stat`. It waits for the first look of a watcher that is starting."""
        if self._is_stopped:
            return self._snapshot
        self._keep_watcher_alive()
        if not self._read_snapshot() and not self._has_given_up:
            self._has_given_up = not self._wait_until(self._read_snapshot, _PATIENCE_SECONDS)
        return self._snapshot

    def fulfil(self, request: Request) -> None:
        if self._is_stopped:
            return
        self._keep_watcher_alive()
        file = self._folder.path / f"request-{uuid.uuid4().hex}"
        self._folder.write(file, request)
        seconds = _PATIENCE_SECONDS + (0 if request.lost_digest else self._settings.compile_seconds)
        if not self._wait_until(lambda: not file.exists(), seconds):
            file.unlink(missing_ok=True)

    def joined_folder(self) -> Path:
        self._keep_watcher_alive()
        return self._folder.path

    def stop(self) -> None:
        """The watcher ends once every worker has stopped or died."""
        self._is_stopped = True
        if self._membership:
            self._membership.close()

    def _wait_until(self, condition: Callable[[], bool], seconds: float) -> bool:
        return CONTEXT.get().connection.run_in_thread(lambda: self._poll(condition, seconds))

    def _poll(self, condition: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline or self._is_stopped:
                return False
            time.sleep(_PAUSE_SECONDS)
            self._keep_watcher_alive()
        return True

    def _read_snapshot(self) -> bool:
        try:
            status = os.stat(self._folder.snapshot)
        except OSError:
            return False
        signature = status.st_ino, status.st_mtime_ns
        if signature != self._signature:
            snapshot = self._folder.read(self._folder.snapshot)
            if snapshot is None:
                return False
            self._snapshot, self._signature, self._has_given_up = snapshot, signature, False
        return True

    def _keep_watcher_alive(self) -> None:
        if time.monotonic() < self._check_at:
            return
        self._check_at = time.monotonic() + _CHECK_SECONDS
        try:
            if self._membership is None or os.fstat(self._membership.fileno()).st_nlink == 0:
                self._join()
            if lock := try_lock(self._folder.watcher_lock):
                with lock:
                    self._start_watcher(lock)
        except OSError as error:
            logger.error("The registry's watcher cannot be started: %s. What is loaded keeps serving.", error)
            self._has_given_up = True

    def _join(self) -> None:
        for folder in StateFolder.find():
            folder.remove_if_abandoned()
        # Without --preload each of gunicorn's workers makes its own app, and only their parent is common to them.
        if os.getpid() == self._maker and os.environ.get("SERVER_SOFTWARE", "").startswith("gunicorn"):
            self._folder = StateFolder.of_server(self._cache, os.getppid(), _birth_of(os.getppid()))
        self._membership = self._folder.join()
        weakref.finalize(self, self._membership.close)

    def _start_watcher(self, lock: BinaryIO) -> None:
        """It inherits the lock, so no other worker starts a second one meanwhile."""
        self._folder.snapshot.unlink(missing_ok=True)  # nobody has kept it up to date
        limits = self._settings.compile_seconds, self._settings.compile_memory_bytes
        arguments = __version__, self._folder.path, self._root, self._cache.folder, *limits
        environment = child_environment()
        environment.pop(variable_of("api_keys"), None)
        if self._process:
            self._process.poll()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "kernelglass.registry.watcher_process", *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[lock.fileno()],
            env=environment,
            start_new_session=True,  # signals are for the server
        )


def snapshots_of_servers(settings: Settings) -> list[Snapshot]:
    """Those of the servers that run on this machine with the same folder and cache."""
    folders = StateFolder.find(Cache.for_registry(settings.models, settings.cache_dir))
    snapshots = [folder.read(folder.snapshot) for folder in folders if folder.has_users()]
    return [snapshot for snapshot in snapshots if snapshot]


def _birth_of(process: int) -> str:
    """Tells a process from an earlier one with its id, as in a container that was restarted. Only Linux says."""
    with suppress(OSError):
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[19]
    return "0"


def _remove_in(process: int, folder: StateFolder) -> None:
    if os.getpid() == process:  # and not a worker that was forked from it
        folder.remove()
