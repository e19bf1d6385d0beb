"""The bytes of a pickle, and what to say when they are not one."""

from typing import BinaryIO

from kernelglass.errors import ModelFileError
from kernelglass.formats import limits

_CHUNK = 2**20
_FIRST_INSTRUCTIONS = {bytes([code]) for code in b"\x80c(}])FGIJKLMNSUVX"}
_SAVE_IT = "Save the fitted model with joblib.dump(model, 'model.joblib')."
_OTHER_FORMATS: dict[bytes | tuple[bytes, ...], str] = {
    b"version https://git-lfs": "a Git LFS pointer, not the model itself. Fetch the model with `git lfs pull`.",
    (b"<!doctype", b"<html", b"<?xml"): "an HTML or XML page, not a model. Download the raw file, not its page.",
    b"pk\x03\x04": f"a zip archive, not a pickle. {_SAVE_IT}",
    b"\x93numpy": f"a single NumPy array, not a model. {_SAVE_IT}",
    b"\x89hdf": f"an HDF5 file, not a pickle. {_SAVE_IT}",
}


class MalformedError(ValueError):
    """Something that no pickler writes. The message is fit for the user."""


class ByteReader:
    """Reads exact amounts, and takes memory only for bytes that have really arrived."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._start = stream.read(256)
        self._buffer, self._offset = self._start, 0
        self._fetched = len(self._start)

    def read(self, size: int) -> bytes:
        end = self._offset + size
        if self._offset <= end <= len(self._buffer):
            data, self._offset = self._buffer[self._offset : end], end
            return data
        return bytes(self.read_block(size))

    def read_block(self, size: int) -> bytearray:
        """Bytes that an array can use in place."""
        if size < 0:
            raise MalformedError("a length is negative")
        block = bytearray()
        while True:
            piece = self._buffer[self._offset : self._offset + size - len(block)]
            self._offset += len(piece)
            block += piece
            if len(block) == size:
                return block
            self._refill()

    def read_line(self) -> bytes:
        line = bytearray()
        while (end := self._buffer.find(b"\n", self._offset)) < 0:
            line += self._buffer[self._offset :]
            if len(line) > limits.MAX_LINE_BYTES:
                raise MalformedError("a line does not end")
            self._refill()
        return bytes(line) + self.read(end + 1 - self._offset)[:-1]

    def has_another_pickle(self) -> bool:
        """Whether what follows begins like one. Padding and a line break do not."""
        if self._offset == len(self._buffer):
            self._buffer, self._offset = self._stream.read(_CHUNK), 0
            self._fetched += len(self._buffer)
        return self._buffer[self._offset : self._offset + 1] in _FIRST_INSTRUCTIONS

    def _refill(self) -> None:
        self._buffer, self._offset = self._stream.read(_CHUNK), 0
        self._fetched += len(self._buffer)
        if not self._buffer:
            raise self._not_a_pickle() or ModelFileError(
                f"the file is cut short or damaged: it ends after {self._fetched:,} bytes, "
                "in the middle of the model. Copy or save it again."
            )
        if self._fetched > limits.MAX_BYTES:
            raise limits.past_limit("bytes", limits.MAX_BYTES)

    def damaged(self, error: Exception) -> ModelFileError:
        cause = error if isinstance(error, MalformedError) else "its parts do not fit together"
        return self._not_a_pickle() or ModelFileError(f"the file is damaged: {cause}. Copy or save it again.")

    def _not_a_pickle(self) -> ModelFileError | None:
        """What a file that failed to read seems to be instead."""
        if not self._start:
            return ModelFileError("the file is empty. Copy or save it again.")
        # Protocols 2 and later announce themselves; before them, an object begins by naming a function.
        if self._start.startswith((b"\x80", b"ccopy_reg\n", b"ccopyreg\n")):
            return None
        start = self._start.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
        for signature, description in _OTHER_FORMATS.items():
            if start.startswith(signature):
                return ModelFileError(f"the file is {description}")
        if all(byte >= 32 or byte in b"\t\r\n" for byte in start):
            return ModelFileError(f"the file is text, such as CSV or JSON, and not a readable pickle. {_SAVE_IT}")
        return ModelFileError(f"the file is not a pickle or joblib file, or is damaged. {_SAVE_IT}")
