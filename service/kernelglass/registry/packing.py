"""A model file or a version's folder as the one body that a push sends."""

import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from kernelglass.errors import ModelFileError, SettingsError
from kernelglass.formats import as_file_errors, read_model
from kernelglass.formats.file_names import is_version_folder
from kernelglass.formats.layout import holds_model, watched_files
from kernelglass.formats.native import native_files, write_native
from kernelglass.registry.locating import locate
from kernelglass.registry.scan import read_settings_file


@dataclass(frozen=True)
class Package:
    content: IO[bytes]
    filename: str | None  # None for the zip of a folder


@contextmanager
def packed(path: Path, *, without_settings: bool) -> Iterator[Package]:
    """Only the model's own files go, and not the data or secrets that may lie beside them."""
    if not without_settings:
        _refuse_to_leave_hiding_behind(Path(os.path.abspath(path)))
    with ExitStack() as stack:
        try:
            with as_file_errors():
                package = _pack(Path(os.path.abspath(path)), stack)
        except ModelFileError as error:
            raise type(error)(f"{path}: {error}") from error
        yield package


def _refuse_to_leave_hiding_behind(path: Path) -> None:
    file = locate(path).settings_file
    settings = read_settings_file(file).written
    if isinstance(settings, str) or settings.redact or not settings.explain:
        raise SettingsError(
            f"{file} may hide training data, and a push carries no settings. Put that file in the server's registry "
            "under the model's name, then push with --without-settings (in Python, without_settings=True)."
        )


def _pack(path: Path, stack: ExitStack) -> Package:
    if path.is_dir() and not holds_model(path) and any(map(is_version_folder, path.iterdir())):
        raise ModelFileError("the folder holds versions, and one is pushed at a time. Name that version's folder.")
    files = watched_files(path)
    if not all(file.is_relative_to(path) for file in files):
        # A scaler or range file lies outside. Only here can it be judged, and without it the answers could be wrong.
        model = read_model(path)
        path = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_native(model, path)
        files = native_files(path)
    if not path.is_dir():
        return Package(stack.enter_context(path.open("rb")), path.name)
    content = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with zipfile.ZipFile(content, "w", strict_timestamps=False) as archive:
        for file in sorted(set(files)):
            archive.write(file, file.relative_to(path))
    content.seek(0)
    return Package(content, None)
