"""Bytes from a file, a pipe or memory, and the text in them."""

import codecs
import io
import json
from collections.abc import Iterator
from typing import Any, BinaryIO

from kernelglass.errors import UnreadableInputError

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    b"\x1f\x8b": "compressed with gzip",
    b"PAR1\x15": "a Parquet file",
    b"%PDF-": "a PDF file",
}
_ADVICE = "Save it as CSV, .xlsx or JSON Lines."
_WINDOWS_1252 = "kernelglass.windows-1252"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252"), error.end


# Bytes that are not UTF-8 are read as Windows-1252 when they turn up, which may be a gigabyte into a pipe.
codecs.register_error(_WINDOWS_1252, _as_windows_1252)


class PeekedStream(io.RawIOBase):
    """Shows its first bytes without using them up, and counts what was read."""

    def __init__(self, stream: BinaryIO) -> None:
        self.stream, self.bytes_read = stream, 0
        self.total_bytes: int | None = None
        if stream.seekable():
            start = stream.tell()
            self.total_bytes = stream.seek(0, io.SEEK_END) - start
            stream.seek(start)
        self.start = self._unread = stream.read(8)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk, self._unread = self._unread or self.stream.read(len(buffer)), b""
        buffer[: len(chunk)] = chunk
        self.bytes_read += len(chunk)
        return len(chunk)

    def lines(self) -> Iterator[str]:
        """Each with its own line end."""
        for signature, what in _OTHER_FORMATS.items():
            if self.start.startswith(signature):
                raise UnreadableInputError(f"The data is {what}. {_ADVICE}")
        encoding = json.detect_encoding(self.start)
        errors = _WINDOWS_1252 if encoding.startswith("utf-8") else "strict"
        number = 0
        try:
            for number, line in enumerate(io.TextIOWrapper(io.BufferedReader(self), encoding, errors, newline=""), 1):
                if "\0" in line:
                    raise UnreadableInputError(f"line {number}: this is binary data and no text. {_ADVICE}")
                if line != "\x1a":  # with which `copy` on Windows ends a file
                    yield line
        except UnicodeError:
            raise UnreadableInputError(
                f"The data from line {number + 1} on is not UTF-8, UTF-16 or Windows-1252 text. {_ADVICE}"
            ) from None
