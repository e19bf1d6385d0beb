"""What one file holds, whichever format it has."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from kernelglass.core.memory import reporting_lack_of_memory
from kernelglass.errors import KernelglassError, ModelFileError, UnsupportedModelError
from kernelglass.formats.compression import open_decompressed
from kernelglass.formats.file_names import ARRAY_ENDINGS, is_pickle
from kernelglass.formats.libsvm import LIBLINEAR_SIGNATURE, LIBSVM_SIGNATURE
from kernelglass.formats.pickle import read_pickle
from kernelglass.formats.pieces import Role, pieces_in
from kernelglass.formats.pieces.written_scaler import WRITTEN_ENDINGS, read_written_scaler
from kernelglass.formats.skops import ZIP_SIGNATURE, read_skops


def content_of(file: Path) -> Any:
    if file.suffix in ARRAY_ENDINGS:
        return np.empty(0)  # A loose array is never used, so its values do not matter.
    if file.suffix.lower() in WRITTEN_ENDINGS and not is_pickle(file):
        return read_written_scaler(file)
    with open_decompressed(file) as stream:
        start = stream.peek(len(LIBLINEAR_SIGNATURE))
        if start.startswith(LIBLINEAR_SIGNATURE):
            raise UnsupportedModelError("a LIBLINEAR model holds no support vectors. Train with svm-train -t 0.")
        return read_skops(stream) if start.startswith(ZIP_SIGNATURE) else read_pickle(stream)


def content_of_piece(file: Path) -> Any:
    try:
        return content_of(file)
    except ModelFileError as error:
        raise type(error)(f"{file.name}: {error}") from error.__cause__


def holds_estimator(file: Path) -> bool:
    try:
        with as_file_errors():
            return is_libsvm_file(file) or any(piece.role is Role.ESTIMATOR for piece in pieces_in(content_of(file)))
    except ModelFileError:
        return False


def is_libsvm_file(file: Path) -> bool:
    with open_decompressed(file, to_the_end=False) as stream:
        return stream.read(len(LIBSVM_SIGNATURE)) == LIBSVM_SIGNATURE


@contextmanager
def as_file_errors() -> Iterator[None]:
    try:
        with np.errstate(all="ignore"), reporting_lack_of_memory():
            yield
    except KernelglassError:
        raise
    except OSError as error:
        raise ModelFileError(f"the file cannot be read: {error.strerror}.") from error
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        # The mappings check what they take, so what gets here may as well be a sound option that they do not know.
        raise ModelFileError(
            f"the file holds a value that cannot be read ({error!r:.120}). Either the model has an option that is "
            "not supported (docs/models.md), or the file is damaged."
        ) from error
