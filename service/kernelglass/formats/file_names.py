"""Which files are a model's, going by their names and at most their first bytes."""

import re
import stat
from functools import lru_cache
from pathlib import Path

from kernelglass.errors import ModelFileError
from kernelglass.formats.compression import open_decompressed
from kernelglass.formats.sklearn.opaque import BOOSTED, NETWORK, why_opaque

MODEL_ENDINGS = (".joblib", ".pkl", ".pickle", ".skops", ".libsvm", ".model")
# Other programs use these too (.sav is SPSS's), so such a file must begin like a pickle.
SHARED_ENDINGS = (".sav", ".p")
ARRAY_ENDINGS = (".npy", ".npz")
_COMPRESSION_ENDINGS = ("", ".gz", ".gzip", ".z", ".zlib", ".bz2", ".xz", ".lzma", ".lz4", ".zst")
_FOREIGN_ENDINGS = (".onnx", ".pmml", ".rds")
_OPAQUE_ENDINGS = {
    **dict.fromkeys((".h5", ".hdf5", ".keras", ".pt", ".pth", ".safetensors"), NETWORK),
    **dict.fromkeys((".cbm", ".ubj"), BOOSTED),
}
# Protocols 2 and later announce themselves. Before them, an object names a function, perhaps inside containers.
_PICKLE = re.compile(rb"\x80[\x02-\x05]|ccopy_?reg\n|\(+([dl]p\d+\n|ccopy_?reg\n)|[}\]]q[\x00\x01]")
_SIDE_NOTE = re.compile(
    r"(scal|mean|std|norm|encod|label|class|column|feature|vocab|thresh).*\.(json|txt|ya?ml)$|(scaler|mean|std).*\.csv$"
)
_RELEASE = re.compile(r"(?=[vV]|\d+\.)[vV]?(\d{1,9})(?:\.(\d{1,3})(?:\.(\d{1,3}))?)?", re.ASCII)


def version_number(name: str) -> int | None:
    """Of a version's folder. A release such as v1.2.3 gets 1002003, so that releases keep their order."""
    if name.isascii() and name.isdigit() and len(name) <= 18:
        return int(name)
    if release := _RELEASE.fullmatch(name):
        major, minor, patch = map(int, release.groups("0"))
        return major * 10**6 + minor * 10**3 + patch
    return None


def is_version_folder(path: Path) -> bool:
    return version_number(path.name) is not None


@lru_cache(maxsize=8192)  # the registry asks about each of its files at every look
def _without(endings: tuple[str, ...], file_name: str) -> str | None:
    for ending in (model + compression for model in endings for compression in _COMPRESSION_ENDINGS):
        if file_name.lower().endswith(ending) and not file_name.startswith("."):
            return file_name[: -len(ending)]
    return None


def model_name(file_name: str) -> str | None:
    """The name without its ending, if that ending alone makes it a model file."""
    return _without(MODEL_ENDINGS, file_name)


def model_name_of(path: Path) -> str | None:
    """A model file's name without its endings; None for any other file."""
    if name := model_name(path.name):
        return name
    name = _without(SHARED_ENDINGS, path.name) if "." in path.name else path.name
    return name if name and is_pickle(path) else None


def is_stray_pickle(path: Path) -> bool:
    """One such as scaler.bin. A backup or a copy in progress, such as scaler.pkl.bak, is not."""
    endings = MODEL_ENDINGS + SHARED_ENDINGS
    is_copy = any(suffix.lower().rstrip("~") in endings for suffix in path.suffixes)
    return bool(path.suffix) and not is_copy and not path.name.startswith(".") and is_pickle(path)


def is_pickle(path: Path) -> bool:
    try:
        status = path.stat()
    except OSError:
        return False
    return stat.S_ISREG(status.st_mode) and _begins_as_pickle(path, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=8192)
def _begins_as_pickle(path: Path, *version: int) -> bool:
    """Remembered for each `version` of the file, as the registry asks at every look."""
    try:
        with open_decompressed(path, to_the_end=False) as stream:
            return bool(_PICKLE.match(stream.read(32)))
    except (ModelFileError, OSError):
        return False


def why_not_read(path: Path) -> str | None:
    """For a file that is not read. None unless it looks like a model or a piece of one."""
    name = path.name.lower()
    if model_name_of(path):
        return "the folder's model is complete without it. Give it a folder of its own, or use kernelglass import."
    if kind := _OPAQUE_ENDINGS.get(path.suffix.lower()):
        return f"its format is not supported, and usually holds {kind}. {why_opaque(kind)}"
    if is_pickle(path):
        return "it is a pickle, but its ending is not a model's. To serve it, rename it to end in .pkl."
    if _without(SHARED_ENDINGS, name):
        return "it cannot be read, or is not a pickle. Save the model with joblib.dump."
    if name.endswith(_FOREIGN_ENDINGS):
        return "its format is not supported (docs/models.md). Save the scikit-learn model with joblib.dump."
    if name.endswith(ARRAY_ENDINGS) or _SIDE_NOTE.search(name):
        return "loose arrays and settings are not read. If a model needs it, see docs/bring-your-own-model.md."
    return None
