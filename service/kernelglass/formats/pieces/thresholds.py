"""Thresholds that a file holds without saying which class they are about."""

from kernelglass.formats.pieces.choices import Choices, DoubtError, named
from kernelglass.formats.pieces.piece import Piece
from kernelglass.formats.sklearn.thresholds import positive_is_guessed
from kernelglass.model import Model


def refuse_unsettled(model: Model, estimator: Piece, loose: list[Piece], choices: Choices) -> None:
    """`loose` are the numbers beside the estimator that look like a threshold."""
    if choices.threshold is not None:
        return
    if loose:
        raise DoubtError(
            f"nothing says how the threshold in {named(loose)} was used. Remove it if you apply it yourself. To make "
            "it part of the model, name the class that it is the least probability or score for, as in:",
            threshold=loose[0].value,
            positive=model.classes[1],
        )
    if model.threshold is not None and not choices.checked and positive_is_guessed(estimator.fitted):
        raise DoubtError(
            "its threshold was tuned with a metric of your own, and the file does not say for which class. Unless "
            "that function has a default for pos_label, it is the later one, so run:",
            threshold=model.threshold.value,
            positive=model.classes[1],
        )
