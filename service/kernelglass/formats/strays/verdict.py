"""What becomes of a stray: it is harmless, it is joined to the model, or it fails the model."""

import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from kernelglass.errors import ModelFileError, UnsupportedModelError
from kernelglass.formats.contents import as_file_errors, content_of, holds_estimator
from kernelglass.formats.file_names import model_name_of
from kernelglass.formats.pieces import Role, labels, pieces_in
from kernelglass.formats.pieces.choices import DoubtError
from kernelglass.formats.pieces.order import Link
from kernelglass.formats.pieces.piece import Piece
from kernelglass.formats.pieces.written_scaler import WRITTEN_ENDINGS
from kernelglass.formats.strays.finding import Stray, Tie, is_only_model
from kernelglass.formats.strays.needs import Needs
from kernelglass.formats.strays.step_files import Kind, name_words, named_kind
from kernelglass.model import Model
from kernelglass.model.scaling_check import ScalingCheck

_STEPS = {Role.TRANSFORMER, Role.CODES}


class HalfModelError(UnsupportedModelError):
    """The model lacks a step that is evidently its own, so a copy that was read before that file came is wrong too."""


def is_lacking(stray: Stray, needs: Needs, path: Path) -> bool:
    folder = stray.path.parent
    if folder != path and not stray.loose and any(map(holds_estimator, filter(model_name_of, folder.iterdir()))):
        return False  # It belongs to the model that it lies with.
    namesakes = (file for file in folder.iterdir() if model_name_of(file) == stray.path.stem)
    if folder != path and any(holds_estimator(file) for file in namesakes if not file.samefile(path)):
        return False  # knn_imputer.json goes with the model knn_imputer.joblib, and not with knn.joblib.
    pieces = pieces_of(stray)
    if any(piece.role is Role.ESTIMATOR for piece in pieces):
        return False
    try:
        if any(piece.role in _STEPS for piece in pieces):
            return any(needs.lacks_piece(piece, stray) for piece in pieces)
    except UnsupportedModelError:
        pass  # A step with an option that we do not know is judged by its name, as any file that is not read.
    kind = named_kind(stray.path.stem) if stray.kind is Kind.PICKLE else stray.kind
    return kind is not None and needs.lacks_kind(replace(stray, kind=kind))


def can_be_joined(stray: Stray) -> bool:
    """A mean and a deviation may also be kept to watch for drift, so the file has to be called a scaler."""
    is_certain = stray.kind is Kind.PICKLE or "scal" in stray.path.stem.lower()
    return stray.tie is Tie.INSIDE and is_certain and any(piece.role in _STEPS for piece in pieces_of(stray))


def pieces_of(stray: Stray) -> list[Piece]:
    """What the file holds besides notes, or nothing if it cannot be read."""
    is_written = stray.kind is Kind.SCALER and stray.path.suffix.lower() in WRITTEN_ENDINGS
    if is_written or stray.kind is Kind.PICKLE:
        with suppress(ModelFileError), as_file_errors():
            pieces = pieces_in(content_of(stray.path), stray.path.name)
            return [piece for piece in pieces if piece.role is not Role.NOTE]
    return []


def refusal(stray: Stray, needs: Needs, path: Path) -> UnsupportedModelError:
    """The error for a stray that the model lacks and that cannot be joined."""
    error = _advice(stray, needs, path)
    return HalfModelError(str(error)) if _is_evidently_own(stray, needs.model, path) else error


def _is_evidently_own(stray: Stray, model: Model, path: Path) -> bool:
    """A nearby step is the model's own if no other model could use it, or if the model bears its marks."""
    if stray.tie is not Tie.NEARBY:
        return True
    try:
        links = [Link.of(piece) for piece in pieces_of(stray) if piece.role is Role.TRANSFORMER]
    except UnsupportedModelError:
        links = []
    if not (links or stray.kind is Kind.RANGES):
        return False  # It is not read, so nothing shows that it fits.
    if model.named and any(link.names == list(model.feature_names) for link in links):
        return True
    scales = stray.kind is Kind.RANGES or any(link.scales for link in links)
    if scales and ScalingCheck.of(model.pipeline, None) is not None:
        return True
    return name_words(stray.path.stem) <= {"range"} and is_only_model(path)


def _advice(stray: Stray, needs: Needs, path: Path) -> UnsupportedModelError:
    pieces = pieces_of(stray)
    found = f"{stray.path} seems to hold this model's {stray.kind.value}"
    if stray.tie is not Tie.INSIDE:
        found += ", and files are joined only inside a version's own folder"
    found += ". If it is not, move one of the two away. If it is,"
    roles = {piece.role for piece in pieces}
    if needs.is_libsvm and stray.kind is Kind.RANGES:
        command = shlex.join(["kernelglass", "import", str(path), "--name", "NAME", "--scale", str(stray.path)])
        return UnsupportedModelError(f"{found} run: {command}")
    if needs.is_libsvm:
        doubt = DoubtError(f"{found} write it as a range file of svm-scale: a LIBSVM model takes no other step.")
    elif stray.kind is Kind.THRESHOLD:
        doubt = DoubtError(f"{found} run:", threshold="NUMBER", positive=needs.model.classes[1])
    elif stray.kind is Kind.TARGET:
        doubt = DoubtError(f"{found} save a TransformedTargetRegressor, or remove it and undo the transform yourself.")
    elif not roles & _STEPS:
        doubt = DoubtError(f"{found} save the fitted object in its place with joblib.dump: this file is not read.")
    else:
        advice = f"{found} put both in a folder of their own, or run:"
        if Role.TRANSFORMER not in roles:
            doubt = DoubtError(advice, labels=str(stray.path))
        elif needs.model.task == "regression" and labels.TARGET_WORDS & set(pieces[0].words):
            doubt = DoubtError(advice, target_scaler=str(stray.path))
        else:
            doubt = DoubtError(advice, before=(str(stray.path),))
    return doubt.refusal(path, needs.choices)
