"""The things that a model's files hold, each with the name that it was saved under and the role that it may play."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import issparse

from kernelglass.core.quoting import clipped
from kernelglass.formats.records import Name, Record
from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.formats.sklearn.readers import readers
from kernelglass.formats.sklearn.steps.transformers import PIPELINES, TRANSFORMERS, pipeline_steps
from kernelglass.formats.sklearn.wrappers import layers

_LABEL_ENCODER = "sklearn.preprocessing._label.LabelEncoder"
_PREDICTOR = re.compile(r"(Classifier|Regressor|Regression|SV[CRM]|NB|Booster|Forest|Ridge|Lasso|ElasticNet)(CV)?$")
_HARMLESS = ("datetime.", "pathlib.", "uuid.", "pandas._libs.tslibs.", "sklearn.model_selection._split.")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# What a name says of plain numbers: that they only report on the fit, or that the answer may depend on them.
_REPORT = re.compile(
    r"\b((?<!\bz )scores?|acc|accurac\w+|precision|recall|f|auc|roc|r?mse|mae|r|metrics?|confusion|cm|cv|report"
    r"|loss|errors?|importances?|history|grid|version|timestamp|shape|performance|evaluation|results?|distribution"
    r"|counts?|(best|hyper|model) ?param\w*|[xy] (train|test|val|pred)$)\b"
)
_ARITHMETIC = re.compile(
    r"\b(means?|stds?|mu|sigma|medians?|scal\w+|norm\w*|offset|shift|divisor|factor|fill\w*|impute\w*|log|use log"
    r"|z ?scores?|(min|max)s?(?! (iter|features|df|depth|samples)))\b"
)
# Such a name is that of arithmetic even among results. Without the prefix, one number may be the mean of some scores.
_STATISTIC = re.compile(r"((x|y|features?|target) )?(means?|stds?|mu|sigma|scales?|mins?|maxs?)")
_TRANSFORM = re.compile(r"\b(transform\w*|target|y)\b")
_CURVE = re.compile(r"(np\.)?(log(1p|2|10)?|ln|sqrt|box.?cox|yeo.?johnson)", re.IGNORECASE)
_THRESHOLD = re.compile(r"\b(thr|thresh\w*|cutoff)\b")


class Role(Enum):
    ESTIMATOR = auto()
    TRANSFORMER = auto()
    CODES = auto()  # a label encoder, or a dict between values and whole numbers
    NAMES = auto()  # a list of strings
    NUMBERS = auto()  # such as a mean or a threshold, with nothing to say how it was used
    UNKNOWN = auto()  # an object or a function that we cannot run
    NOTE = auto()


@dataclass(frozen=True, eq=False)
class Piece:
    file: str  # empty if the model has only one
    keys: tuple[str, ...]
    value: Any

    @property
    def label(self) -> str:
        return clipped(":".join(filter(None, (self.file, "/".join(self.keys)))), 200)

    @cached_property
    def words(self) -> list[str]:
        """The words of its name, which is the innermost key that is no position, or else its file's name."""
        return next(filter(None, map(words_of, reversed((self.file.partition(".")[0], *self.keys)))), [])

    @property
    def fitted(self) -> Fitted:
        return Fitted(self.value, (self.label,) if self.label else ())

    def __str__(self) -> str:
        kind = self.fitted.title if isinstance(self.value, Record) else type(self.value).__name__
        return f'"{self.label}" ({kind})'

    @cached_property
    def codes(self) -> dict[int, Any] | None:
        """What each code stands for, if it is a label encoder or a map of codes."""
        value = self.value
        if isinstance(value, Record) and value.name == _LABEL_ENCODER:
            return dict(enumerate(np.asarray(self.fitted["classes_"]).tolist()))
        if not isinstance(value, dict) or len(value) < 2:
            return None
        if all(isinstance(each, str) for each in value.values()):
            whole = all(re.fullmatch(r"-?\d{1,9}", str(key)) for key in value)
            return {int(key): each for key, each in value.items()} if whole else None
        if not all(isinstance(key, str) and type(code) is int for key, code in value.items()):
            return None
        codes = {code: key for key, code in value.items()}
        counting = sorted(codes) in (list(range(len(value))), list(range(1, len(value) + 1)), [-1, 1])
        called_so = re.search("map|label|class|cod", " ".join(self.words))
        return codes if len(codes) == len(value) and (counting or called_so) and not self.is_report else None

    @cached_property
    def role(self) -> Role:
        value = self.value
        if self.codes is not None:
            return Role.CODES
        role = _role_of_object(self.fitted) if isinstance(value, Record) else None
        if role:
            return role
        if _all_are(value, str):
            return Role.NAMES
        if isinstance(value, str):
            return Role.NUMBERS if _CURVE.fullmatch(value) and self._says(_TRANSFORM) else Role.NOTE
        if value is None or value is False:
            return Role.NOTE
        is_number = isinstance(value, int | float)
        name = " ".join(self.words)
        statistic = _STATISTIC.fullmatch(name)
        if statistic and (statistic[1] or not is_number):
            return Role.NUMBERS
        if is_number and _THRESHOLD.search(name):
            return Role.NUMBERS
        if self.is_report:
            return Role.NOTE
        if is_number:
            return Role.NUMBERS if self._says(_ARITHMETIC) or self._says(_THRESHOLD) else Role.NOTE
        if isinstance(value, Record | Name | bytes):
            return Role.NUMBERS if getattr(value, "name", "").startswith(("pandas.", "numpy.nd")) else Role.UNKNOWN
        return Role.NUMBERS if issparse(value) or isinstance(value, np.ndarray | list | tuple) else Role.NOTE

    @property
    def is_threshold(self) -> bool:
        # In (model, 0.35) the number is too low to be a score worth saving for two classes.
        if isinstance(self.value, float) and self.keys and all(map(str.isdigit, self.keys)) and not self.is_report:
            return 0 < self.value < 0.5 or self._says(_THRESHOLD)
        return self.role is Role.NUMBERS and isinstance(self.value, int | float) and self._says(_THRESHOLD)

    @property
    def is_report(self) -> bool:
        return self._says(_REPORT)

    def _says(self, pattern: re.Pattern[str]) -> bool:
        names = (*self.keys, *([] if self.keys and words_of(self.keys[0]) else [self.file.partition(".")[0]]))
        return any(pattern.search(" ".join(words_of(name))) for name in names)


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[:200])]


def only_reports(name: str) -> bool:
    """Whether a name is that of scores or of test data."""
    return bool(_REPORT.search(" ".join(words_of(name))))


def _all_are(value: Any, kind: Any) -> bool:
    is_row = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)
    return is_row and len(value) > 0 and all(isinstance(each, kind) for each in value)


def _role_of_object(fitted: Fitted) -> Role | None:
    name = fitted.class_name
    if name in PIPELINES and not pipeline_steps(fitted):
        return Role.UNKNOWN
    last = layers(fitted)[-1]
    if last.class_name in TRANSFORMERS:
        return Role.TRANSFORMER
    if last.class_name in readers() or _PREDICTOR.search(last.title) or last.get("coef_") is not None:
        return Role.ESTIMATOR
    if name.startswith(_HARMLESS):
        return Role.NOTE
    return Role.UNKNOWN if fitted.get("_sklearn_version") else None


def pieces_in(value: Any, file: str = "", keys: tuple[str, ...] = ()) -> Iterator[Piece]:
    """Opens dicts, lists and tuples, unless one is a piece as a whole."""
    piece = Piece(file, keys, value)
    if isinstance(value, dict) and piece.codes is None:
        for key, inner in value.items():
            yield from pieces_in(inner, file, (*keys, str(key)))
    elif isinstance(value, list | tuple) and not (_all_are(value, str) or _all_are(value, int | float)):
        is_named = len(value) == 2 and isinstance(value[0], str) and isinstance(value[1], Record) and keys
        for position, inner in [value] if is_named else enumerate(value):
            yield from pieces_in(inner, file, (*keys, str(position)))
    else:
        yield piece


def holds(whole: Any, part: Record) -> bool:
    """Whether `whole` is an equal of `part`, or has one inside it."""
    return any(_equal(record, part) for record in _records_in(whole))


def has_class(whole: Any, title: str | tuple[str, ...]) -> bool:
    """Whether it has an object whose class's name ends so."""
    return any(record.name.endswith(title) for record in _records_in(whole))


def _records_in(value: Any) -> Iterator[Record]:
    if isinstance(value, Record):
        yield value
        yield from _records_in(value.state)
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _records_in(inner)


def _equal(one: Any, other: Any) -> bool:
    if type(one) is not type(other):
        return False
    if isinstance(one, Record):
        return one.name == other.name and _equal((one.args, one.state), (other.args, other.state))
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(_equal(one[key], other[key]) for key in one)
    if isinstance(one, list | tuple):
        return len(one) == len(other) and all(map(_equal, one, other))
    if isinstance(one, np.ndarray):
        if one.dtype.hasobject or other.dtype.hasobject:
            return _equal(one.tolist(), other.tolist())
        return one.shape == other.shape and one.tobytes() == other.tobytes()
    if issparse(one):
        return _equal((one.data, one.indices, one.indptr), (other.data, other.indices, other.indptr))
    return bool(one == other or (one != one and other != other))
