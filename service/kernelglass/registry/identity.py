"""Two names for a version's files: a stamp, which is cheap and says when to look again, and a digest of the content."""

import errno
import hashlib
import os
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from kernelglass.errors import ModelFileError
from kernelglass.formats import files_read, mlserver
from kernelglass.formats.layout import is_mlflow, is_native, watched_files
from kernelglass.formats.libsvm.ranges import RANGE_ENDING


class ChangedError(ModelFileError):
    def __init__(self) -> None:
        super().__init__("it changed while it was being read. It can be read once the copy has finished.")


def stamp_of(path: Path) -> str:
    """Changes whenever a watched file is written, replaced or linked elsewhere, even if its mtime is kept."""
    facts, is_artifact = [], is_native(path)
    for file in watched_files(path):
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "Not a regular file")
        # An edit's hard link changes an array's ctime. A new array shows in the manifest, which has its checksum.
        changed = 0 if file.suffix == ".npy" and is_artifact else status.st_ctime_ns
        facts.append((str(file), status.st_ino, status.st_size, status.st_mtime_ns, changed))
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


@contextmanager
def steady_digest(path: Path, stamp: str, known: Mapping[Path, str] | None = None) -> Iterator[str]:
    """Give the digest of `path`, and raise ChangedError unless the files still have `stamp` when the block ends."""
    try:
        files = watched_files(path)
        _wait_for_clock_tick(files)
        _require_stamp(path, stamp)
        yield digest_of(path, known)
    finally:
        # Checked after an error too: if the files changed, that error came from a half-written file.
        _require_stamp(path, stamp)


def _require_stamp(path: Path, stamp: str) -> None:
    try:
        unchanged = stamp_of(path) == stamp
    except (OSError, ModelFileError):
        unchanged = False
    if not unchanged:
        raise ChangedError


def _wait_for_clock_tick(files: list[Path]) -> None:
    """A second write within one tick of the file system's clock would leave the stamp as it is."""
    newest = max(file.stat().st_ctime_ns for file in files)
    tick = 2.0 if newest % 10**9 == 0 else 0.02
    age = time.time() - newest / 1e9
    if abs(age) < tick:
        time.sleep(tick - age)


def digest_of(path: Path, known: Mapping[Path, str] | None = None) -> str:
    """For one file, what `sha256sum` prints; for several, the SHA-256 of their sums, one a line.

    A piece's name can decide its role, so its line has the name too, as `sha256sum` prints it.
    The files whose sums are `known` are not read.
    """
    files, sums = files_read(path), []
    in_pieces = sum(file.suffix != RANGE_ENDING for file in files) > 1 and not (is_mlflow(path) or is_native(path))
    for file in files:
        own = known[file] if known and file in known else _sum_of(file)
        sums.append(own + (f"  {file.name}" if in_pieces else ""))
    # The cache goes by digest, and inherited settings give the version no name.
    sums += ["inherited" for file in mlserver.settings_files(path) if mlserver.is_inherited(file, path)]
    if len(sums) == 1:
        return f"sha256:{sums[0]}"
    return "sha256:" + hashlib.sha256(os.fsencode("".join(f"{line}\n" for line in sums))).hexdigest()


def _sum_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
