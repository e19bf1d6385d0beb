"""Which files look like saved preprocessing, going by their names and at most their first bytes."""

import re
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from pathlib import Path

from kernelglass.formats.file_names import is_stray_pickle, model_name_of
from kernelglass.formats.libsvm.ranges import RANGE_ENDING, RANGE_START
from kernelglass.formats.pieces.piece import only_reports


class Kind(Enum):
    """What a file seems to hold, as messages call it."""

    PICKLE = "preprocessing"  # its content says which
    RANGES = "range file"
    SCALER = "scaler"
    ENCODER = "encoder"
    VECTORIZER = "vectorizer"
    IMPUTER = "imputer"
    PROJECTION = "projection"
    THRESHOLD = "threshold"


_TEXT_ENDINGS = (".json", ".yaml", ".yml", ".txt", ".csv", ".tsv", ".xml", ".ini", ".cfg", ".dat")
_BINARY_ENDINGS = (".npy", ".npz", ".mat", ".h5", ".parquet", ".xlsx", ".onnx", ".pmml", ".pt", ".rds")
_TABLE_ENDINGS = (".csv", ".tsv", ".npy", ".parquet", ".xlsx")
_RANGE_ENDINGS = ("", ".txt", ".dat", ".scale", ".scaling", ".scaler", ".ranges", ".param", ".params", ".rng")
_START_BYTES = 2**18

# A tool's name is that of preprocessing wherever it stands. A hint is so only alone: pca_train.csv is data.
_TOOLS = {
    Kind.SCALER: re.compile(r"\b(\w*scal[ae]rs?|normali[sz]ers?|standardi[sz]ers?)\b"),
    Kind.ENCODER: re.compile(r"\b(?!auto)\w*encoders?\b"),
    Kind.VECTORIZER: re.compile(r"\b\w*vectori[sz]ers?\b"),
    Kind.IMPUTER: re.compile(r"\b\w*imputers?\b"),
    Kind.PICKLE: re.compile(r"\b(pre ?processors?|\w*transformers?|selectors?)\b"),
}
_HINTS = {
    Kind.SCALER: re.compile(
        r"\b(means?|stds?|stdev|mu|sigma|scaling|normali[sz]ation|standardi[sz]ation|min ?max"
        r"|(norm|scale|z ?score) (param\w*|stats|factors?|values|constants))\b"
    ),
    Kind.VECTORIZER: re.compile(r"\b(vocab|vocabulary|idf)\b"),
    Kind.PROJECTION: re.compile(r"\b(pca|svd)\b"),
    Kind.THRESHOLD: re.compile(r"\b(threshold|cutoff)\b"),
    Kind.PICKLE: re.compile(
        r"\b(sc|ss|mms|le|ohe|enc|cv|vec|vect|tf ?idf|poly|norm|scale|transforms?|pre ?process\w*|prep)\b"
    ),
}
_FILLER = re.compile(
    r"\b(model|final|best|optimal|decision|fitted|trained|train|training|saved|x|y|target|input|features?|labels?"
    r"|standard|robust|min|max|abs|one|hot|ordinal|count|column|and|var|param\w*|stats|values|components|config)\b"
)
_NOTE = re.compile(
    r"\b(notes?|readme|about|todo|logs?|plots?|compar\w+|analysis|results?|(?<!\bz )scores?|metrics?|reports?"
    r"|predictions?|test|old|backup|no|without)\b"
)
_PROSE = re.compile(rb"\D*[a-z]+ [a-z]+ [a-z]+\D*")
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")

# A setting of JSON or YAML with a number for each column, and the header of a table of them.
_LIST_UNDER = rb"""(?i)(?<![\w-])((x|features?|train|input|scaler|norm)_)?(%b)_?["']?\s*:\s*(\[\s*|-\s+)-?\d"""
_CENTERS = re.compile(_LIST_UNDER % rb"means?|mu|center|data_min")
_SPREADS = re.compile(_LIST_UNDER % rb"stds?|sigma|scales?|data_max")
_SCALER_BLOCK = re.compile(rb"""(?i)scaler\w*["']?\s*:[\s{"']*(mean|min|data_min|center)\w*["']?\s*:\s*[\[{-]""")
_SCALER_HEADER = re.compile(rb"(?i)([^,;\t\n]*[,;\t])?mean_?[,;\t](scale|std)_?\s")


@dataclass(frozen=True)
class StepFile:
    path: Path
    kind: Kind
    owner: frozenset[str]  # the words of its name that say whose it is: "churn" in churn_scaler.pkl
    hinted: bool = False  # it is preprocessing only if those words are a model's


@lru_cache(maxsize=8192)
def name_words(name: str) -> frozenset[str]:
    """Those that tell one model, and its pieces, from another."""
    words = _spaced(name)
    for pattern in *_TOOLS.values(), *_HINTS.values(), _FILLER:
        words = pattern.sub("", words)
    return frozenset(words.split())


def names_a_step(name: str) -> bool:
    return _named_kind(name) is not None


def named_kind(name: str) -> Kind | None:
    """What a pickle that holds no known step is, if its name leaves no doubt."""
    kind, hinted = _named_kind(name) or (None, False)
    return None if kind is Kind.PICKLE or (hinted and kind is Kind.PROJECTION) or _NOTE.search(_spaced(name)) else kind


def may_be_step_file(name: str) -> bool:
    """Spares a look at most files."""
    ending = Path(name).suffix.lower()
    return ending in (*_TEXT_ENDINGS, *_RANGE_ENDINGS, RANGE_ENDING) or names_a_step(name)


def step_file(path: Path, *, among_steps: bool) -> StepFile | None:
    """`among_steps`: its folder is named like preprocessing, so that its own name need not be."""
    try:
        status = path.stat()
    except OSError:
        return None
    return _step_file(path, among_steps, status.st_size, status.st_ctime_ns) if path.is_file() else None


@lru_cache(maxsize=8192)
def _step_file(path: Path, among_steps: bool, *version: int) -> StepFile | None:
    """Remembered for each `version` of the file, as the registry asks twice a second."""
    pickle_name = model_name_of(path) or (path.stem if is_stray_pickle(path) else None)
    name, ending = pickle_name or path.stem, path.suffix.lower()
    kind, hinted = _named_kind(name) or (None, False)
    owner = name_words(name)
    if pickle_name:
        return StepFile(path, Kind.PICKLE, owner, hinted and not among_steps) if kind or among_steps else None
    start = _start(path) if ending not in _BINARY_ENDINGS else b""
    if ending == RANGE_ENDING or RANGE_START.match(start):
        return StepFile(path, Kind.RANGES, owner - {"range"})
    if ending not in _TEXT_ENDINGS + _BINARY_ENDINGS or _NOTE.search(_spaced(name)):
        return None
    if _holds_scaler(start) and (kind or not only_reports(name)):
        return StepFile(path, Kind.SCALER, owner)
    if kind is None or kind is Kind.PICKLE or (ending == ".txt" and _PROSE.fullmatch(start[:2000])):
        return None
    if kind is Kind.PROJECTION and ending in _TABLE_ENDINGS and "components" not in name.lower():
        return None  # pca.csv holds the projected rows
    return StepFile(path, kind, owner, hinted)


@lru_cache(maxsize=8192)
def _named_kind(name: str) -> tuple[Kind, bool] | None:
    """With whether the name only hints at it."""
    words = _spaced(name)
    for patterns in _TOOLS, _HINTS:
        for kind, pattern in patterns.items():
            if pattern.search(words):
                return kind, patterns is _HINTS
    return None


def _spaced(name: str) -> str:
    return " ".join(_NAME_PART.findall(name)).lower()


def _holds_scaler(start: bytes) -> bool:
    has_lists = _CENTERS.search(start) and _SPREADS.search(start)
    return bool(has_lists or _SCALER_BLOCK.search(start) or _SCALER_HEADER.match(start))


def _start(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_START_BYTES)
    except OSError:
        return b""
