"""From files to a model. Whatever the format, a file is data: nothing in it is imported or run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from kernelglass.errors import KernelglassError, ModelFileError, UnsupportedModelError
from kernelglass.formats import mlflow
from kernelglass.formats.compression import open_decompressed
from kernelglass.formats.libsvm import LIBLINEAR_SIGNATURE, LIBSVM_SIGNATURE, read_libsvm
from kernelglass.formats.native import MANIFEST, native_files, read_native
from kernelglass.formats.pickle import read_pickle
from kernelglass.formats.sklearn import model_from_records
from kernelglass.formats.skops import ZIP_SIGNATURE, read_skops
from kernelglass.model import Model
from kernelglass.parts import require, verify

MODEL_ENDINGS = (".joblib", ".pkl", ".pickle", ".skops", ".libsvm", ".model")
_COMPRESSION_ENDINGS = ("", ".gz", ".gzip", ".z", ".zlib", ".bz2", ".xz", ".lzma", ".lz4", ".zst")
_RANGE_ENDING = ".range"


def model_name(file_name: str) -> str | None:
    """A model file's name without its endings; None for any other file."""
    for ending in (model + compression for model in MODEL_ENDINGS for compression in _COMPRESSION_ENDINGS):
        if file_name.lower().endswith(ending) and not file_name.startswith("."):
            return file_name[: -len(ending)]
    return None


def _model_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if model_name(path.name) and not path.is_dir())


def _is_mlflow(path: Path) -> bool:
    return path.is_dir() and (path / mlflow.DESCRIPTION).exists()


def _is_native(path: Path) -> bool:
    """Other tools write a manifest.json too. Beside a model file and no arrays, it is one of theirs."""
    return path.is_dir() and (path / MANIFEST).exists() and (len(native_files(path)) > 1 or not _model_files(path))


def holds_model(folder: Path) -> bool:
    return bool(_model_files(folder)) or _is_mlflow(folder) or _is_native(folder)


def deciding_files(path: Path) -> list[Path]:
    """The files whose content decides the answers of a model file or a version's folder. None is opened."""
    if not path.is_dir():
        beside = path.with_name((model_name(path.name) or path.stem) + _RANGE_ENDING)
        # A link that leads nowhere counts too: the model must not answer unscaled.
        return [path, beside] if beside != path and (beside.exists() or beside.is_symlink()) else [path]
    if _is_mlflow(path):
        return mlflow.mlflow_files(path)
    if _is_native(path):
        _at_most_one("model files", [path / MANIFEST, *_model_files(path)], "Keep one, or number the versions.")
        return native_files(path)
    files = _model_files(path)
    if not files:
        raise ModelFileError(f"the folder holds no model file. Their names end in {', '.join(MODEL_ENDINGS)}.")
    _at_most_one("model files", files, "Keep one, or number the versions.")
    ranges = sorted(file for file in path.iterdir() if file.suffix == _RANGE_ENDING and not file.name.startswith("."))
    _at_most_one("range files", ranges, "Keep the one that scaled the training data.")
    return files + ranges


def _at_most_one(kind: str, files: list[Path], advice: str) -> None:
    if len(files) > 1:
        raise ModelFileError(f"the folder holds several {kind} ({', '.join(file.name for file in files)}). {advice}")


def read_model(path: Path, scale: Path | None = None) -> Model:
    """A model file or a version's folder. `scale` is a LIBSVM model's range file, in place of one beside it."""
    with _as_file_errors():
        file, *others = deciding_files(path)
        if _is_mlflow(path):
            file, others = mlflow.estimator_file(path), []
        elif _is_native(path):
            _refuse_scale(scale)
            return read_native(path)
        with open_decompressed(file) as stream:
            start = stream.peek(len(LIBLINEAR_SIGNATURE))
            if start.startswith(LIBSVM_SIGNATURE):
                return _verified(read_libsvm(stream, scale or next(iter(others), None)))
            if start.startswith(LIBLINEAR_SIGNATURE):
                raise UnsupportedModelError("a LIBLINEAR model holds no support vectors. Train with svm-train -t 0.")
            _refuse_scale(scale)
            records = read_skops(stream) if start.startswith(ZIP_SIGNATURE) else read_pickle(stream)
        model = model_from_records(records)
        return _verified(mlflow.with_signature(model, path) if _is_mlflow(path) else model)


def _verified(model: Model) -> Model:
    verify(model)
    known = model.profile
    require(not np.isinf([known.low, known.high]).any(), "undoing its scaling gives an infinite training value")
    return model


def _refuse_scale(scale: Path | None) -> None:
    if scale is not None:
        raise ModelFileError("a range file goes only with a LIBSVM text model, and this is not one. Leave it out.")


@contextmanager
def _as_file_errors() -> Iterator[None]:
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
