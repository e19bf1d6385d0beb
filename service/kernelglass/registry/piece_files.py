"""The files of a version one by one, which tells which of its pieces have been written since."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from kernelglass.errors import ModelFileError
from kernelglass.formats.layout import deciding_files, is_mlflow, is_native
from kernelglass.registry.publication import read_publication


@dataclass(frozen=True)
class PieceFiles:
    stamps: dict[str, str] = field(default_factory=dict)  # by name; none if the format says which files belong
    native: bool = False
    may_grow: bool = False  # they lie in a folder, which was not published whole

    @classmethod
    def of(cls, path: Path) -> "PieceFiles":
        try:
            if is_mlflow(path) or is_native(path):
                return cls(native=not is_mlflow(path))
            stamps = {file.name: stamp_from(file.stat()) for file in deciding_files(path)}
            return cls(stamps, may_grow=path.is_dir() and read_publication(path) is None)
        except (OSError, ModelFileError):
            return cls()


def stamp_from(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
