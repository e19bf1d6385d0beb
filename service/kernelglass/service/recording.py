"""Commits the answers of the models that record, before they are sent."""

import hashlib
import logging
import marshal
import math
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from contextvars import Context
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from kernelglass.core.context import CONTEXT
from kernelglass.core.settings import Settings
from kernelglass.core.where import Where, marks_of
from kernelglass.errors import RecordsUnavailableError
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.rows import as_list
from kernelglass.inputs.understood import understood
from kernelglass.model.estimator import Outcome
from kernelglass.records import Decision, Id, Request, open_store
from kernelglass.registry import Served
from kernelglass.registry.kept import native_bytes

if TYPE_CHECKING:
    from kernelglass.records.store import Store

_MOST_VALUES_IN_LOOP = 5000  # More take long enough to hold up an event loop's other requests.
_PAUSE_SECONDS, _MOST_PAUSES = 0.003, 4  # before a commit, while more requests keep coming
_IDLE_SECONDS = 5
_PATIENCE_SECONDS = 15  # A frozen database or disk gives no error, and keeps its connections open.
_SILENT = "The database of records does not answer. Check that it is running, and that its disk works."
_REFUSED = "The answer could not be recorded, so it is withheld. Try again later. The server's log has the cause."
_THREAD = "kernelglass-recording"
_KEPT_SETTINGS = ("immutable", "counterfactual", "redact")
_log = logging.getLogger(__name__)

_Waiting = tuple[Request, Future[list[str]]]


@dataclass(frozen=True, kw_only=True)
class Answered:
    """What was asked of a model, and what it is about to say."""

    served: Served
    instances: Any
    batch: Batch  # what the model read from them
    ids: Sequence[Id] | None
    options: Mapping[str, Any]
    where: Where | None = None
    reply: Mapping[str, Any]
    outcomes: list[Outcome]


class Recorder:
    """Requests that arrive together share a commit, in a thread that lives only while they come."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # A database that was named is checked at the start. Otherwise nothing is imported until it is needed.
        self._store = open_store(settings) if settings.database else None
        self._opening = threading.Lock()
        self._arrivals = threading.Condition()
        self._waiting: list[_Waiting] = []
        self._expected = 1  # how many requests were under way at the last commit
        self._writer: threading.Thread | None = None
        self._is_failing = False
        self._patience = min(_PATIENCE_SECONDS, settings.deadline_seconds)
        self._overdue_at = math.inf  # for the commit that is under way

    @property
    def store(self) -> "Store":
        """The one store of this process. Its first use and all its methods block."""
        with self._opening:
            if self._store is None:
                self._store = open_store(self._settings)
            return self._store

    def record(self, answered: Answered) -> list[str]:
        """Each instance's record id, once they are all on the disk."""
        if time.monotonic() > self._overdue_at:  # Waiting too would take a slot from the other models.
            raise RecordsUnavailableError(_SILENT)
        connection, model = CONTEXT.get().connection, answered.served.model
        values = sum(len(outcome.answers) for outcome in answered.outcomes) * len(model.features)
        if values > _MOST_VALUES_IN_LOOP:
            request = connection.run_in_thread(partial(_request_of, answered))
        else:
            request = _request_of(answered)
        done: Future[list[str]] = Future()
        with self._arrivals:
            if self._writer is None:
                writer = threading.Thread(target=Context().run, args=[self._write], name=_THREAD, daemon=True)
                writer.start()
                self._writer = writer
            self._waiting.append((request, done))
            if len(self._waiting) in (1, self._expected):
                self._arrivals.notify()
        try:
            return connection.wait_for(done, self._patience)
        except CancelledError:
            raise RecordsUnavailableError(_SILENT) from None
        except RecordsUnavailableError:  # The cause may name the database's host or file.
            raise RecordsUnavailableError(_REFUSED) from None

    def _write(self) -> None:
        while group := self._next_group():
            self._overdue_at = time.monotonic() + self._patience
            self._commit_together([(request, done) for request, done in group if not done.cancelled()])
            self._overdue_at = math.inf

    def _next_group(self) -> list[_Waiting]:
        """Empty once none has come for a while. Callers who have just had their answers get a moment to ask again."""
        with self._arrivals:
            if not self._arrivals.wait_for(lambda: self._waiting, _IDLE_SECONDS):
                self._writer, self._expected = None, 1
                return []
            for _ in range(_MOST_PAUSES):
                before = len(self._waiting)
                self._arrivals.wait_for(lambda: len(self._waiting) >= self._expected, _PAUSE_SECONDS)
                if len(self._waiting) == before:
                    break
            group, self._waiting = self._waiting, []
            return group

    def _commit_together(self, group: list[_Waiting]) -> None:
        try:
            committed = self.store.add([request for request, _ in group])
        except Exception as error:
            if isinstance(error, RecordsUnavailableError) and not self._is_failing:
                _log.warning("The models that record refuse requests. %s", error)
            self._is_failing = True
            for _, done in group:
                with suppress(InvalidStateError):  # its request has given up
                    done.set_exception(error)
            return
        if self._is_failing:
            _log.warning("Recording works again.")
        self._is_failing = False
        self._expected = len(group) + len(self._waiting)
        for (_, done), record_ids in zip(group, committed, strict=True):
            with suppress(InvalidStateError):
                done.set_result(record_ids)


def _request_of(answered: Answered) -> Request:
    served, reply, context = answered.served, answered.reply, CONTEXT.get()
    model = served.model
    instances = understood(model.features, as_list(answered.instances, model.features), answered.batch)
    predictions = reply.get("predictions") or [explanation["prediction"] for explanation in reply["explanations"]]
    ids: Sequence[Id | None] | None = answered.ids
    columns = zip(
        instances,
        predictions,
        _joined([outcome.probabilities for outcome in answered.outcomes], len(instances)),
        _joined([outcome.scores for outcome in answered.outcomes], len(instances)),
        ids or [None] * len(instances),
        strict=True,
    )
    decisions = [
        Decision(instance=instance, prediction=prediction, probabilities=probabilities, scores=scores, id=own_id)
        for instance, prediction, probabilities, scores, own_id in columns
    ]
    replay = _for_replay(answered)
    # A repeat that another version answers is another decision.
    asked = [context.request_id, context.caller.name, "explanations" in reply, replay, answered.ids, instances]
    return Request(
        model=served.name,
        version=served.version,
        digest=served.digest,
        native=partial(native_bytes, served),
        decisions=decisions,
        replay=replay,
        key=context.caller.name,
        request_id=context.request_id or None,
        repeat_key=_fingerprint([served.version, served.digest, asked]) if context.request_id else None,
    )


def _joined(blocks: list[np.ndarray | None], rows: int) -> list[Any]:
    joined = [row for block in blocks if block is not None for row in block.tolist()]
    return joined or [None] * rows


def _for_replay(answered: Answered) -> dict[str, Any]:
    """This is stored format, which `replay.py` reads. What is empty is left out."""
    settings = answered.served.settings
    options = dict(answered.options)
    if "counterfactual" in options:
        options["counterfactual"] = asdict(options["counterfactual"])
    kept = {name: getattr(settings, name) for name in _KEPT_SETTINGS}
    kept["explain" if "explanations" in answered.reply else "predict"] = options
    kept["explanations_off"] = not settings.explain
    kept["where"], kept["key_where"] = answered.where, CONTEXT.get().caller.where
    kept["under"] = [*marks_of(kept["where"]), *marks_of(kept["key_where"])]
    return {name: value for name, value in kept.items() if value}


def _fingerprint(content: Any) -> str:
    """marshal tells NaN from None, is quick with floats, and in version 2 gives equal values equal bytes."""
    return hashlib.sha256(marshal.dumps(content, 2)).hexdigest()
