"""Whether a model lacks what a stray file holds. It does not if it has such a step, or cannot have used it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kernelglass.formats.pieces import encoders, labels, order
from kernelglass.formats.pieces.choices import Choices
from kernelglass.formats.pieces.order import Link
from kernelglass.formats.pieces.piece import Piece, Role, has_class, holds, words_of
from kernelglass.formats.pieces.suspects import sample_of_examples
from kernelglass.formats.strays.finding import Stray, Tie
from kernelglass.formats.strays.step_files import Kind
from kernelglass.inputs.steps.compose import Chain
from kernelglass.inputs.steps.scaling import Stretch
from kernelglass.model import Model
from kernelglass.model.scaling_check import splits_raw_values

_CLASSES = {
    Kind.SCALER: ("Scaler", "Normalizer", "PowerTransformer", "QuantileTransformer"),
    Kind.ENCODER: ("Encoder",),
    Kind.VECTORIZER: ("Vectorizer",),
    Kind.IMPUTER: ("Imputer",),
    Kind.PROJECTION: ("PCA", "TruncatedSVD"),
}
_LARGEST_SCALED = 10


@dataclass(frozen=True)
class Needs:
    """Tells what a model, as its own files make it, still lacks. `contents` is what those files hold."""

    model: Model
    contents: dict[str, Any]
    choices: Choices

    @property
    def is_libsvm(self) -> bool:
        return not self.contents

    def lacks_kind(self, stray: Stray) -> bool:
        """Whether it lacks the kind of step that an unread file holds, going by the file's name and start."""
        model, words = self.model, set(words_of(stray.path.stem))
        if stray.kind in (Kind.SCALER, Kind.RANGES):
            if words & {"y", "target"}:
                return stray.tie is not Tie.NEARBY and self._lacks_target_scaler()
            return self._takes_steps(stray) and not self._has_scaler() and not self._looks_raw()
        if stray.tie is Tie.NEARBY:
            return False
        if stray.kind is Kind.TARGET:
            return self._lacks_target_scaler()
        if stray.kind is Kind.THRESHOLD:
            return not model.why_no_threshold() and model.threshold is None and self.choices.threshold is None
        if stray.kind is Kind.ENCODER and words & {"label", "labels", *labels.TARGET_WORDS}:
            return self.choices.labels is None and model.classes == tuple(range(len(model.classes) or 1))
        return self._takes_steps(stray) and not has_class(self.contents, _CLASSES[stray.kind])

    def lacks_piece(self, piece: Piece, stray: Stray) -> bool:
        if piece.role is Role.CODES:
            return stray.tie is not Tie.NEARBY and self.choices.labels is None and self._lacks_codes(piece)
        if piece.role is not Role.TRANSFORMER or holds(self.contents, piece.value):
            return False
        link = Link.of(piece)
        if self.model.task == "regression" and link.scales and link.takes == 1 and len(self.model.features) > 1:
            is_called_so = bool(labels.TARGET_WORDS & set(piece.words))
            return (stray.tie is not Tie.NEARBY or is_called_so) and self._lacks_target_scaler()
        if not self._takes_steps(stray):
            return False
        has_such_step = self._has_scaler() if link.scales else has_class(self.contents, piece.fitted.title)
        if has_such_step:
            return False
        names = list(self.model.feature_names) if self.model.named else None
        if order.input_of([link], self.model, names) is None:
            # Columns may have been transformed apart and stacked by hand.
            return stray.tie is not Tie.NEARBY
        is_partial = order.spans([link], names)[0] is not None
        return self._has_steps() or is_partial or not order.was_skipped(piece.fitted, self.model)

    def _lacks_codes(self, piece: Piece) -> bool:
        if column := encoders.column_named(piece, list(self.model.feature_names)):
            return any(feature.name == column and feature.type == "number" for feature in self.model.features)
        return labels.fits_classes(piece, self.model)

    def _takes_steps(self, stray: Stray) -> bool:
        """False if the user has named the steps, or if the model has steps and the stray is merely nearby."""
        return not self.choices.before and not (stray.tie is Tie.NEARBY and self._has_steps())

    def _has_steps(self) -> bool:
        if self.is_libsvm:
            return False
        shared = self.model.preprocessing
        is_empty = isinstance(shared, Chain) and not shared.steps
        return not is_empty or any(member.has_own_space for member in self.model.members)

    def _has_scaler(self) -> bool:
        """Whether its features are scaled. A regressor may have a scaler for its target alone."""
        if isinstance(self.model.preprocessing, Stretch):
            return True
        return has_class(self.contents, _CLASSES[Kind.SCALER]) and (self.model.target is None or self._has_steps())

    def _lacks_target_scaler(self) -> bool:
        return self.model.task == "regression" and self.model.target is None

    def _looks_raw(self) -> bool:
        """Whether many of its examples' columns are larger than any scaler leaves them, or its thresholds are raw."""
        if splits_raw_values(self.model.members[0].estimator):
            return True
        rows = sample_of_examples(self.model)
        return len(rows) > 0 and bool((np.median(np.abs(rows), axis=0) > _LARGEST_SCALED).mean() >= 0.25)
