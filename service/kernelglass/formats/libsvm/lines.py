"""Reading LIBSVM's text files a line at a time, with errors that name the line."""

from collections.abc import Sequence
from typing import BinaryIO

import numpy as np

from kernelglass.core.quoting import quoted
from kernelglass.errors import ModelFileError
from kernelglass.formats import limits


class Lines:
    def __init__(self, stream: BinaryIO, title: str) -> None:
        self._stream, self._title, self._number = stream, title, 0

    def next(self) -> bytes | None:
        """The next line without its outer spaces, or None at the end."""
        line = self._stream.readline(limits.MAX_LINE_BYTES)
        if not line:
            return None
        self._number += 1
        if self._number > limits.MAX_OBJECTS:
            raise limits.past_limit("lines", limits.MAX_OBJECTS)
        if len(line) == limits.MAX_LINE_BYTES:
            raise limits.past_limit("bytes in a line", limits.MAX_LINE_BYTES)
        if not line.endswith(b"\n"):  # A number cut in the middle is still a number.
            raise self.cut_short()
        return line.strip()

    def required(self) -> bytes:
        line = self.next()
        if line is None:
            raise self.cut_short()
        return line

    def numbers(self, words: Sequence[bytes], count: int | None = None) -> np.ndarray:
        if count is not None and len(words) != count:
            raise self.damaged(f"expected {count:,} numbers, found {len(words):,}")
        try:
            numbers = np.fromiter(map(float, words), np.float64, len(words))
        except ValueError as error:
            raise self.damaged("something that should be a number is not") from error
        if not np.isfinite(numbers).all():
            raise self.damaged("a number is not finite")
        return numbers

    def check_indices(self, indices: np.ndarray, least: int) -> None:
        if (indices != np.floor(indices)).any() or (np.diff(indices, prepend=least - 1) <= 0).any():
            raise self.damaged(f"feature indices must be whole numbers that ascend from {least} or more")
        if indices.size and indices[-1] > limits.MAX_FEATURE_INDEX:
            raise limits.past_limit("features", limits.MAX_FEATURE_INDEX)

    def cut_short(self) -> ModelFileError:
        return ModelFileError(f"{self._title} is cut short: it ends at line {self._number:,}. Copy it again.")

    def damaged(self, cause: str) -> ModelFileError:
        return ModelFileError(f"{self._title} is damaged at line {self._number:,}: {cause}. Copy or save it again.")


def shown(words: Sequence[bytes]) -> str:
    return quoted(b" ".join(words[:10]).decode(errors="replace"))
