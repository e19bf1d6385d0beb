"""From files to a model. Whatever the format, a file is data: nothing in it is imported or run."""

from pathlib import Path

import numpy as np

from kernelglass.errors import KernelglassError, ModelFileError
from kernelglass.formats.compression import open_decompressed
from kernelglass.formats.pickle import read_pickle
from kernelglass.formats.sklearn import model_from_records
from kernelglass.model import Model
from kernelglass.parts import verify

MODEL_ENDINGS = (".joblib", ".pkl", ".pickle", ".skops", ".libsvm", ".model")
_COMPRESSION_ENDINGS = ("", ".gz", ".gzip", ".z", ".zlib", ".bz2", ".xz", ".lzma", ".lz4", ".zst")


def model_name(file_name: str) -> str | None:
    """A model file's name without its endings; None for any other file."""
    for ending in (model + compression for model in MODEL_ENDINGS for compression in _COMPRESSION_ENDINGS):
        if file_name.lower().endswith(ending) and not file_name.startswith("."):
            return file_name[: -len(ending)]
    return None


def _model_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if model_name(path.name) and not path.is_dir())


def holds_model(folder: Path) -> bool:
    return bool(_model_files(folder))


def deciding_files(path: Path) -> list[Path]:
    """The files whose content decides the answers of a model file or a version's folder."""
    if not path.is_dir():
        return [path]
    files = _model_files(path)
    if not files:
        raise ModelFileError(f"the folder holds no model file. Their names end in {', '.join(MODEL_ENDINGS)}.")
    if len(files) > 1:
        names = ", ".join(file.name for file in files)
        raise ModelFileError(f"the folder holds several model files ({names}). Keep one, or number the versions.")
    return files


def read_model(path: Path) -> Model:
    try:
        with open_decompressed(deciding_files(path)[0]) as stream:
            records = read_pickle(stream)
        with np.errstate(all="ignore"):
            model = model_from_records(records)
            verify(model)
        return model
    except KernelglassError:
        raise
    except OSError as error:
        raise ModelFileError(f"the file cannot be read: {error.strerror}.") from error
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        # The mappings check what they take, but a damaged file can hold anything anywhere.
        raise ModelFileError(f"the file is damaged: it holds a value that makes no sense ({error!r:.120}).") from error
