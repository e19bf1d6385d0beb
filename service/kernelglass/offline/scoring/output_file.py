"""Where a command's text goes: standard output, or a file that appears whole or not at all."""

import codecs
import gzip
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO, cast

from kernelglass.core.drafts import draft_at
from kernelglass.offline.scoring import BatchError

Write = Callable[[str], None]
MayReplace = Callable[[Path], bool]
_BLOCK = 2**20
_COMPRESSION = 1  # on digits, higher levels take several times as long and save about a tenth
_NOT_TEXT = (".parquet", ".xlsx", ".xls", ".zip", ".bz2", ".xz", ".zst")


@contextmanager
def open_output(
    path: Path | None, may_replace: MayReplace, force: bool, *, for_spreadsheets: bool = False
) -> Iterator[Write]:
    """Writes UTF-8. Excel reads that only after a byte order mark, so a file for it gets one where it matters.

    Unless `force` is set, `may_replace` is asked about a file that holds anything.
    """
    if path is None or str(path) == "-" or _is_standard_output(path):
        yield _Sink(sys.stdout.buffer, "the output", for_spreadsheets and _output_is_new_file()).write
        return
    if (suffix := format_suffix(path)) in _NOT_TEXT:
        raise BatchError(f"Cannot write {path}: this output is text, not {suffix}. Give -o another name.")
    with open_bytes(path, may_replace, force) as stream:
        yield _Sink(stream, str(path), for_spreadsheets and stream.readable(), rewritable=True).write


@contextmanager
def open_bytes(path: Path, may_replace: MayReplace, force: bool) -> Iterator[BinaryIO]:
    """They are compressed if the name ends in .gz."""
    with reporting(str(path)):
        if not force and path.is_file() and path.stat().st_size and not may_replace(path):
            raise BatchError(
                f"{path} does not look like this command's own output, and what it holds would be lost. "
                "Give -o another name, or add --force to replace it."
            )
    with _replacing(path) if path.is_file() or not path.exists() else _opened(path, "wb", path) as stream:
        with _compressing(stream, path) if is_compressed(path) else nullcontext(stream) as target:
            yield target
        with reporting(str(path)):
            stream.flush()


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def format_suffix(path: Path) -> str:
    """For example .csv, for both a.csv and a.CSV.gz."""
    return (Path(path.stem) if is_compressed(path) else path).suffix.lower()


@contextmanager
def _compressing(stream: BinaryIO, path: Path) -> Iterator[BinaryIO]:
    # Without a name and a time in the header, the same rows give the same bytes.
    compressed = gzip.GzipFile("", "wb", _COMPRESSION, stream, mtime=0)
    try:
        yield cast(BinaryIO, compressed)
    finally:
        with reporting(str(path)):
            compressed.close()


class _Sink:
    def __init__(self, stream: BinaryIO, name: str, may_mark: bool, rewritable: bool = False) -> None:
        self._stream, self._name, self._may_mark, self._rewritable = stream, name, may_mark, rewritable

    def write(self, text: str) -> None:
        with reporting(self._name):
            if self._may_mark and not text.isascii():
                self._mark()
            self._may_mark = self._may_mark and self._rewritable
            self._stream.write(text.encode(errors="backslashreplace"))
            self._stream.flush()

    def _mark(self) -> None:
        """Puts a byte order mark before what is written so far, since the first accent may come late."""
        stream, self._may_mark = self._stream, False
        for start in reversed(range(0, stream.tell(), _BLOCK)):
            stream.seek(start)
            block = stream.read(_BLOCK)
            stream.seek(start + len(codecs.BOM_UTF8))
            stream.write(block)
        stream.seek(0)
        stream.write(codecs.BOM_UTF8)
        stream.seek(0, os.SEEK_END)


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(path))  # replace the file that a link points to, not the link
    if target.exists() and not os.access(target, os.W_OK):
        raise BatchError(f"Cannot write {path}: it is read-only.")
    with draft_at(target.with_name(f".kernelglass-{secrets.token_hex(6)}.tmp")) as draft:
        with _opened(draft, "x+b", path) as stream:
            with suppress(OSError):  # there is no earlier file, or the disk has no permissions
                shutil.copymode(target, draft)
            yield stream
            with reporting(str(path)):
                os.fsync(stream.fileno())
        with reporting(str(path)):
            draft.replace(target)


@contextmanager
def _opened(path: Path, mode: str, known_as: Path) -> Iterator[BinaryIO]:
    with reporting(str(known_as)):
        stream: BinaryIO = open(path, mode)  # type: ignore[assignment]  # noqa: SIM115
    try:
        yield stream
    finally:
        with suppress(OSError):  # every write is flushed, so this could only repeat a failure
            stream.close()


@contextmanager
def reporting(name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # the reader has had enough, as `head` does, which needs no message
    except OSError as error:
        raise BatchError(f"Cannot write {name}: {error.strerror or error}.") from None


def _is_standard_output(path: Path) -> bool:
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno()))
    return False


def _output_is_new_file() -> bool:
    with suppress(OSError):
        status = os.fstat(sys.stdout.fileno())
        return stat.S_ISREG(status.st_mode) and status.st_size == 0
    return False
