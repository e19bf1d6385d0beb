"""Bytes from a file, a pipe, memory or a gzip archive."""

import gzip
import io
import zlib
from typing import Any, BinaryIO

from kernelglass.errors import UnreadableInputError

GZIP_SIGNATURE = b"\x1f\x8b"
_PEEKED_BYTES = 1024
_MOST_EXPANSION = 250  # tables shrink by 3 to 100 times, and gzip can reach 1,000
_FREE_BYTES = 8 << 20  # a small file may shrink by any factor


class PeekedStream(io.RawIOBase):
    """Shows its first bytes without using them up, and counts what was read."""

    def __init__(self, stream: BinaryIO | io.BufferedIOBase) -> None:
        self.stream, self.bytes_read = stream, 0
        self.total_bytes: int | None = None
        if stream.seekable():
            start = stream.tell()
            self.total_bytes = stream.seek(0, io.SEEK_END) - start
            stream.seek(start)
        self.start = self._unread = stream.read(_PEEKED_BYTES)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._unread[: len(buffer)] or self.stream.read(len(buffer))
        self._unread = self._unread[len(chunk) :]
        buffer[: len(chunk)] = chunk
        self.bytes_read += len(chunk)
        return len(chunk)


class Unpacked(io.RawIOBase):
    """What a gzip stream holds."""

    def __init__(self, packed: PeekedStream) -> None:
        self._packed, self._size = packed, 0
        self._archive = gzip.GzipFile(fileobj=io.BufferedReader(packed))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._archive.readinto(buffer)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise UnreadableInputError("The gzip data is damaged or cut short. Copy or pack the file again.") from None
        self._size += count
        if self._size > _FREE_BYTES + _MOST_EXPANSION * self._packed.bytes_read:
            raise UnreadableInputError(
                f"The gzip data expands to more than {_MOST_EXPANSION} times its size. "
                "If you trust it, unpack it with gunzip and give that file."
            )
        return count
