"""What label encoders, maps of codes and lists of strings stand for: classes, a column's values, or columns."""

from dataclasses import replace
from typing import Any

from kernelglass.core.quoting import listed
from kernelglass.formats.pieces.choices import DoubtError, named
from kernelglass.formats.pieces.piece import Piece, Role
from kernelglass.inputs.schema import is_plain
from kernelglass.model import Model

TARGET_WORDS = {"y", "target", "targets", "class", "classes", "outcome", "output"}
_LABEL_WORDS = {"label", "labels", "categories"}
_COLUMN_WORDS = {"column", "columns", "col", "cols", "feature", "features", "inputs", "predictors", "variables"}
_RANKING_WORDS = {"top", "importance", "important", "ranking", "ranked", "sorted", "dropped"}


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


def class_lists(lists: list[Piece], model: Model) -> list[Piece]:
    """The lists that name the classes, among those that have no other use."""
    found = []
    for piece in lists:
        if has_labels(model, piece):
            continue
        words = set(piece.words)
        is_called_so = words & (TARGET_WORDS | _LABEL_WORDS) and not words & _COLUMN_WORDS and len(piece.value) > 1
        if fits_classes(piece, model) and (is_called_so or not words):
            found.append(piece)
        elif is_called_so and decodes(piece, model):
            raise DoubtError(
                f"{piece} has more labels than the model has classes. Remove it, or if it names them, run:",
                labels=piece.label,
            )
        elif is_called_so and model.classes:
            raise DoubtError(f"{piece} does not fit the model's classes, {listed(model.classes)}. Remove it.")
    return found


def only_labels(found: list[Piece]) -> Piece | None:
    """The first of the pieces that name the classes. They have to agree."""
    if any(codes_of(piece) != codes_of(found[0]) for piece in found):
        raise DoubtError(f"each of {named(found)} could name the classes. Choose, as in:", labels=found[0].label)
    return next(iter(found), None)


def fits_classes(piece: Piece, model: Model) -> bool:
    return decodes(piece, model) and len(codes_of(piece)) == len(model.classes)


def is_called_target(piece: Piece) -> bool:
    """The name "label_encoder" is only that of its class, whatever column it was used for."""
    words = set(piece.words)
    is_key = len(piece.keys) > 0 and piece.keys[-1].lower() == "label"
    return bool(words & TARGET_WORDS or is_key or (words & _LABEL_WORDS and isinstance(piece.value, dict)))


def has_labels(model: Model, piece: Piece) -> bool:
    """Whether the model's classes are the piece's labels already."""
    codes = codes_of(piece)
    reorders = set(codes) == set(model.classes) and any(code != label for code, label in codes.items())
    return bool(model.classes) and set(codes.values()) == set(model.classes) and not reorders
