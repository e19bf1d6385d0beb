"""What label encoders, maps of codes and lists of strings stand for: classes, a column's values, or columns."""

from dataclasses import replace
from typing import Any

import numpy as np

from kernelglass.features.notes import listed
from kernelglass.features.schema import is_plain
from kernelglass.formats.pieces.choices import DoubtError, named
from kernelglass.formats.pieces.piece import Piece, Role, words_of
from kernelglass.model import Model

TARGET_WORDS = {"y", "target", "targets", "class", "classes", "outcome", "output"}
_LABEL_WORDS = {"label", "labels", "categories"}
_COLUMN_WORDS = {"column", "columns", "col", "cols", "feature", "features", "inputs", "predictors", "variables"}
_RANKING_WORDS = {"top", "importance", "important", "ranking", "ranked", "sorted", "dropped"}
_ENCODER_WORDS = {"le", "lb", "label", "labelencoder", "enc", "encoder", "encoders", "map", "mapping", "codes", "to"}


def codes_of(piece: Piece) -> dict[int, Any]:
    return dict(enumerate(map(str, piece.value))) if piece.role is Role.NAMES else piece.codes or {}


def decodes(piece: Piece, model: Model) -> bool:
    """Whether it has a label of its own for each of the model's classes."""
    codes = codes_of(piece)
    labels = [codes.get(code) for code in model.classes]  # type: ignore[arg-type]
    return bool(labels) and all(map(is_plain, labels)) and len(set(labels)) == len(labels)


def relabelled(model: Model, piece: Piece) -> Model:
    if not decodes(piece, model):
        classes = f"the classes {listed(model.classes)}" if model.classes else "no classes"
        raise DoubtError(f"{piece} does not give a label for each class: the model has {classes}.")
    codes: dict[Any, Any] = codes_of(piece)
    outlier = codes.get(model.outlier_label, model.outlier_label)
    return replace(model, classes=tuple(codes[code] for code in model.classes), outlier_label=outlier)


def column_of(piece: Piece, names: list[str]) -> str | None:
    """The column that an encoder is named after, as in `encoders["sex"]` or `le_sex.pkl`."""
    own = piece.keys[-1] if piece.keys else piece.file.partition(".")[0]
    if own in names:
        return own
    words = [word for word in piece.words if word not in _ENCODER_WORDS]
    found = [name for name in names if words and words_of(name) == words and _digits(name) == _digits(own)]
    return found[0] if len(found) == 1 else None


def _digits(name: str) -> list[str]:
    return [letter for letter in name if letter.isdigit()]


def column_values(piece: Piece) -> list[Any]:
    codes = codes_of(piece)
    if sorted(codes) != list(range(len(codes))):
        raise DoubtError(f"{piece} has codes for a column that do not count from 0. Remove it, and send the codes.")
    return [codes[code] for code in range(len(codes))]


def column_list(lists: list[Piece], width: int, bare: Model) -> Piece | None:
    """The list that names `width` columns."""
    fitting = [
        piece
        for piece in lists
        if len(set(piece.value)) == len(piece.value) == width
        and set(piece.value) != set(bare.classes)
        and not (_RANKING_WORDS | {"target", "class"}) & set(piece.words)
        and (_COLUMN_WORDS & set(piece.words) or not piece.words)
    ]
    if len({tuple(piece.value) for piece in fitting}) > 1:
        raise DoubtError(f"each of {named(fitting)} could name the model's columns. Keep one.")
    if fitting and not fitting[0].words and width == len(bare.classes) and decodes(fitting[0], bare):
        raise DoubtError(
            f'{fitting[0]} could name the columns or the classes. For columns, save it in a dict, under "columns". '
            "For classes, run:",
            labels=fitting[0].label,
        )
    return next(iter(fitting), None)


def class_labels(pieces: list[Piece], model: Model) -> Piece | None:
    """The piece that names the classes. `pieces` are the encoders, maps and lists that have no other use."""
    found = []
    for piece in pieces:
        codes, words = codes_of(piece), set(piece.words)
        if model.classes and set(codes.values()) == set(model.classes) and not _reorders(codes, model):
            continue  # The model has these labels already.
        fits = decodes(piece, model) and len(codes) == len(model.classes)
        # "label_encoder" is only the name of its class, whatever column it was used for.
        is_called_so = bool(words & TARGET_WORDS or (words & _LABEL_WORDS and isinstance(piece.value, dict)))
        if piece.role is Role.NAMES:
            is_called_so = bool(words & (TARGET_WORDS | _LABEL_WORDS)) and not words & _COLUMN_WORDS and len(codes) > 1
            if not (model.classes and is_called_so) and not (fits and not words):
                continue
        if fits and (is_called_so or piece.role is Role.NAMES or not _may_code_a_feature(codes, model)):
            found.append(piece)
            continue
        advice = (
            "If it is for a column, fit on named columns and save it under that column's name, or remove it and send "
            "the codes."
        )
        if not decodes(piece, model):
            raise DoubtError(f"{piece} fits neither the model's classes nor a column's name. {advice}")
        raise DoubtError(
            f"{piece} could be for the classes or for a column. {advice} If it is for the classes, run:",
            labels=piece.label,
        )
    if any(codes_of(piece) != codes_of(found[0]) for piece in found):
        raise DoubtError(f"each of {named(found)} could name the classes. Choose, as in:", labels=found[0].label)
    return next(iter(found), None)


def _reorders(codes: dict[int, Any], model: Model) -> bool:
    return set(codes) == set(model.classes) and any(code != label for code, label in codes.items())


def _may_code_a_feature(codes: dict[int, Any], model: Model) -> bool:
    low, high, profile = min(codes), max(codes), model.profile
    if (profile.whole & (profile.low >= low) & (profile.high <= high) & (profile.low < profile.high)).any():
        return True
    # Where no values are known, a scaler's mean and deviation may still be those of such codes.
    center, spread = np.array([(f.center, f.spread) for f in model.features], dtype=float).T
    widest = (center - low) * (high - center)
    alike = np.isclose(spread**2, widest) if len(codes) == 2 else spread**2 <= widest
    return bool((np.isnan(profile.low) & alike).any())
