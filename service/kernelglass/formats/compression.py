"""Opens a model file however it was compressed, going by its content and not its name."""

import bz2
import io
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import lz4.frame

from kernelglass.errors import ModelFileError
from kernelglass.formats import limits

_CHUNK = 2**18


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class _Inflater:
    """zlib and gzip behind the interface that the bz2, lzma and lz4 decompressors share."""

    def __init__(self) -> None:
        self._zlib = zlib.decompressobj(zlib.MAX_WBITS | 32)  # 32: accept either header
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        output = self._zlib.decompress(self._zlib.unconsumed_tail + data, max_length)
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        self.needs_input = len(output) < max_length
        return output


def _lzma() -> _Decompressor:
    return lzma.LZMADecompressor(memlimit=limits.MAX_LZMA_MEMORY)


_READABLE: dict[str, tuple[tuple[bytes, ...], Callable[[], _Decompressor]]] = {
    "zlib": ((b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda"), _Inflater),
    "gzip": ((b"\x1f\x8b",), _Inflater),
    "bz2": ((b"BZh",), bz2.BZ2Decompressor),
    "xz": ((b"\xfd7zXZ",), _lzma),
    "lzma": ((b"\x5d\x00\x00",), _lzma),
    "lz4": ((b"\x04\x22\x4d\x18",), lz4.frame.LZ4FrameDecompressor),
}
_UNREADABLE = {
    "Zstandard": b"\x28\xb5\x2f\xfd",
    "7-Zip": b"7z\xbc\xaf",
    "RAR": b"Rar!\x1a",
    "Unix compress": b"\x1f\x9d",
    "the format of joblib before 0.10": b"ZF0x",
}


class _Decompressed(io.RawIOBase):
    """A compressed file's content, made a piece at a time and counted against the limit."""

    def __init__(self, file: io.BufferedReader, method: str) -> None:
        self._file, self._method = file, method
        self._decompressor = _READABLE[method][1]()
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        filled = 0
        # Fill the buffer, so that a peek at the start sees enough to tell the format.
        while filled < len(buffer):
            piece = self._next_piece(min(len(buffer) - filled, _CHUNK))
            if not piece:
                break
            buffer[filled : filled + len(piece)] = piece
            filled += len(piece)
        self._size += filled
        if self._size > limits.MAX_BYTES:
            raise limits.past_limit("bytes once decompressed", limits.MAX_BYTES)
        return filled

    def _next_piece(self, size: int) -> bytes:
        while True:
            data = b""
            if self._decompressor.eof:
                # Parallel compressors write several streams, one after the other.
                data = self._decompressor.unused_data or self._file.read(_CHUNK)
                if not data.strip(b"\0"):
                    return b""
                self._decompressor = _READABLE[self._method][1]()
            elif self._decompressor.needs_input:
                data = self._file.read(_CHUNK)
                if not data:
                    raise ModelFileError(f"the file is cut short: its {self._method} data ends early. Copy it again.")
            try:
                if piece := self._decompressor.decompress(data, size):
                    return piece
            except (zlib.error, lzma.LZMAError, OSError, RuntimeError) as error:  # The last two are bz2's and lz4's.
                raise ModelFileError(f"the file's {self._method} data is damaged ({error}). Copy it again.") from error


@contextmanager
def open_decompressed(path: Path, to_the_end: bool = True) -> Iterator["io.BufferedReader[Any]"]:
    """The file's content as a stream. With `to_the_end`, leaving the block verifies a compressed file's checksum."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise ModelFileError(f"the file cannot be opened: {error.strerror}.") from error
    with file:
        method = _compression_method(file.peek(8))
        if method is None:
            if os.fstat(file.fileno()).st_size > limits.MAX_BYTES:
                raise limits.past_limit("bytes", limits.MAX_BYTES)
            yield file
            return
        with io.BufferedReader(_Decompressed(file, method), _CHUNK) as stream:
            yield stream
            while to_the_end and stream.read(_CHUNK):  # The checksum comes last.
                pass


def _compression_method(start: bytes) -> str | None:
    for method, signature in _UNREADABLE.items():
        if start.startswith(signature):
            raise ModelFileError(
                f"the file is compressed with {method}, which is not supported. "
                f"Save it uncompressed or with one of {', '.join(_READABLE)}, as joblib.dump(..., compress=3) does."
            )
    return next((method for method, (signatures, _) in _READABLE.items() if start.startswith(signatures)), None)
