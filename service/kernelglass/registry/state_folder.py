"""Where a server's watcher and workers meet. It lies outside the cache, so that deleting the cache loses none of it.

kernelglass-REGISTRY-PID-TOKEN/    private; PID is the server's main process
    snapshot, memory               what the watcher has decided, and what it needs to go on
    request-ID                     what a worker waits for; the watcher removes it when that is done
    watcher.lock                   held by the watcher
    users.lock                     held in common by the workers
"""

import errno
import fcntl
import os
import pickle
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from kernelglass.registry.compiling.cache import Cache


class StateFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.snapshot, self.memory = path / "snapshot", path / "memory"
        self.watcher_lock, self.users_lock = path / "watcher.lock", path / "users.lock"

    @classmethod
    def of_server(cls, cache: Cache, main_process: int, token: str) -> "StateFolder":
        return cls(_home() / f"kernelglass-{cache.folder.name}-{main_process}-{token}")

    @classmethod
    def find(cls, cache: Cache | None = None) -> Iterator["StateFolder"]:
        """This user's: those of the servers that use `cache`, or all."""
        registry = cache.folder.name if cache else "registry-*"
        folders = map(cls, _home().glob(f"kernelglass-{registry}-*-*"))
        return (folder for folder in folders if folder._is_private())

    def join(self) -> BinaryIO:
        """Count as a user for as long as the file that is returned stays open."""
        self.path.mkdir(mode=0o700, exist_ok=True)
        if not self._is_private():
            raise PermissionError(errno.EPERM, "Another user can write to it", str(self.path))
        file = self.users_lock.open("ab")
        fcntl.flock(file, fcntl.LOCK_SH)
        return file

    def has_users(self) -> bool:
        try:
            file = try_lock(self.users_lock)
        except FileNotFoundError:
            return False
        if file:
            file.close()
        return file is None

    def remove_if_abandoned(self) -> None:
        """While the main process lives, a worker may yet come to replace the last one."""
        try:
            os.kill(int(self.path.name.split("-")[-2]), 0)
        except (ProcessLookupError, PermissionError):
            if not self.has_users():
                self.remove()

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def write(self, file: Path, value: object) -> None:
        draft = self.path / f"draft-{uuid.uuid4().hex}"
        try:
            draft.write_bytes(pickle.dumps(value))
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)

    def read(self, file: Path) -> Any:
        """None if it is not there. Only this server's own processes write here, which makes pickle safe."""
        with suppress(FileNotFoundError):
            if self._is_private():
                return pickle.loads(file.read_bytes())
        return None

    def _is_private(self) -> bool:
        try:
            status = self.path.lstat()
        except OSError:
            return False
        return status.st_uid == os.geteuid() and status.st_mode & 0o077 == 0


def try_lock(path: Path) -> BinaryIO | None:
    """The file, locked until it is closed, or None if another process has the lock."""
    file = path.open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def _home() -> Path:
    # Memory does not fill up with the disk, and a container with a read-only root still has it.
    return Path("/dev/shm" if os.access("/dev/shm", os.W_OK) else tempfile.gettempdir())
