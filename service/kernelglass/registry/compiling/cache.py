"""The layout of the cache, and the removal of what is unused. Any of it may be deleted at any moment.

CACHE/registry-KEY/     one registry folder, as compiled by one build of kernelglass, NumPy and SciPy
    entries/DIGEST/     compiled models
    outcomes/STAMP      what came of compiling the files with that stamp: a digest or a failure
    leases/ID           what a running worker uses
    numba/              the compiled loops, if they cannot be kept beside their source
    lock                held to compile and to sweep
"""

import errno
import hashlib
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy
import scipy
from filelock import FileLock

import kernelglass
from kernelglass.core.drafts import remove
from kernelglass.registry.compiling.records import read_record, write_record

_LEASE_SECONDS = 60
_ABANDONED_SECONDS = 7 * 24 * 3600


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def for_registry(cls, root: Path, cache_dir: Path | None) -> "Cache":
        key = hashlib.sha256(os.fsencode(root) + _build()).hexdigest()[:24]
        return cls((cache_dir or _default_folder()).expanduser().absolute() / f"registry-{key}")

    def prepare(self) -> None:
        """Make the folders. They hold training data and decide answers, so no other user may read or write them."""
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        if not self._is_ours():
            raise PermissionError(errno.EPERM, "It belongs to another user")
        self.folder.chmod(0o700)
        for name in "entries", "outcomes", "leases":
            (self.folder / name).mkdir(mode=0o700, exist_ok=True)

    def keep_machine_code(self) -> None:
        """On a read-only installation, let Numba compile once for all workers. Call it before Numba is imported."""
        if os.access(Path(kernelglass.__file__).parent, os.W_OK):
            return
        with suppress(OSError):
            self.prepare()
            # Numba runs what it finds there, and whoever owns the parent folder could replace ours.
            if self.folder.parent.stat().st_uid in (0, os.geteuid()):
                os.environ.setdefault("NUMBA_CACHE_DIR", str(self.folder / "numba"))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Raises filelock.Timeout at once if another process or thread holds the lock."""
        self.prepare()
        with FileLock(self.folder / "lock", timeout=0):
            yield

    def folder_of(self, digest: str) -> Path:
        return self.folder / "entries" / digest.removeprefix("sha256:")

    def outcome(self, stamp: str) -> dict[str, Any] | None:
        return read_record(self.folder / "outcomes" / stamp) if self._is_ours() else None

    def record(self, stamp: str, outcome: dict[str, Any]) -> None:
        self.prepare()
        write_record(self.folder / "outcomes" / stamp, outcome)

    def forget(self, stamp: str) -> None:
        remove(self.folder / "outcomes" / stamp)

    def renew_lease(self, holder: str, lease: dict[str, Any]) -> None:
        self.prepare()
        write_record(self.folder / "leases" / holder, lease)

    def end_lease(self, holder: str) -> None:
        remove(self.folder / "leases" / holder)

    def leases(self) -> list[dict[str, Any]]:
        """The leases in force, newest first."""
        paths = sorted(_children(self.folder / "leases"), key=_age) if self._is_ours() else []
        return [lease for path in paths if _age(path) < _LEASE_SECONDS and (lease := read_record(path))]

    def sweep(self, stamps: set[str], digests: set[str]) -> None:
        """Delete what neither the caller nor any lease refers to. Does nothing while someone is compiling."""
        with suppress(OSError), self.locked():
            os.utime(self.folder)
            for lease in self.leases():
                stamps, digests = stamps | set(lease["stamps"]), digests | set(lease["digests"])
            unused = set(_children(self.folder / "entries")) - {self.folder_of(digest) for digest in digests}
            if unused:  # some may be compiled and not yet mapped
                unused -= {self.folder_of((self.outcome(stamp) or {}).get("digest", "")) for stamp in stamps}
            unused.update(path for path in _children(self.folder / "outcomes") if path.name not in stamps)
            unused.update(path for path in _children(self.folder / "leases") if _age(path) > _LEASE_SECONDS)
            for other in _children(self.folder.parent):
                if re.fullmatch("registry-[0-9a-f]{24}", other.name) and _age(other) > _ABANDONED_SECONDS:
                    unused.add(other)
            for path in unused:
                remove(path)

    def _is_ours(self) -> bool:
        try:
            return self.folder.lstat().st_uid == os.geteuid()
        except OSError:
            return False


@cache
def _build() -> bytes:
    """Everything besides the model file that decides what compiling gives."""
    build = hashlib.sha256(f"{kernelglass.__version__} {numpy.__version__} {scipy.__version__}".encode())
    for source in sorted(Path(kernelglass.__file__).parent.rglob("*.py")):
        with suppress(OSError):
            build.update(source.read_bytes())
    return build.digest()


def _default_folder() -> Path:
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kernelglass"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    # A container's user often has no home to write in.
    return Path(tempfile.gettempdir()) / f"kernelglass-{os.geteuid()}"


def _children(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _age(path: Path) -> float:
    try:
        return time.time() - path.lstat().st_mtime
    except OSError:
        return 0.0
