"""Whether a label encoder is for the classes or for a column, going by its name, its values and the model's columns."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.core.quoting import listed
from kernelglass.formats.pieces.choices import DoubtError
from kernelglass.formats.pieces.labels import codes_of, decodes, fits_classes, has_labels, is_called_target
from kernelglass.formats.pieces.piece import Piece, words_of
from kernelglass.model import Model

_ENCODER_WORDS = {
    *("le", "lb", "lbl", "label", "labelencoder", "enc", "encoder", "encoders", "encoded", "encoding"),
    *("map", "mapping", "code", "codes", "to"),
}
# What projects commonly predict. Such a name counts only if no column has it.
_OUTCOME_NAME = re.compile(
    r"\b(churn\w*|attrition|exited|approv\w+|(loan|placement|booking) status|placed|result|diagnosis|prognosis"
    r"|disease|species|survived|fraud\w*|spam|sentiment|risk|purchased|prediction)\b"
)
_OUTCOME_VALUES = (
    {"benign", "malignant"},
    {"ham", "spam"},
    {"approved", "rejected"},
    {"fail", "pass"},
    {"fake", "real"},
    {"placed", "not placed"},
)
_SEX_NAMES = {"sex", "gender"}
_SEX_VALUES = ({"female", "male"}, {"female", "male", "other"}, {"f", "m"})


def column_named(piece: Piece, names: list[str]) -> str | None:
    """The column that an encoder is named after, as in `encoders["sex"]`, or `le_sex.pkl` for "sex_encoded"."""
    own = piece.keys[-1] if piece.keys else piece.file.partition(".")[0]
    if own in names:
        return own
    subject = _subject(piece.words)
    alike = [
        name for name in names if subject and _subject(words_of(name)) == subject and _digits(name) == _digits(own)
    ]
    found = [name for name in alike if words_of(name) == subject] or alike
    return found[0] if len(found) == 1 else None


def _subject(words: list[str]) -> list[str]:
    return [word for word in words if word not in _ENCODER_WORDS]


def _digits(name: str) -> list[str]:
    return [letter for letter in name if letter.isdigit()]


def _values(piece: Piece) -> set[str]:
    return {str(value).strip().lower() for value in codes_of(piece).values()}


class EncoderMatcher:
    """Places the encoders that are named after no column. `settled` has those that are, with their columns."""

    def __init__(self, model: Model, settled: dict[Piece, str]) -> None:
        self._model, self._settled = model, settled
        self._names = np.array(model.feature_names, dtype=object)
        taken = set(settled.values())
        self._free_columns = np.array([f.type == "number" and f.name not in taken for f in model.features])

    def match(self, encoders: list[Piece], class_lists: list[Piece]) -> tuple[dict[Piece, str], list[Piece]]:
        """The encoders of columns, and those of the classes. Raises DoubtError for one that could be either."""
        encoders = [piece for piece in encoders if not has_labels(self._model, piece)]
        classes = [piece for piece in encoders if fits_classes(piece, self._model) and is_called_target(piece)]
        if not (classes or class_lists):
            classes = [piece for piece in encoders if fits_classes(piece, self._model) and self._names_outcome(piece)]
        known = [codes_of(piece) for piece in (*classes, *class_lists)]
        rest = [piece for piece in encoders if codes_of(piece) not in known]
        candidates = [] if known else [p for p in rest if fits_classes(p, self._model)]
        columns = {piece: column for piece in rest if (column := self._only_column(piece, piece in candidates))}
        claims = Counter(columns.values())
        columns = {piece: column for piece, column in columns.items() if claims[column] == 1}
        for piece in (piece for piece in rest if piece not in columns):
            if piece in candidates and not self._may_be_for_column(piece, encoders):
                classes.append(piece)
            elif piece in candidates or not self._is_unused(piece):
                raise self._doubt(piece)
        return columns, classes

    def _names_outcome(self, piece: Piece) -> bool:
        subject = _subject(piece.words)
        if self._model.named and any(subject and set(subject) <= set(words_of(name)) for name in self._names):
            return False
        by_name = _OUTCOME_NAME.search(" ".join(subject)) is not None
        return (self._model.named and by_name) or (not subject and _values(piece) in _OUTCOME_VALUES)

    def _is_keyed_by_column(self, piece: Piece) -> bool:
        """Whether it lies in a dict whose keys are columns' names, so that it is for a column that the model lacks."""
        place = (piece.file, piece.keys[:-1])
        is_inside = bool(piece.keys and _subject(piece.words))
        return is_inside and any((other.file, other.keys[:-1]) == place for other in self._settled)

    def _is_unused(self, piece: Piece) -> bool:
        """As the encoder of an id is, which a loop over all the columns of text has left in the dict."""
        is_for_target = is_called_target(piece) or self._names_outcome(piece)
        return self._is_keyed_by_column(piece) and not is_for_target and not self._columns_in_range(piece).any()

    def _only_column(self, piece: Piece, may_be_classes: bool) -> str | None:
        codes = codes_of(piece)
        # An encoder of numbers in the wrong column would change their meaning in silence.
        if not all(isinstance(value, str) for value in codes.values()) or is_called_target(piece):
            return None
        possible = self._columns_in_range(piece) | self._columns_without_range()
        for_sex = self._columns_of_sex(piece, possible)
        if len(for_sex) == 1:
            return for_sex[0]
        if may_be_classes or self._is_keyed_by_column(piece) or self._names_outcome(piece) or possible.sum() != 1:
            return None
        at, profile = possible.argmax(), self._model.profile
        return str(self._names[at]) if (profile.low[at], profile.high[at]) == (min(codes), max(codes)) else None

    def _columns_of_sex(self, piece: Piece, possible: Vector) -> list[str]:
        names = self._names[possible] if _values(piece) in _SEX_VALUES else ()
        return [name for name in names if " ".join(_subject(words_of(name))) in _SEX_NAMES]

    def _may_be_for_column(self, piece: Piece, encoders: Collection[Piece]) -> bool:
        """Whether an encoder that fits the classes could also be for a column."""
        # Many a column has two values, also among those that were dropped before the fit.
        is_pair = len(codes_of(piece)) == 2
        if self._is_keyed_by_column(piece):
            return is_pair or _values(piece) in _SEX_VALUES
        if (self._columns_in_range(piece) | self._columns_scaled_like(piece)).any():
            return True
        has_blind_spot = not self._model.named and bool(self._columns_without_range().any())
        if _values(piece) in _SEX_VALUES:
            return has_blind_spot or bool(self._columns_of_sex(piece, self._free_columns))
        subject = " ".join(_subject(piece.words))
        is_one_of_several = len({tuple(codes_of(each).items()) for each in encoders}) > 1
        may_name_a_column = bool(subject) and not _OUTCOME_NAME.search(subject) and (is_pair or is_one_of_several)
        return may_name_a_column and has_blind_spot

    def _columns_without_range(self) -> Vector:
        return self._free_columns & np.isnan(self._model.profile.low)

    def _columns_in_range(self, piece: Piece) -> Vector:
        """The columns whose known values could be its codes. They may miss some, but flags are not among three."""
        codes, profile = codes_of(piece), self._model.profile
        low, high = min(codes), max(codes)
        within = profile.whole & (profile.low >= low) & (profile.high <= high)
        return self._free_columns & within & (profile.high - profile.low > (high - low) / 2)

    def _columns_scaled_like(self, piece: Piece) -> Vector:
        """Where no values are known, a scaler's mean and deviation may still be those of its codes."""
        codes = codes_of(piece)
        center, spread = np.array([(f.center, f.spread) for f in self._model.features], dtype=float).T
        widest = (center - min(codes)) * (max(codes) - center)
        # Whole numbers vary at least this much, and just this much if they are two neighbours.
        narrowest = (center % 1) * (1 - center % 1)
        if len(codes) == 2:
            return self._columns_without_range() & np.isclose(spread**2, widest)
        return self._columns_without_range() & (spread**2 <= widest * (1 + 1e-9)) & (spread**2 > narrowest * (1 + 1e-9))

    def _doubt(self, piece: Piece) -> DoubtError:
        possible = self._names[self._columns_in_range(piece) | self._columns_scaled_like(piece)]
        advice = (f"Its codes fit {listed(possible)}. " if len(possible) else "") + (
            "If it is for a column, fit on named columns and save it under that column's name, or remove it and send "
            "the codes."
        )
        if not decodes(piece, self._model):
            return DoubtError(f"{piece} fits neither the model's classes nor a column's name. {advice}")
        return DoubtError(
            f"{piece} could be for the classes or for a column. {advice} If it is for the classes, run:",
            labels=piece.label,
        )
