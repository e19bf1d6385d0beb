"""Erasing training rows from a model's versions, the cache and the records: first a plan, then its steps.

No list of what is being erased is ever written down. A second run finds the rows again where the first found them,
so the copies that name them most directly are deleted last.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.core.context import CONTEXT
from kernelglass.core.parts import walk
from kernelglass.core.quoting import listed, quoted
from kernelglass.core.settings import Settings
from kernelglass.core.where import Where, marks_of
from kernelglass.errors import (
    Fault,
    ForbiddenError,
    InvalidInputError,
    ModelFileError,
    ModelNotFoundError,
    NeedsRefitError,
    NotReadyError,
    StaleError,
)
from kernelglass.examples.edit import Edit
from kernelglass.examples.editing import edited, why_not_editable
from kernelglass.examples.erasure import Row, rows_of, without_traces
from kernelglass.inputs.steps.donors import ImputeFromDonors
from kernelglass.model import Model
from kernelglass.records import Query
from kernelglass.registry import Registry, erasing
from kernelglass.registry.compiling.cache import Cache
from kernelglass.registry.compiling.compiled import CompiledModel
from kernelglass.registry.kept import open_kept
from kernelglass.registry.locating import Location
from kernelglass.registry.snapshot import ModelState
from kernelglass.registry.writing import next_version, sole_writer
from kernelglass.service.edits import Edits
from kernelglass.service.filtering import refuse_redacted, require_open
from kernelglass.service.recording import Recorder
from kernelglass.service.rollout import Reply, writing

_ERASED_VALUE = "(erased value)"
_NO_IDS = "Its rows have no ids, so it is not known whether it holds these. If it does, refit it and delete it."
_NO_COLUMN = "It lacks a column of the filter, so it is not known whether it holds such rows. If it does, delete it."
_UNREAD = "It cannot be read as it is on the disk. Repair it and erase again, or delete it."
_KEPT = "Only the database has it, and cannot tell whether it holds these rows. It goes with its last record."
_LINKED = "It holds the rows, but is reached by a link, which is never followed. Delete its target, and erase again."


class _Hold(IntEnum):
    """How a copy holds the rows, in the order of deletion."""

    NOT = 0
    TRACES = 1  # an edit took the rows out, and left their words or donors
    BY_ID = 2
    BY_FILTER = 3


@dataclass(frozen=True)
class _Copy:
    version: int
    digest: str
    model: Model
    path: Path | None = None  # None if only the database has it


@dataclass
class _Sought:
    """The rows to erase. A filter finds more ids in each copy, and their values tell their traces."""

    ids: set[str]
    where: Where | None
    limit: Where | None  # the key's own filter
    found: set[str] = field(default_factory=set)
    rows: list[Row] = field(default_factory=list)

    def matching(self, model: Model) -> Vector:
        return _mask(model, self.where) & self.visible(model) & bool(self.where)

    def visible(self, model: Model) -> Vector:
        return _mask(model, self.limit)

    def positions(self, model: Model) -> Vector:
        chosen = self.matching(model)
        if ids := _ids_of(model):
            chosen |= self.visible(model) & [each in self.ids for each in ids]
        return np.flatnonzero(chosen)

    def learn(self, models: Sequence[Model]) -> None:
        if not any(_can_filter(model, self.limit) for model in models) and self.limit:
            raise ForbiddenError("This key is limited to some rows, and the model keeps no column to tell them by.")
        if not any(_can_filter(model, self.where) for model in models) and self.where:
            raise InvalidInputError([Fault(None, "where", f"no version keeps the columns {listed([*self.where])}.")])
        for model in models:
            if ids := _ids_of(model):
                self.ids.update(ids[row] for row in np.flatnonzero(self.matching(model)))
        for model in models:
            if (positions := self.positions(model)).size:
                ids = _ids_of(model)
                self.found.update(ids[row] if ids else f"row {row}" for row in positions.tolist())
                self.rows += rows_of(model, positions)
        self.rows = list({repr(row): row for row in self.rows}.values())

    def hold_of(self, model: Model) -> _Hold:
        if self.positions(model).size:
            return _Hold.BY_FILTER if self.matching(model).any() else _Hold.BY_ID
        has_traces = not why_not_editable(model) and without_traces(model, self.rows) is not model
        return _Hold.TRACES if has_traces else _Hold.NOT

    def words(self) -> set[bytes]:
        """The ids and the filter's values, as a version's files would spell them."""
        texts = {*self.ids, *(str(value) for values in (self.where or {}).values() for value in _each(values))}
        numbers = [int(text) for text in texts if re.fullmatch(r"-?[0-9]{1,18}", text)]
        words = {text.encode(errors="replace") for text in texts if text}
        return words | {kind(number).tobytes() for number in numbers for kind in (np.int64, np.float64)}

    def doubt_about(self, model: Model) -> str | None:
        if model.knows_no_rows and not any(isinstance(each, ImputeFromDonors) for each in walk(model)):
            return None
        if not _can_filter(model, self.limit):
            return _NO_COLUMN
        if self.where:
            return None if _can_filter(model, self.where) else _NO_COLUMN
        return None if _ids_of(model) else _NO_IDS


@dataclass(frozen=True)
class _Plan:
    sought: _Sought
    doomed: list[_Copy]  # in the order of deletion
    successor: Model | None  # the default without the rows, if it holds them
    records: list[str]
    drafts: list[Path]
    unchecked: list[tuple[int, str]]
    models: list[Model]  # of each copy

    @property
    def shown_drafts(self) -> list[str]:
        """Whether a draft has an id would tell a key with a filter about other rows."""
        return [] if self.sought.limit else sorted(draft.name for draft in self.drafts)

    @property
    def fingerprint(self) -> str:
        doomed = sorted((copy.version, copy.digest) for copy in self.doomed)
        shown = [doomed, len(self.sought.found), self.records, self.shown_drafts]
        return hashlib.sha256(ascii(shown).encode()).hexdigest()[:24]

    def report(self, new_version: int | None, confirmed: bool) -> Reply:
        return {
            "done": confirmed and not self.unchecked,
            "rows": len(self.sought.found),
            "deleted_versions": sorted(copy.version for copy in self.doomed if copy.path),
            "new_version": new_version,
            "records": len(self.records),
            "kept_versions": sorted(copy.version for copy in self.doomed if not copy.path),
            "drafts": len(self.shown_drafts),
            "unchecked": [{"version": version, "reason": reason} for version, reason in sorted(self.unchecked)],
            "plan": self.fingerprint,
        }


class Erasure:
    def __init__(self, registry: Registry, recorder: Recorder, settings: Settings) -> None:
        self._registry, self._recorder, self._settings = registry, recorder, settings
        self._edits = Edits(registry, settings)
        self._root = Path(os.path.abspath(settings.models))
        self._cache = Cache.for_registry(settings.models, settings.cache_dir)

    def erase(
        self,
        name: str,
        ids: Sequence[Any] | None = None,
        where: Where | None = None,
        confirm: bool = False,
        plan: str | None = None,
    ) -> Reply:
        """Without `confirm` nothing changes. With `plan`, from an earlier reply, nothing does if it is outdated."""
        context = CONTEXT.get()
        context.caller.require("manage")
        if bool(ids) == bool(where):
            raise InvalidInputError('Say which rows to erase, with either "ids" or "where", and not empty.')
        sought = _Sought(set(_as_texts(ids or ())), where or None, context.caller.where)
        return context.connection.run_in_thread(lambda: self._erase(name, sought, confirm, plan))

    def _erase(self, name: str, sought: _Sought, confirm: bool, shown: str | None) -> Reply:
        state = self._state(name)  # so that no name but a model's becomes a path
        if state and (caller := CONTEXT.get().caller).where:
            require_open(self._registry.resolve(name), caller)
        if state and state.default.digest and sought.where:
            refuse_redacted(self._registry.resolve(name), sought.where)
        folder = self._root / name
        if not confirm:
            plan = self._plan(folder, state, sought)
            return plan.report(None if plan.successor is None else next_version(folder), confirmed=False)
        with writing(), sole_writer(folder):
            state = self._state(name)  # as the last writer left it
            plan = self._plan(folder, state, sought)
            if shown not in (None, plan.fingerprint):
                raise StaleError(
                    "Nothing was changed. The model or its records have changed since the plan. Ask again."
                )
            new_version = None
            if plan.successor is not None:  # pruning would delete what the plan did not show
                new_version = self._edits.publish(self._registry.resolve(name), plan.successor, prunes=False)
                if self._registry.resolve(name).version != new_version:
                    raise NotReadyError(
                        f"Version {new_version} lacks the rows, but is not the default yet. Erase again."
                    )
            self._delete(folder, plan)
        return plan.report(new_version, confirmed=True)

    def _state(self, name: str) -> ModelState | None:
        """None for a model that was deleted, and still has records."""
        snapshot = self._registry.refresh(name).snapshot
        if not snapshot.scanned or snapshot.problem:
            raise NotReadyError(snapshot.problem or "The server is starting. Try again in a moment.")
        if CONTEXT.get().caller.can_see(name) and (name in snapshot.models or self._recorder.store.span(Query(name))):
            return snapshot.models.get(name)
        raise ModelNotFoundError(f"There is no model {quoted(name)}. Check its name.")

    def _plan(self, folder: Path, state: ModelState | None, sought: _Sought) -> _Plan:
        copies, unchecked = self._versions(folder, state)
        copies += self._kept(folder.name, {copy.digest for copy in copies})
        sought.learn([copy.model for copy in copies])
        holders: list[tuple[_Hold, _Copy]] = []
        successor = None
        for copy in copies:
            hold = sought.hold_of(copy.model)
            if hold and copy.path and state and copy.version == state.default_version:
                successor = _without_rows(copy, sought)
            if hold and copy.path and erasing.is_linked(copy.path, self._root):
                unchecked.append((copy.version, _LINKED))
            elif hold:
                holders.append((hold, copy))
            elif doubt := sought.doubt_about(copy.model):
                unchecked.append((copy.version, doubt if copy.path else _KEPT))
        doomed = [copy for _, copy in sorted(holders, key=lambda holder: holder[0])]
        named = self._recorder.store.with_ids(folder.name, sought.ids)
        records = sorted(record.record for record in named if record.was_made_under(sought.limit))
        models = [copy.model for copy in copies]
        # A draft may hold a known row's values without its id.
        drafts = erasing.dead_drafts(folder, None if sought.found or records else sought.words())
        return _Plan(sought, doomed, successor, records, drafts, unchecked, models)

    def _versions(self, folder: Path, state: ModelState | None) -> tuple[list[_Copy], list[tuple[int, str]]]:
        copies, unread = [], []
        for number, source in Location(folder, self._root, folder.name, None).sources().items():
            known = state.versions.get(number) if state else None
            if known and known.digest and not (known.error or known.waiting):  # or an earlier copy may be serving
                served = self._registry.resolve(folder.name, number)
                copies.append(_Copy(number, served.digest, served.model, source.path))
            else:
                unread.append((number, _UNREAD))
        return copies, unread

    def _kept(self, name: str, known: set[str]) -> Iterator[_Copy]:
        store = self._recorder.store
        for digest, version in store.kept_versions(name).items():
            if digest not in known and (native := store.kept_model(digest)):
                yield _Copy(version, digest, open_kept(native, self._settings).model)

    def _delete(self, folder: Path, plan: _Plan) -> None:
        store = self._recorder.store
        for draft in plan.drafts:
            with suppress(FileNotFoundError):  # its writer has ended meanwhile
                erasing.delete_draft(draft)
        self._clear_cache(folder, plan)  # while the versions still tell what to look for
        store.delete(plan.records)
        self._clear_filters(folder.name, plan)
        for copy in plan.doomed:
            store.erase_model(copy.digest, copy.model.classes)
            if copy.path:
                erasing.delete_version(folder, copy.version, copy.path, copy.digest)
        self._registry.refresh(folder.name)
        self._clear_cache(folder, plan)
        store.scrub()

    def _clear_filters(self, name: str, plan: _Plan) -> None:
        """Other records may have been asked with a value that only these rows had. It matches nothing either way."""
        erased = [(model, plan.sought.positions(model)) for model in plan.models]

        @lru_cache(maxsize=None, typed=True)  # 1 is not true
        def is_only_theirs(column: str, value: Any) -> bool:
            having = [(_mask(model, {column: [value]}), positions) for model, positions in erased]
            in_all = sum(mask.sum() for mask, _ in having)
            return bool(0 < in_all == sum(mask[positions].sum() for mask, positions in having))

        def cleared(replay: dict[str, Any]) -> dict[str, Any]:
            where = {
                column: [_ERASED_VALUE if is_only_theirs(column, value) else value for value in values]
                for column, values in replay.get("where", {}).items()
            }
            if where == replay.get("where", {}):
                return replay
            return replay | {"where": where, "under": [*marks_of(where), *marks_of(replay.get("key_where"))]}

        if plan.sought.found:
            self._recorder.store.change_filters(Query(name, under=plan.sought.limit), cleared)

    def _clear_cache(self, folder: Path, plan: _Plan) -> None:
        """It may also have versions that were deleted by hand, uploads that were refused, and kept models."""
        in_use = self._registry.snapshot.digests
        holders = erasing.erased_digests(folder)
        features = {model.feature_names for model in plan.models}
        for digest in set(self._cache.digests()) - in_use - holders:
            with suppress(OSError, ModelFileError):
                model = CompiledModel(digest, self._cache.folder_of(digest)).model
                if model.feature_names in features and plan.sought.hold_of(model):
                    holders.add(digest)
        self._cache.erase(holders.difference(in_use))


def _without_rows(default: _Copy, sought: _Sought) -> Model:
    model, refusal = default.model, f"Nothing was changed. The default, version {default.version}, holds these rows."
    advice = "Refit it without them, make that version the default, and erase again."
    if why_not_editable(model):
        raise NeedsRefitError(f"{refusal} It cannot be edited. {advice}")
    ids, positions = _ids_of(model), sought.positions(model)
    try:
        model = edited(model, Edit(remove=sorted({ids[row] for row in positions.tolist()})), sought.visible(model))
    except InvalidInputError as error:
        raise NeedsRefitError(f"{refusal} It cannot lose them: {error} {advice}") from None
    return without_traces(model, sought.rows)


def _ids_of(model: Model) -> list[str]:
    """As text, so that 7 is "7"."""
    training = model.training
    if training is None or training.ids is None:
        return []
    return list(map(str, training.ids_of(np.arange(len(training.ids)))))


def _can_filter(model: Model, where: Where | None) -> bool:
    metadata = model.training.metadata if model.training else None
    return set(where or ()) <= set(metadata.names if metadata else ())


def _mask(model: Model, where: Where | None) -> Vector:
    """Of the training rows: all without a filter, and none if the model lacks one of its columns."""
    training = model.training
    if training and training.metadata and where and _can_filter(model, where):
        return training.metadata.matching(where)
    return np.full(len(training.values) if training else 0, not where)


def _each(values: Any) -> Sequence[Any]:
    return values if isinstance(values, list | tuple) else [values]


def _as_texts(ids: Iterable[Any]) -> Iterator[str]:
    for row, each in enumerate(ids):
        if isinstance(each, bool) or not isinstance(each, str | int):
            raise InvalidInputError([Fault(row, "ids", "expected a text or a whole number.")])
        yield str(each)
