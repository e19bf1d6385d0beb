"""Which files look like saved preprocessing, going by their names and at most their first bytes."""

import re
import stat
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
    TARGET = "transform of the target"
    THRESHOLD = "threshold"


_TEXT_ENDINGS = (".json", ".yaml", ".yml", ".toml", ".txt", ".csv", ".tsv", ".xml", ".ini", ".cfg", ".dat")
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
    r"|standard|robust|min|max|abs|one|hot|ordinal|count|column|and|var|param\w*|stats|values|components|config"
    r"|meta|metadata|info|settings)\b"
)
_NOTE = re.compile(
    r"\b(notes?|readme|about|todo|logs?|plots?|compar\w+|analysis|results?|(?<!\bz )scores?|metrics?|reports?"
    r"|predictions?|test|old|backup|no|without)\b"
)
# Scores have a mean and a deviation too. Only a tool's name outweighs these words, as in scaler_cv.json.
_SCORES = re.compile(r"\b(cv|shap|leaderboard|benchmarks?|curves?|timings?|latency)\b")
_PROSE = re.compile(rb"(?=\D*[a-z] [a-z]+ [a-z])\D*")
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")

# A setting of JSON, YAML or TOML with a number for each column, and the header of a table of them.
_LIST_UNDER = rb"""(?i)(?<![\w-])((x|features?|train|input|scaler|norm)_)?(%b)_?["']?\s*[:=]\s*(\[\s*|-\s+)-?\d"""
_CENTERS = re.compile(_LIST_UNDER % rb"means?|mu|center|data_min")
_SPREADS = re.compile(_LIST_UNDER % rb"stds?|sigma|scales?|data_max")
_SCALER_BLOCK = re.compile(rb"""(?i)scaler\w{0,20}["']?\s*:[\s{"']*(mean|min|data_min|center)\w*["']?\s*:\s*[\[{-]""")
_SCALER_HEADER = re.compile(rb"(?i)(?!model|fold|metric)([^,;\t\n]*[,;\t])?mean_?[,;\t](scale|std)_?\s")
_PAIR = re.compile(rb"""(?i)\b(mean|min)_?["']?\s*[:=]\s*[-+.\de]{1,40}[\s,"']+(std|scale|max)_?["']?\s*[:=]""")
_TARGET_SETTING = re.compile(
    rb"""(?i)\b(y|target)_(transform\w{0,9}["']?\s*[:=][\s"']*(np\.)?(log|ln|sqrt|box|yeo)|scale["']?\s*[:=]\s*\d)"""
)
_THRESHOLD_SETTING = re.compile(
    rb"""(?i)\b((decision|optimal|best|classification)_)?threshold["']?\s*[:=]\s*0\.(?!50*\b)\d*[1-9]"""
)
_OTHER_THRESHOLD = re.compile(rb"""(?i)(drift|selection|variance|correlation)\w{0,20}["']?[\]:][\s{"']*threshold""")
_ONE_HALF = re.compile(rb"\D*0\.50*\D*")


@dataclass(frozen=True)
class StepFile:
    path: Path
    kind: Kind
    owner: frozenset[str]  # the words of its name that say whose it is: "churn" in churn_scaler.pkl
    hinted: bool = False  # it is preprocessing only if those words are a model's


@lru_cache(maxsize=8192)
def name_words(name: str) -> frozenset[str]:
    """The words of a name that tell one model, and its pieces, from another."""
    words = _spaced(name)
    for pattern in *_TOOLS.values(), *_HINTS.values(), _FILLER:
        words = pattern.sub("", words)
    return frozenset(words.split())


def names_a_step(name: str) -> bool:
    return _named_kind(name) is not None


def named_kind(name: str) -> Kind | None:
    """What a pickle that holds no known step is, if its name leaves no doubt."""
    kind, hinted = _named_kind(name) or (None, False)
    is_vague = kind is Kind.PICKLE or (hinted and kind is Kind.PROJECTION)
    return None if is_vague or _NOTE.search(_spaced(name)) else kind


def may_be_step_file(name: str) -> bool:
    """A test of the name alone, which spares opening most files."""
    ending = Path(name).suffix.lower()
    return ending in (*_TEXT_ENDINGS, *_RANGE_ENDINGS, RANGE_ENDING) or names_a_step(name)


def steps_in(path: Path, *, among_steps: bool) -> tuple[StepFile, ...]:
    """A StepFile for each kind of step in the file. `among_steps` says that its folder is named like preprocessing."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return _steps_in(path, among_steps, status.st_size, status.st_ctime_ns) if stat.S_ISREG(status.st_mode) else ()


@lru_cache(maxsize=8192)
def _steps_in(path: Path, among_steps: bool, *version: int) -> tuple[StepFile, ...]:
    """Remembered for each `version` of the file, as the registry asks twice a second."""
    plain = Path(path.name.removesuffix(".gz"))
    pickle_name = model_name_of(path) or (path.stem if is_stray_pickle(path) else None)
    name, ending = pickle_name or plain.stem, plain.suffix.lower()
    kind, hinted = _named_kind(name) or (None, False)
    owner = name_words(name)
    if pickle_name:
        return (StepFile(path, Kind.PICKLE, owner, hinted and not among_steps),) if kind or among_steps else ()
    start = _start(path) if ending not in _BINARY_ENDINGS else b""
    if ending == RANGE_ENDING or RANGE_START.match(start):
        return (StepFile(path, Kind.RANGES, owner - {"range"}),)
    if ending not in _TEXT_ENDINGS + _BINARY_ENDINGS or _NOTE.search(_spaced(name)):
        return ()
    if (hinted or not kind) and _SCORES.search(_spaced(name)):
        return ()
    held = _kinds_held(start, is_called_so=bool(kind or among_steps)) if kind or not only_reports(name) else []
    found = [StepFile(path, each, owner) for each in held]
    if kind and kind not in held and _may_be_as_named(kind, name, ending, start):
        found.append(StepFile(path, kind, owner, hinted))
    return tuple(found)


def _may_be_as_named(kind: Kind, name: str, ending: str, start: bytes) -> bool:
    if kind is Kind.PROJECTION and ending in _TABLE_ENDINGS:
        return "components" in name.lower()  # pca.csv holds the projected rows
    if kind is Kind.THRESHOLD and _ONE_HALF.fullmatch(start):
        return False
    return kind is not Kind.PICKLE and not (ending == ".txt" and _PROSE.fullmatch(start[:2000]))


@lru_cache(maxsize=8192)
def _named_kind(name: str) -> tuple[Kind, bool] | None:
    """The kind of step that a name suggests, and whether it only hints at it."""
    words = _spaced(name)
    for patterns in _TOOLS, _HINTS:
        for kind, pattern in patterns.items():
            if pattern.search(words):
                return kind, patterns is _HINTS
    return None


def _spaced(name: str) -> str:
    return " ".join(_NAME_PART.findall(name)).lower()


def _kinds_held(start: bytes, *, is_called_so: bool) -> list[Kind]:
    """A mean and a deviation under each column's name describe data, unless the file is called preprocessing."""
    has_lists = _CENTERS.search(start) and _SPREADS.search(start)
    has_pairs = is_called_so and _PAIR.search(start)
    signs = {
        Kind.SCALER: has_lists or has_pairs or _SCALER_BLOCK.search(start) or _SCALER_HEADER.match(start),
        Kind.TARGET: _TARGET_SETTING.search(start),
        Kind.THRESHOLD: _THRESHOLD_SETTING.search(_OTHER_THRESHOLD.sub(b"", start)),
    }
    return [kind for kind, sign in signs.items() if sign]


def _start(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_START_BYTES)
    except OSError:
        return b""
