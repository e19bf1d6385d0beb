"""The files of one version: which decide its answers, and which are passed over."""

import os
from pathlib import Path

from kernelglass.core.parts.store import ARRAY_FILE_NAME
from kernelglass.errors import ModelFileError
from kernelglass.formats import mlflow, mlserver
from kernelglass.formats.file_names import (
    ARRAY_ENDINGS,
    MODEL_ENDINGS,
    SHARED_ENDINGS,
    is_stray_pickle,
    model_name,
    model_name_of,
)
from kernelglass.formats.libsvm.ranges import RANGE_ENDING
from kernelglass.formats.native import MANIFEST, native_files
from kernelglass.formats.pieces.piece import only_reports, words_of
from kernelglass.formats.strays.finding import Stray, Tie, strays_near
from kernelglass.formats.strays.step_files import names_a_step


def _file_names(folder: Path) -> list[str]:
    """Names rather than paths, which are slow to make."""
    with os.scandir(folder) as entries:
        return sorted(entry.name for entry in entries if not entry.name.startswith(".") and not os.path.isdir(entry))


def _files(folder: Path) -> list[Path]:
    return [folder / name for name in _file_names(folder)]


def _files_with_model_endings(folder: Path) -> list[Path]:
    return [folder / name for name in _file_names(folder) if model_name(name)]


def is_mlflow(path: Path) -> bool:
    return path.is_dir() and (path / mlflow.DESCRIPTION).exists()


def is_native(path: Path) -> bool:
    """Other tools write a manifest.json too. Beside a model file and no arrays, it is one of theirs."""
    if not (path.is_dir() and (path / MANIFEST).exists()):
        return False
    return any(map(ARRAY_FILE_NAME.fullmatch, os.listdir(path))) or not any(map(model_name_of, _files(path)))


def holds_model(folder: Path) -> bool:
    return any(map(model_name_of, _files(folder))) or is_mlflow(folder) or is_native(folder)


def is_named_as_piece(file: Path) -> bool:
    """As scaler.pkl, churn_encoder.pkl and columns.pkl are, which hold no estimator."""
    name = model_name_of(file) or ""
    return names_a_step(name) or words_of(name)[-1:] in (["columns"], ["features"], ["names"])


def holds_only_pieces(folder: Path) -> bool:
    files = filter(model_name_of, _files(folder))
    return all(map(is_named_as_piece, files)) and not (is_mlflow(folder) or is_native(folder))


def deciding_files(path: Path) -> list[Path]:
    """The files that may be parts of a model file or a version's folder. None is read through."""
    files = own_files(path)
    return files + [stray.path for stray in strays_of(path, files) if stray.tie is Tie.INSIDE]


def watched_files(path: Path) -> list[Path]:
    """The deciding files, and those outside the version that may make it fail or say how it is asked."""
    files = own_files(path)
    return files + [stray.path for stray in strays_of(path, files)] + mlserver.settings_files(path)


def strays_of(path: Path, own: list[Path]) -> list[Stray]:
    """A native artifact has none: its pieces were settled when it was published."""
    return [] if is_native(path) else [stray for stray in strays_near(path) if stray.path not in own]


def own_files(path: Path) -> list[Path]:
    """The files that make up the model where everything lies in its usual place."""
    if not path.is_dir():
        beside = path.with_name((model_name(path.name) or path.stem) + RANGE_ENDING)
        # A link that leads nowhere counts too: the model must not answer unscaled.
        return [path, beside] if beside != path and (beside.exists() or beside.is_symlink()) else [path]
    if is_mlflow(path):
        return mlflow.mlflow_files(path)
    if is_native(path):
        files = [path / MANIFEST, *_files_with_model_endings(path)]
        at_most_one("model files", files, "Keep one, or number the versions.")
        return native_files(path)
    files = _files(path)
    if not any(map(model_name_of, files)):
        endings = ", ".join(MODEL_ENDINGS + SHARED_ENDINGS)
        raise ModelFileError(f"the folder holds no model file. Their names end in {endings}.")
    ranges = [file for file in files if file.suffix == RANGE_ENDING]
    at_most_one("range files", ranges, "Keep the one that scaled the training data.")
    return [file for file in files if file not in ranges and _may_be_piece(file)] + ranges


def _may_be_piece(file: Path) -> bool:
    if file.suffix in ARRAY_ENDINGS:
        return not only_reports(file.stem)
    return bool(model_name_of(file)) or is_stray_pickle(file)


def at_most_one(kind: str, files: list[Path], advice: str) -> None:
    if len(files) > 1:
        raise ModelFileError(f"the folder holds several {kind} ({', '.join(file.name for file in files)}). {advice}")
