"""The layout of the cache, and the removal of what is unused. Any of it may be deleted at any moment.

CACHE/registry-KEY/     one registry folder, as compiled by one build of kernelglass, NumPy, SciPy and FAISS
    entries/DIGEST/     compiled models
    outcomes/STAMP      what came of compiling the files with that stamp: a digest or a failure
    numba/              the compiled loops, if they cannot be kept beside their source
"""

import errno
import hashlib
import math
import os
import re
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path

import numpy
import scipy

import kernelglass
from kernelglass.core.drafts import remove
from kernelglass.registry.compiling.records import read_record, write_record

_REGISTRY, _DIGEST = "registry-[0-9a-f]{24}", "sha256:[0-9a-f]{64}"
_UNUSED_SECONDS = 120  # every running watcher marks what it uses far more often
_DRAFT_SECONDS = 24 * 3600
_ABANDONED_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class CompileOutcome:
    """What came of compiling a version's files: a digest or an error."""

    digest: str = ""
    unread: list[str] = field(default_factory=list)  # the files that hold a second estimator
    error: str = ""
    is_temporary: bool = False  # otherwise the error will recur until the files change
    is_half_model: bool = False  # the files lack a step that lies with them
    limits: list[int] = field(default_factory=list)  # on time and memory
    retry_at: float = math.inf
    delay: float = 0.5  # doubles with each temporary error

    @property
    def is_due(self) -> bool:
        return time.time() >= self.retry_at


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def for_registry(cls, root: Path, cache_dir: Path | None) -> "Cache":
        key = hashlib.sha256(os.fsencode(os.path.abspath(root)) + _build()).hexdigest()[:24]
        return cls((cache_dir or _default_folder()).expanduser().absolute() / f"registry-{key}")

    def prepare(self) -> None:
        """Make the folders. They hold training data and decide answers, so no other user may read or write them."""
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        if not self._is_ours():
            raise PermissionError(errno.EPERM, "It belongs to another user")
        self.folder.chmod(0o700)
        for name in "entries", "outcomes":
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

    def folder_of(self, digest: str) -> Path:
        return self.folder / "entries" / digest.removeprefix("sha256:")

    def new_draft(self) -> Path:
        self.prepare()
        return Path(tempfile.mkdtemp(prefix=f"draft-{os.getpid()}-", dir=self.folder / "entries"))

    def drafts_of(self, process: int) -> list[Path]:
        return list((self.folder / "entries").glob(f"draft-{process}-*"))

    def outcome(self, stamp: str) -> CompileOutcome | None:
        record = read_record(self.folder / "outcomes" / stamp) if self._is_ours() else None
        return CompileOutcome(**record) if record else None

    def record(self, stamp: str, outcome: CompileOutcome) -> None:
        self.prepare()
        write_record(self.folder / "outcomes" / stamp, asdict(outcome))

    def forget(self, stamp: str) -> None:
        if stamp:
            remove(self.folder / "outcomes" / stamp)

    def mark_used(self, stamp: str, digests: Iterable[str]) -> None:
        """Keep other processes that share the cache from sweeping these away."""
        for path in self.folder / "outcomes" / stamp, *map(self.folder_of, digests):
            with suppress(OSError):
                os.utime(path)

    def sweep(self, stamps: set[str], digests: set[str]) -> None:
        """Delete what the caller does not use, and no other process has made or marked lately."""
        if not self._is_ours():
            return
        with suppress(OSError):
            os.utime(self.folder)
        used = stamps | {digest.removeprefix("sha256:") for digest in digests}
        for path in _children(self.folder / "entries") + _children(self.folder / "outcomes"):
            grace = _DRAFT_SECONDS if path.name.startswith("draft-") else _UNUSED_SECONDS
            if path.name not in used and _age(path) > grace:
                remove(path)
        for other in _children(self.folder.parent):
            if re.fullmatch(_REGISTRY, other.name) and _age(other) > _ABANDONED_SECONDS:
                remove(other)

    def digests(self) -> list[str]:
        entries = _children(self.folder / "entries") if self._is_ours() else []
        return [f"sha256:{path.name}" for path in entries if not path.name.startswith("draft-")]

    def erase(self, digests: Iterable[str]) -> None:
        """Delete these entries, also those that other builds compiled, and the drafts of children that were killed."""
        folders = [each for each in _children(self.folder.parent) if re.fullmatch(_REGISTRY, each.name)]
        caches = [cache for cache in map(Cache, folders) if cache._is_ours() and not cache.folder.is_symlink()]
        doomed = [cache.folder_of(each) for each in digests if re.fullmatch(_DIGEST, each) for cache in caches]
        doomed += [path for cache in caches for path in _children(cache.folder / "entries") if _is_dead_draft(path)]
        for path in doomed:
            remove(path)
            if os.path.lexists(path):
                raise PermissionError(errno.EPERM, "A compiled copy cannot be deleted from the cache")

    def _is_ours(self) -> bool:
        try:
            return self.folder.lstat().st_uid == os.geteuid()
        except OSError:
            return False


@cache
def _build() -> bytes:
    """Everything besides the model file that decides what compiling gives."""
    build = hashlib.sha256(f"{kernelglass.__version__} {numpy.__version__} {scipy.__version__}".encode())
    with suppress(metadata.PackageNotFoundError):
        build.update(metadata.version("faiss-cpu").encode())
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


def _is_dead_draft(path: Path) -> bool:
    if not (named := re.match(r"draft-([0-9]{1,9})-", path.name)):
        return False
    try:
        os.kill(int(named[1]), 0)
    except (ProcessLookupError, PermissionError):  # a process of ours could be signalled
        return True
    return False


def _age(path: Path) -> float:
    try:
        return time.time() - path.lstat().st_mtime
    except OSError:
        return 0.0
