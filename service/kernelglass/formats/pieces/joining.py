"""Gives each piece its place, and makes of them the records of one Pipeline."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import numpy as np

from kernelglass.core.quoting import quoted
from kernelglass.errors import ModelFileError
from kernelglass.formats.pieces import columns, encoders, labels, order, suspects, thresholds
from kernelglass.formats.pieces.choices import Choices, DoubtError, named
from kernelglass.formats.pieces.order import Link
from kernelglass.formats.pieces.piece import Piece, Role, has_class, holds
from kernelglass.formats.records import Record
from kernelglass.formats.sklearn import model_from_records
from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.formats.sklearn.steps.transformers import PIPELINES, refuse_unknown_step
from kernelglass.formats.sklearn.wrappers import FROZEN, TRANSFORMED_TARGET, unwrapped
from kernelglass.model import Model

_MOST_LISTED = 50
_MOST_OBJECTS = 200  # each is compared with every other


class Joiner:
    """Joins once. A piece leaves `_free` when it gets a role."""

    def __init__(self, pieces: list[Piece], choices: Choices, read_file: Callable[[str], list[Piece]]) -> None:
        self._all = pieces
        self._free = dict.fromkeys(pieces)  # an ordered set
        self._choices = choices
        self._read_file = read_file
        self._roles: dict[Piece, str] = {}

    def join(self) -> Model:
        if len(self._with_role(Role.ESTIMATOR, Role.TRANSFORMER)) > _MOST_OBJECTS:
            raise DoubtError(f"it holds more than {_MOST_OBJECTS} fitted objects. Save one model's pieces alone.")
        choices, estimator = self._choices, self._estimator()
        bare = model_from_records(estimator.value)  # First, so that an unsupported estimator is refused as such.
        attached = suspects.attached_to(estimator)
        self._all = [*self._all, *attached]
        class_names = None if choices.labels is None else self._chosen(choices.labels, Role.CODES, Role.NAMES)
        target = None if choices.target_scaler is None else self._chosen(choices.target_scaler, Role.TRANSFORMER)
        links = [Link.of(self._chosen(label, Role.TRANSFORMER)) for label in choices.before]
        loose_thresholds = [] if bare.why_no_threshold() else [piece for piece in self._free if piece.is_threshold]
        for piece in loose_thresholds:
            del self._free[piece]
        self._refuse_loose_pieces(estimator, attached, bare)
        spare = self._spare_transformers(estimator)
        target = target or _target_scaler(spare, links, bare)
        names = self._column_names(bare, [*links, *spare])
        if not links:
            links = self._ordered([link for link in spare if link.piece is not target], estimator, bare, names)
        self._roles |= {link.piece: "transformer" for link in links} | {estimator: "estimator"}
        steps, names = self._steps(links, estimator, bare, names)
        coding, for_classes = self._encoders(steps, estimator, names)
        steps = coding + steps
        last = estimator.value
        if target is not None:
            last = _with_target_scaler(last, target, bare)
            self._roles[target] = "target_scaler"
        unchanged = not steps and target is None and (bare.named or names is None)
        model = bare if unchanged else model_from_records(_pipeline(steps, last, names))
        if coding and names is None:
            model = replace(model, named=False)  # The coding step calls the columns x0, x1, ..., as we do.
        if choices.dummies:
            model = model_from_records(_pipeline(columns.dummies(choices.dummies, model) + steps, last, None))
        if class_names is None:
            class_names = labels.only_labels(for_classes + labels.class_lists(self._with_role(Role.NAMES), model))
        if class_names:
            model = labels.relabelled(model, class_names)
            self._roles[class_names] = "labels"
        thresholds.refuse_unsettled(model, estimator, loose_thresholds, choices)
        self._roles |= {piece: "threshold" for piece in loose_thresholds if piece.value == choices.threshold}
        return replace(model, provenance=model.provenance | bare.provenance | self._provenance())

    def _with_role(self, *roles: Role) -> list[Piece]:
        return [piece for piece in self._free if piece.role in roles]

    def _estimator(self) -> Piece:
        found = self._with_role(Role.ESTIMATOR)
        # Some classes, such as RFE, are steps where another estimator follows, and else predict themselves.
        found = found or [p for p in self._with_role(Role.TRANSFORMER) if also_predicts(p)]
        found = found or [p for p in self._with_role(Role.UNKNOWN) if isinstance(p.value, Record)][:1]
        if not found:
            raise DoubtError(f"it holds {named(self._all) or 'nothing'}, but no fitted estimator. Save that too.")
        pick = self._choices.pick
        if pick is not None:
            picked = [piece for piece in found if pick in (piece.label, piece.file, *piece.keys)]
            if len(picked) != 1:
                raise DoubtError(f"--pick {quoted(pick)} does not name one estimator. It holds {named(found)}.")
            found = picked
            self._leave_other_bundles(picked[0])
        found = _outermost(found)
        if len(found) > 1:
            raise _several_estimators(found)
        del self._free[found[0]]
        return found[0]

    def _leave_other_bundles(self, picked: Piece) -> None:
        """In {"svm": {"model": ..., "scaler": ...}, "knn": {...}}, the other's scaler is not for the picked one."""
        own = (picked.file, *picked.keys)
        for rival in self._with_role(Role.ESTIMATOR):
            place = (rival.file, *rival.keys)
            fork = next((at for at, (a, b) in enumerate(zip(own, place, strict=False)) if a != b), None)
            if fork is not None:
                self._free = {p: None for p in self._free if (p.file, *p.keys)[: fork + 1] != place[: fork + 1]}

    def _chosen(self, label: str, *roles: Role) -> Piece:
        given = [piece for piece in self._all if label in (piece.label, piece.file)] or self._read_file(label)
        found = [piece for piece in given if piece.role in roles]
        if len(found) != 1:
            if Role.TRANSFORMER in roles and len(given) == 1 and isinstance(given[0].value, Record):
                refuse_unknown_step(given[0].fitted)
            wanted = "transformer" if Role.TRANSFORMER in roles else "label encoder, map of codes or list of labels"
            raise DoubtError(f"{quoted(label)} should hold one {wanted}, and holds {named(given) or 'nothing'}.")
        self._free.pop(found[0], None)
        return found[0]

    def _refuse_loose_pieces(self, estimator: Piece, attached: list[Piece], bare: Model) -> None:
        if self._choices.before:
            return  # The user has said what comes before the estimator.
        if attached:
            raise DoubtError(
                f"the estimator has {named(attached)} as an attribute, which its predict does not run. Delete the "
                "attribute if it was not used. If it was, run:",
                before=tuple(piece.label for piece in attached),
            )
        if unknown := self._with_role(Role.UNKNOWN):
            raise DoubtError(
                f"{named(unknown)} may be part of the model, and is no supported step (docs/models.md). Remove it if "
                "it is not. Otherwise fit with a supported step, and run:",
                before=("STEP",),
            )
        loose = self._with_role(Role.NUMBERS) or suspects.grouped_numbers(self._with_role(Role.NOTE), estimator, bare)
        if loose:
            raise DoubtError(
                f"nothing says how the loose numbers or settings in {named(loose)} were used. Remove them if the "
                "answer does not depend on them, or if you apply them yourself. If they scale the input, save a fitted "
                "scaler and run:",
                before=("SCALER",),
            )

    def _spare_transformers(self, estimator: Piece) -> list[Link]:
        """The transformers without a role, less those that another piece has inside it already."""
        taken = [estimator, *(p for p in self._all if p.role is Role.TRANSFORMER and p not in self._free)]
        found = _outermost(self._with_role(Role.TRANSFORMER))
        return [Link.of(piece) for piece in found if not any(holds(other.value, piece.value) for other in taken)]

    def _column_names(self, bare: Model, links: list[Link]) -> list[str] | None:
        """The names of the estimator's own columns, if it or a list beside it has them."""
        if bare.named:
            return list(bare.feature_names)
        if not all(link.keeps_columns for link in links):
            return None
        found = self._take_column_list(len(bare.features), bare)
        if not found:
            return None
        # A step that recorded the same names has the better word on their order.
        return next((link.names for link in links if set(link.names or ()) == set(found)), found)

    def _take_column_list(self, width: int, bare: Model) -> list[str] | None:
        if bare.takes_text:
            return None
        piece = labels.column_list(self._with_role(Role.NAMES), width, bare)
        if piece is None:
            return None
        del self._free[piece]
        self._roles[piece] = "columns"
        return list(map(str, piece.value))

    def _ordered(self, links: list[Link], estimator: Piece, bare: Model, names: list[str] | None) -> list[Link]:
        if not links:
            return []
        links = order.only_order(links, bare, names)
        last, reason = links[-1], None
        if len(unwrapped(estimator.fitted)) > 1 or any(member.has_own_space for member in bare.members):
            if last.takes == last.gives and not last.imputes:
                reason = "the estimator has steps of its own"
        elif order.spans(links, names)[-1] is None and order.was_skipped(last.piece.fitted, bare):
            reason = "the estimator's examples or thresholds look unscaled, or scaled in another way"
        if reason:
            raise DoubtError(
                f"{last.piece} may not belong to this model, as {reason}. Remove it if it does not. If it does, run:",
                before=tuple(link.piece.label for link in links),
            )
        return links

    def _steps(
        self, links: list[Link], estimator: Piece, bare: Model, names: list[str] | None
    ) -> tuple[list[Record], list[str] | None]:
        """The steps before the estimator, and the names of the columns that go into them."""
        start = order.input_of(links, bare, names)
        if start is None:
            raise order.misfit(links, bare, names)
        steps: list[Record] = []
        for link, table in zip(links, order.spans(links, names), strict=True):
            step = _as_fitted(link.piece, estimator)
            steps += columns.in_place(step, link.names or [], table) if table else [step]
        if links and links[0].reads_text:
            return steps, None
        width, input_names = start
        return steps, input_names or self._take_column_list(width, bare)

    def _encoders(
        self, steps: list[Record], estimator: Piece, names: list[str] | None
    ) -> tuple[list[Record], list[Piece]]:
        """The steps that encode columns, and the encoders that are for the classes."""
        pieces = self._with_role(Role.CODES)
        if not pieces:
            return [], []
        model = model_from_records(_pipeline(steps, estimator.value, names))
        found = {piece: column for piece in pieces if (column := encoders.column_named(piece, names or []))}
        for_classes: list[Piece] = []
        if self._choices.labels is None:
            lists = labels.class_lists(self._with_role(Role.NAMES), model)
            rest = [piece for piece in pieces if piece not in found]
            for_columns, for_classes = encoders.EncoderMatcher(model, found).match(rest, lists)
            found = found | for_columns
        features = model.features
        take_words = {f.name for f in features if f.type == "text" or any(isinstance(c, str) for c in f.categories)}
        coded: dict[str, list[Any]] = {}
        for piece, column in found.items():
            del self._free[piece]
            if column not in take_words:
                values = labels.column_values(piece)
                if coded.setdefault(column, values) != values:
                    raise DoubtError(f"{piece} is a second encoder for the column {quoted(column)}. Keep one.")
                self._roles[piece] = "column_encoder"
        return columns.coding(coded, list(model.feature_names)) if coded else [], for_classes

    def _provenance(self) -> dict[str, Any]:
        pieces = [
            {"name": piece.label, "role": role}
            | ({"class": piece.fitted.title} if isinstance(piece.value, Record) else {})
            for piece, role in self._roles.items()
        ]
        left = [piece.label for piece in self._all if piece not in self._roles][:_MOST_LISTED]
        return {"pieces": pieces} | ({"passed_over": left} if left else {})


def also_predicts(transformer: Piece) -> bool:
    last = unwrapped(transformer.fitted)[-1]
    return last.title.startswith(("RFE", "LinearDiscriminant"))


def _several_estimators(estimators: list[Piece]) -> DoubtError:
    """The refusal, whose advice names an estimator that can be served."""
    found, reasons = f"it holds several estimators: {named(estimators)}.", []
    for piece in estimators:
        try:
            model_from_records(piece.value)
        except ModelFileError as error:
            reasons.append(f"{piece}: {error}")
        else:
            return DoubtError(f"{found} Keep one, number the versions, or choose, as in:", pick=piece.label)
    return DoubtError(f"{found} None of them can be served. {reasons[0]}")


def _as_fitted(step: Piece, estimator: Piece) -> Record:
    """A step is read as frozen, that is fitted on other rows, unless it seems to have seen the estimator's."""
    seen, needed = _row_count(step.fitted), _row_count(unwrapped(estimator.fitted)[-1])
    # A frozen TargetEncoder would vouch for examples that it most likely encoded by folds.
    if 0 < needed <= seen or has_class(step.value, "TargetEncoder"):
        return cast(Record, step.value)
    return Record(FROZEN, state={"estimator": step.value})


def _row_count(fitted: Fitted) -> int:
    """How many rows it was fitted on, or 0 if it does not say."""
    shape = fitted.get("shape_fit_") or getattr(fitted.get("_fit_X"), "shape", None)
    return int(shape[0] if shape else np.max(fitted.get("n_samples_seen_", 0)))


def _outermost(pieces: list[Piece]) -> list[Piece]:
    """The pieces that are no copy or part of another, as a search's best estimator is."""
    kept: list[Piece] = []
    for piece in pieces:
        if not any(holds(other.value, piece.value) for other in kept):
            kept = [other for other in kept if not holds(piece.value, other.value)] + [piece]
    return kept


def _target_scaler(spare: list[Link], chosen: list[Link], bare: Model) -> Piece | None:
    if bare.task != "regression":
        return None
    single = [link for link in spare if link.takes == 1 and not link.reads_text]
    scalers = [link for link in single if link.scales]
    found = [link for link in single if labels.TARGET_WORDS & set(link.piece.words)]
    wide = [link for link in (*spare, *chosen) if link.scales and (link.takes or 0) > 1]
    if not found and len(bare.features) > 1:
        features = {*bare.feature_names, *(name for link in wide for name in link.names or ())}
        found = [link for link in scalers if not set(link.names or ()) & features]
        # Where another scaler covers every column, this one has only the target left.
        if found and not any(link.takes == len(bare.features) for link in wide):
            reason = f"{found[0].piece} could scale the target or one column. If it is the target, run:"
            raise DoubtError(reason, target_scaler=found[0].piece.label)
    if not found and len(bare.features) == 1 and len(scalers) > 1:
        reason = f"one of {named(link.piece for link in scalers)} may scale the target. Say which, as in:"
        raise DoubtError(reason, before=(scalers[0].piece.label,), target_scaler=scalers[1].piece.label)
    if len(found) > 1:
        reason = f"each of {named(link.piece for link in found)} could scale the target. Keep one, or choose, as in:"
        raise DoubtError(reason, target_scaler=found[0].piece.label)
    return found[0].piece if found else None


def _with_target_scaler(estimator: Record, scaler: Piece, bare: Model) -> Record:
    if bare.task != "regression" or Link.of(scaler).takes not in (1, None):
        raise DoubtError(f"{scaler} cannot scale the target: that takes a regressor, and a scaler of one column.")
    return Record(TRANSFORMED_TARGET, state={"regressor_": estimator, "transformer_": scaler.value})


def _pipeline(steps: list[Record], last: Record, names: list[str] | None) -> Record:
    state: dict[str, Any] = {"steps": [(str(at), step) for at, step in enumerate([*steps, last])]}
    if names is not None:
        state["feature_names_in_"] = np.array(names, dtype=object)
    return Record(PIPELINES[0], state=state)
