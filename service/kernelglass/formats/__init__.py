"""From files to a model. Whatever the format, a file is data: nothing in it is imported or run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kernelglass.errors import KernelglassError, ModelFileError, UnsupportedModelError
from kernelglass.formats import mlflow
from kernelglass.formats.compression import open_decompressed
from kernelglass.formats.file_names import ARRAY_ENDINGS, model_name, model_name_of
from kernelglass.formats.layout import RANGE_ENDING, at_most_one, deciding_files, is_mlflow, is_native
from kernelglass.formats.libsvm import LIBLINEAR_SIGNATURE, LIBSVM_SIGNATURE, read_libsvm
from kernelglass.formats.native import read_native
from kernelglass.formats.pickle import read_pickle
from kernelglass.formats.pieces import Choices, Role, join, pieces_in
from kernelglass.formats.skops import ZIP_SIGNATURE, read_skops
from kernelglass.model import Model
from kernelglass.parts import require, verify

_NO_CHOICES = Choices()


def read_model(path: Path, scale: Path | None = None, choices: Choices = _NO_CHOICES) -> Model:
    """A model file or a version's folder. `scale` is a LIBSVM model's range file, in place of one beside it."""
    with as_file_errors():
        files, ranges = files_read(path), []
        if is_mlflow(path):
            files = [mlflow.estimator_file(path)]
        elif is_native(path):
            _refuse_scale(scale)
            _refuse_choices(choices)
            return read_native(path)
        elif len(files) > 1 and files[-1].suffix == RANGE_ENDING:
            ranges = [files.pop()]
        if any(map(_is_libsvm, files)):
            at_most_one("model files", files, "A LIBSVM model takes only a range file beside it.")
            _refuse_choices(choices)
            with open_decompressed(files[0]) as stream:
                return _verified(read_libsvm(stream, scale or next(iter(ranges), None)))
        _refuse_scale(scale)
        read = _content if len(files) == 1 else _content_of_piece
        model = join(path, {file.name: read(file) for file in files}, choices, _content_of_piece)
        return _verified(mlflow.with_signature(model, path) if is_mlflow(path) else model)


def files_read(path: Path) -> list[Path]:
    """The deciding files, less those with a second estimator that give way to the model's own."""
    files = deciding_files(path)
    if len(files) == 1 or not path.is_dir() or is_mlflow(path) or is_native(path):
        return files
    # An estimator in a file with a model's ending comes first, then one with a shared ending or none.
    for is_ranked in (lambda file: model_name(file.name)), model_name_of:
        lesser = [file for file in files if not is_ranked(file) and file.suffix != RANGE_ENDING]
        rivals = [file for file in lesser if holds_estimator(file)]
        if rivals and any(holds_estimator(file) for file in files if is_ranked(file)):
            return [file for file in files if file not in rivals]
    return files


def holds_estimator(file: Path) -> bool:
    try:
        with as_file_errors():
            return _is_libsvm(file) or any(piece.role is Role.ESTIMATOR for piece in pieces_in(_content(file)))
    except ModelFileError:
        return False


def _is_libsvm(file: Path) -> bool:
    with open_decompressed(file, to_the_end=False) as stream:
        return stream.read(len(LIBSVM_SIGNATURE)) == LIBSVM_SIGNATURE


def _content(file: Path) -> Any:
    if file.suffix in ARRAY_ENDINGS:
        return np.empty(0)  # A loose array is never used, so its values do not matter.
    with open_decompressed(file) as stream:
        start = stream.peek(len(LIBLINEAR_SIGNATURE))
        if start.startswith(LIBLINEAR_SIGNATURE):
            raise UnsupportedModelError("a LIBLINEAR model holds no support vectors. Train with svm-train -t 0.")
        return read_skops(stream) if start.startswith(ZIP_SIGNATURE) else read_pickle(stream)


def _content_of_piece(file: Path) -> Any:
    try:
        return _content(file)
    except ModelFileError as error:
        raise type(error)(f"{file.name}: {error}") from error.__cause__


def _refuse_choices(choices: Choices) -> None:
    if flags := replace(choices, threshold=None, positive=None).flags():  # any model takes a threshold
        raise ModelFileError(f"{flags[0]} goes only with a scikit-learn file, and this is not one. Leave it out.")


def _verified(model: Model) -> Model:
    verify(model)
    known = model.profile
    require(not np.isinf([known.low, known.high]).any(), "undoing its scaling gives an infinite training value")
    return model


def _refuse_scale(scale: Path | None) -> None:
    if scale is not None:
        raise ModelFileError("a range file goes only with a LIBSVM text model, and this is not one. Leave it out.")


@contextmanager
def as_file_errors() -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except KernelglassError:
        raise
    except MemoryError as error:
        raise ModelFileError("there is not enough memory to read the file.") from error
    except OSError as error:
        raise ModelFileError(f"the file cannot be read: {error.strerror}.") from error
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        # The mappings check what they take, so what gets here may as well be a sound option that they do not know.
        raise ModelFileError(
            f"the file holds a value that cannot be read ({error!r:.120}). Either the model has an option that is "
            "not supported (docs/models.md), or the file is damaged."
        ) from error
