"""From files to a model. Whatever the format, a file is data: nothing in it is imported or run."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from kernelglass.core.parts import require, verify
from kernelglass.errors import ModelFileError
from kernelglass.formats import mlflow, mlserver
from kernelglass.formats.compression import open_decompressed
from kernelglass.formats.contents import as_file_errors, content_of, content_of_piece, holds_estimator, is_libsvm_file
from kernelglass.formats.file_names import model_name_of
from kernelglass.formats.layout import at_most_one, is_mlflow, is_native, own_files, strays_of
from kernelglass.formats.libsvm import read_libsvm
from kernelglass.formats.libsvm.ranges import RANGE_ENDING
from kernelglass.formats.native import read_native
from kernelglass.formats.pieces import Choices, join
from kernelglass.formats.strays.finding import Stray, Tie
from kernelglass.formats.strays.needs import Needs
from kernelglass.formats.strays.step_files import Kind
from kernelglass.formats.strays.verdict import can_be_joined, is_lacking, refusal
from kernelglass.model import Model

__all__ = ["as_file_errors", "files_read", "holds_estimator", "read_model"]

_NO_CHOICES = Choices()


def read_model(path: Path, scale: Path | None = None, choices: Choices = _NO_CHOICES) -> Model:
    """A model file or a version's folder. `scale` is a LIBSVM model's range file, in place of one beside it."""
    with as_file_errors():
        files = _without_rivals(path)
        model = _read_whole(path, files, scale, choices)
        for settings in mlserver.settings_files(path):
            model = mlserver.with_settings(model, settings, path, files)
        return model


def _read_whole(path: Path, files: list[Path], scale: Path | None, choices: Choices) -> Model:
    if is_native(path) and not is_mlflow(path):
        _refuse_scale(scale)
        _refuse_choices(choices)
        return read_native(path)
    strays = strays_of(path, own_files(path))
    chosen = {*choices.before, choices.labels, choices.target_scaler} - {file.name for file in files}
    files = files + [stray.path for stray in strays if stray.path.name in chosen and can_be_joined(stray)]
    needs = _read(path, files, scale, choices)
    lacking = [stray for stray in strays if stray.path not in files and is_lacking(stray, needs, path)]
    return _with_strays(path, files, lacking, needs) if lacking else needs.model


def _with_strays(path: Path, files: list[Path], lacking: list[Stray], needs: Needs) -> Model:
    if needs.is_libsvm and [(stray.kind, stray.tie) for stray in lacking] == [(Kind.RANGES, Tie.INSIDE)]:
        return _read(path, files, lacking[0].path, needs.choices).model
    for stray in lacking:
        is_namesake = any(file.name == stray.path.name for file in files)
        if needs.is_libsvm or is_mlflow(path) or is_namesake or not can_be_joined(stray):
            raise refusal(stray, needs, path)
        files = [*files, stray.path]
    return _read(path, files, None, needs.choices).model


def _read(path: Path, files: list[Path], scale: Path | None, choices: Choices) -> Needs:
    if is_mlflow(path):
        files = [mlflow.estimator_file(path)]
    ranges = [file for file in files[1:] if file.suffix == RANGE_ENDING]
    files = [file for file in files if file not in ranges]
    if any(map(is_libsvm_file, files)):
        at_most_one("model files", files, "A LIBSVM model takes only a range file beside it.")
        _refuse_choices(choices)
        with open_decompressed(files[0]) as stream:
            model = read_libsvm(stream, scale or next(iter(ranges), None))
            return Needs(_verified(model), {}, choices)
    _refuse_scale(scale)
    read = content_of if len(files) == 1 else content_of_piece
    contents = {file.name: read(file) for file in files}
    model = join(path, contents, choices, content_of_piece)
    if is_mlflow(path):
        model = mlflow.with_signature(model, path)
    needs = Needs(_verified(model), contents, choices)
    if ranges:
        stray = Stray(ranges[0], Kind.RANGES, Tie.INSIDE)
        if needs.lacks_kind(stray):
            raise refusal(stray, needs, path)
    return needs


def files_read(path: Path) -> list[Path]:
    """The files that the answers, or the refusal, depend on: the model's own, strays that it lacks, and MLServer's."""
    files = _without_rivals(path)
    strays = strays_of(path, own_files(path))
    with suppress(ModelFileError), as_file_errors():
        if strays:
            needs = _read(path, files, None, _NO_CHOICES)
            strays = [stray for stray in strays if is_lacking(stray, needs, path)]
    return files + [stray.path for stray in strays] + mlserver.settings_files(path)


def _without_rivals(path: Path) -> list[Path]:
    """Its own files, without an estimator under an ending that is no model's, such as model.orig beside model.pkl."""
    files = own_files(path)
    if len(files) == 1 or not path.is_dir() or is_mlflow(path) or is_native(path):
        return files
    others = [file for file in files if not model_name_of(file) and file.suffix != RANGE_ENDING]
    rivals = [file for file in others if holds_estimator(file)]
    if rivals and any(holds_estimator(file) for file in files if model_name_of(file)):
        return [file for file in files if file not in rivals]
    return files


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
