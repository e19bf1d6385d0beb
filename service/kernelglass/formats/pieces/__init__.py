"""Models that were saved in pieces: files side by side, a dict, a list, a tuple, or several dumps in one file.

The pieces are joined only where they can be read in one way. Any doubt is a refusal that says how to settle it.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from kernelglass.core.quoting import listed
from kernelglass.errors import UnsupportedModelError
from kernelglass.formats.pieces.choices import Choices, DoubtError
from kernelglass.formats.pieces.joining import Joiner, also_predicts
from kernelglass.formats.pieces.piece import Piece, Role, pieces_in
from kernelglass.formats.pieces.suspects import attached_to
from kernelglass.formats.pieces.thresholds import refuse_unsettled
from kernelglass.formats.records import Record
from kernelglass.formats.sklearn import model_from_records
from kernelglass.formats.sklearn.fitted import shown
from kernelglass.formats.sklearn.opaque import refuse_opaque
from kernelglass.model import Model

__all__ = ["Choices", "Role", "join", "pieces_in"]


def join(path: Path, contents: dict[str, Any], choices: Choices, read: Callable[[Path], Any]) -> Model:
    """`contents` has what each of the model's files holds, by its name. `read` opens a file that `choices` names."""

    def read_file(given: str) -> list[Piece]:
        if not Path(given).is_file():
            raise DoubtError(f"{listed([given])} is neither a file nor a piece of this model.")
        return list(pieces_in(read(Path(given)), Path(given).name))

    # The name of a lone file is no part of its digest, so nothing may depend on it.
    alone = len(contents) == 1
    pieces = [piece for name, value in contents.items() for piece in pieces_in(value, "" if alone else name)]
    if not any(piece.role is Role.ESTIMATOR for piece in pieces):
        for piece in pieces:
            if piece.role is Role.UNKNOWN and isinstance(piece.value, Record):
                refuse_opaque(piece.fitted)
    if alone:
        (content,) = contents.values()
        _refuse_lone_piece(content, pieces)
        _refuse_own_class(pieces)
    try:
        if alone and isinstance(content, Record) and not attached_to(pieces[0]):
            pieces = [Piece(path.name, (), content)]
            if choices == Choices():
                model = model_from_records(content)
                refuse_unsettled(model, pieces[0], [], choices)
                return model
        return Joiner(pieces, choices, read_file).join()
    except DoubtError as doubt:
        raise doubt.refusal(path, choices) from None


def _refuse_own_class(pieces: list[Piece]) -> None:
    match pieces:
        case [Piece(value=Record(state=dict(state)) as holder, role=Role.UNKNOWN)] if "_sklearn_version" not in state:
            if any(piece.role is Role.ESTIMATOR for piece in pieces_in(state)):
                raise UnsupportedModelError(
                    f"the estimator is inside the class {shown(holder)}, which is not supported: its code may change "
                    "the answer. Save one Pipeline, or a dict of the estimator and its transformers."
                )


def _refuse_lone_piece(content: Any, pieces: list[Piece]) -> None:
    steps = [piece for piece in pieces if piece.role is Role.TRANSFORMER]
    if any(map(also_predicts, steps)) or any(p.role in (Role.ESTIMATOR, Role.UNKNOWN) for p in pieces):
        return
    what = f"a dict with the keys {listed(content)}" if isinstance(content, dict) and content else shown(content)
    flag = " --before FILE" if steps else " --labels FILE" if any(p.role is Role.CODES for p in pieces) else ""
    raise UnsupportedModelError(
        f"the file holds {what}, {'a transformer without an estimator' if steps else 'not a model'}. If it is a piece "
        "of a model, move it and the model's file into a folder of their own, models/NAME/, where they are joined"
        + (f", or run: kernelglass import MODEL_FILE --name NAME{flag}" if flag else ".")
    )
