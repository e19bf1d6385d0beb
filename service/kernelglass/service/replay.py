"""Answers recorded instances again: as they were decided, or by another version. A replay is never recorded."""

import math
import threading
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextvars import Context
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

from kernelglass.core.context import CONTEXT
from kernelglass.core.quoting import quoted
from kernelglass.core.settings import Settings
from kernelglass.core.where import Where
from kernelglass.errors import (
    DigestMismatchError,
    Fault,
    InvalidInputError,
    NotReadyError,
    RecordNotFoundError,
    TooLargeError,
)
from kernelglass.explain.options import CounterfactualOptions, ExplainOptions
from kernelglass.inputs.notes import Notes
from kernelglass.records import Query, Record
from kernelglass.registry import ModelSettings, Served
from kernelglass.registry.compiling.compiled import CompiledModel
from kernelglass.registry.doubts import for_version
from kernelglass.registry.kept import open_kept
from kernelglass.registry.outline import Outline
from kernelglass.registry.protection import tightened
from kernelglass.registry.scan import read_settings_file
from kernelglass.service.budgets.limits import enforce_reply_limit
from kernelglass.service.hiding import hidden_by
from kernelglass.service.inference import Inference, Reply
from kernelglass.service.merging import merged

_MOST_OPEN_MODELS = 4


@dataclass(frozen=True, kw_only=True)
class Question:
    """Its `options` stand over those that the records were made with."""

    model: str | None
    records: Sequence[str]
    version: int | None
    digest: str | None
    options: Mapping[str, Any]
    where: Where | None
    explains: bool


class Replay:
    def __init__(self, inference: Inference, settings: Settings) -> None:
        self._inference, self._settings = inference, settings
        self._opening = threading.Lock()
        self._kept = lru_cache(maxsize=_MOST_OPEN_MODELS)(self._open)

    def answer(self, question: Question) -> tuple[Served, Reply]:
        """The version that answered, and its reply."""
        context = CONTEXT.get()
        context.caller.require("records")
        most = self._settings.max_explain_rows if question.explains else self._settings.max_predict_rows
        if len(question.records) > most:
            error = TooLargeError(f"{len(question.records)} records are past the limit. Send at most {most} at a time.")
            error.max_rows = most
            raise error
        name = question.model
        if name is None or not context.caller.can_see(name):  # to choose the default, or to refuse as usual
            name = self._inference.resolve(name).name
        records = context.connection.run_in_thread(partial(self._records, name, question.records))
        if question.version is None:
            served = context.connection.run_in_thread(partial(self.decider, records, question.digest))
        else:
            served = self._inference.resolve(name, question.version, question.digest)
        reply = self._ask(served, records, question)
        if question.version is None and "k" not in question.options and question.where is None:
            reply = _checked_against(records, reply) if question.explains else _as_recorded(records, reply)
        if any(record.id is not None for record in records):
            reply["ids"] = [record.id for record in records]
        return served, reply | {"records": list(question.records)}

    def card(self, name: str, record_id: str) -> Reply:
        """The card of the version that made a record, with the counterfactual rules of that time."""
        context = CONTEXT.get()
        context.caller.require("records")
        if not context.caller.can_see(name):
            self._inference.resolve(name)  # to refuse as usual
        records = context.connection.run_in_thread(partial(self._records, name, [record_id]))
        served = context.connection.run_in_thread(partial(self.decider, records))
        return self._inference.card(_with_rules_of(records[0], served))

    def _records(self, name: str, record_ids: Sequence[str]) -> list[Record]:
        found = self._inference.recorder.store.get(name, record_ids)
        for record_id in record_ids:
            if record_id not in found or not found[record_id].was_made_under(CONTEXT.get().caller.where):
                raise _not_found(name, record_id)
        return [found[record_id] for record_id in record_ids]

    def decider(self, records: list[Record], digest: str | None = None) -> Served:
        """The version that made these records, hiding what it must today."""
        first = records[0]
        for row, record in enumerate(records):
            if (record.version, record.digest) != (first.version, first.digest):
                message = 'another version made this one than the first. Ask for them apart, or name a "version".'
                raise InvalidInputError([Fault(row, "records", message)])
        if digest is not None and digest != first.digest:
            raise DigestMismatchError(f"these records were made under the digest {first.digest}, not the one sent.")
        snapshot = self._inference.registry.snapshot
        if not snapshot.scanned:
            raise NotReadyError("The server is starting. Try again in a moment.")
        state = snapshot.models.get(first.model)
        for number, version in state.versions.items() if state else ():
            if version.digest == first.digest:
                served = self._inference.registry.resolve(first.model, number)
                if served.digest == first.digest:
                    return replace(served, version=first.version)
        return self._from_database(records)

    def _from_database(self, records: list[Record]) -> Served:
        """Today's settings may be meant for other data under the same name, so all that it hid stays hidden."""
        first = records[0]
        self._inference.recorder.store.refuse_erased(first.digest)  # this process may still have it open
        with self._opening:
            # In a context of its own: later requests need this work too, so this one's deadline must not stop it.
            compiled = Context().run(self._kept, first.digest)
        if not compiled.intact():
            self._kept.cache_clear()
        outline = Outline.of(compiled.model, first.digest)
        settings, doubts = for_version(first.model, self._hidden(records), outline, [outline])
        return Served(first.model, first.version, first.digest, compiled.model, settings, compiled, tuple(doubts))

    def erased_redact(self, records: list[Record]) -> Collection[str]:
        """What to hide in the records of an erased version, which can no longer say what else a feature is called."""
        redact, features = self._hidden(records).redact, records[0].instance
        return redact if redact != "*" and all(name in features for name in redact) else "*"

    def _hidden(self, records: list[Record]) -> ModelSettings:
        hidden = self._hidden_today(records[0].model)
        for record in records:
            hidden = tightened(hidden, hidden_by(record.replay))
        return hidden

    def _hidden_today(self, name: str) -> ModelSettings:
        state = self._inference.registry.snapshot.models.get(name)
        if state and state.default.digest:
            return state.settings
        # No settings are in force, so go by the last that are known, and by any that were left behind.
        left = read_settings_file(self._settings.models / f"{name}.toml").written
        hidden = left if isinstance(left, ModelSettings) else ModelSettings(redact="*")
        hidden = tightened(hidden, hidden_by(self._inference.recorder.store.hidden(name)))
        for newest in self._inference.recorder.store.find(Query(name), limit=1).records:
            hidden = tightened(hidden, hidden_by(newest.replay))
        return tightened(hidden, state.settings) if state else hidden

    def _open(self, digest: str) -> CompiledModel:
        native = self._inference.recorder.store.kept_model(digest)
        if native is None:
            raise RecordNotFoundError("These records were deleted just now, and their model with them.")
        return open_kept(native, self._settings)

    def _ask(self, served: Served, records: list[Record], question: Question) -> Reply:
        """Records that were made alike are asked together."""
        alike: dict[str, list[int]] = defaultdict(list)
        for row, record in enumerate(records):
            asked_with = record.replay if question.explains else (_k_of(record), _filters_of(record, question))
            alike[repr(asked_with)].append(row)
        include = None if question.explains else question.options.get("include", _shared_include(records))
        parts = []
        for rows in alike.values():
            first, instances = records[rows[0]], [records[row].instance for row in rows]
            asked = self._inference.filtered(served, question.where, _filters_of(first, question))
            try:
                if question.explains:
                    asked = asked if question.version is not None else _with_rules_of(first, asked)
                    reply = self._inference.explain(asked, instances, _explain_options(first, question.options))
                else:
                    reply = self._inference.predict(asked, instances, include, question.options.get("k", _k_of(first)))
            except InvalidInputError as refusal:
                faults = [each if each.row is None else replace(each, row=rows[each.row]) for each in refusal.errors]
                raise InvalidInputError(faults) from None
            parts.append((rows, reply))
        if len(parts) == 1:
            return reply
        return enforce_reply_limit(self._settings, merged(parts, len(records)), len(records), math.inf)


def _not_found(name: str, record_id: str) -> RecordNotFoundError:
    return RecordNotFoundError(
        f"The model {quoted(name)} has no record {quoted(record_id)}. It may have been deleted by keep_days. "
        "To find the record of one of your own ids, ask GET /models/NAME/records?id=ID."
    )


def _with_rules_of(record: Record, served: Served) -> Served:
    immutable, rules = tuple(record.replay.get("immutable", ())), record.replay.get("counterfactual", {})
    return replace(served, settings=replace(served.settings, immutable=immutable, counterfactual=rules))


def _filters_of(record: Record, question: Question) -> list[Where]:
    """A question's own filter stands over the request's, but never over the key's."""
    names = ("key_where", "where") if question.where is None else ("key_where",)
    return [record.replay[name] for name in names if name in record.replay]


def _k_of(record: Record) -> int | None:
    return record.replay.get("explain", record.replay.get("predict", {})).get("k")


def _shared_include(records: list[Record]) -> list[str] | None:
    first, *others = (record.replay.get("predict", {}).get("include") for record in records)
    return first if all(other == first for other in others) else None


def _explain_options(record: Record, sent: Mapping[str, Any]) -> ExplainOptions:
    then = {"k": _k_of(record), **record.replay.get("explain", {})}
    if "counterfactual" in then:
        then["counterfactual"] = CounterfactualOptions(**then["counterfactual"])
    return ExplainOptions(**(then | dict(sent)))


def _as_recorded(records: list[Record], reply: Reply) -> Reply:
    """The last digits of a sum depend on the other rows of its batch, and on the machine."""
    recorded = {
        "predictions": [record.prediction for record in records],
        "probabilities": [record.probabilities for record in records],
        "scores": [record.scores for record in records],
    }
    return reply | {name: values for name, values in recorded.items() if reply.get(name) and None not in values}


def _checked_against(records: list[Record], reply: Reply) -> Reply:
    """Those digits can also tip a tie, and then the working is not that of the recorded answer."""
    answers = [explanation["prediction"] for explanation in reply["explanations"]]
    rows = [row for row, record in enumerate(records) if not _agree(record.prediction, answers[row])]
    if not rows:
        return reply
    message = "The record has another prediction than this working gives, as when rounding tips a tie."
    notes = Notes()
    notes.add_reason("not_as_recorded", None, rows, message)
    return reply | {"warnings": [*reply["warnings"], *notes.as_reply()]}


def _agree(then: Any, now: Any) -> bool:
    if isinstance(then, float) and isinstance(now, float):
        return math.isclose(then, now, rel_tol=1e-9, abs_tol=1e-9)
    return then == now
