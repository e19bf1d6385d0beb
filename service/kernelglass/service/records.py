"""The use cases on a model's records: find them, count them over time, and attach outcomes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

from kernelglass.core.context import CONTEXT
from kernelglass.core.times import written_time
from kernelglass.core.where import both, marks_of
from kernelglass.errors import ErasedError, Fault, InvalidInputError, ModelNotFoundError, NotReadyError, TooLargeError
from kernelglass.model import Model
from kernelglass.records import Page, Query, Record
from kernelglass.service.inference import Inference, Reply
from kernelglass.service.outcomes import read_outcomes
from kernelglass.service.replay import Replay
from kernelglass.service.timeline import timeline_of

if TYPE_CHECKING:
    from kernelglass.records.store import Store

MOST_ON_A_PAGE = 1000
MOST_OUTCOMES = 100_000
_FIRST_LOOK = 10  # records, which show how large the others may be
_PAGE_CHARACTERS = 2**22

Result = TypeVar("Result")


class Records:
    """`records`, `timeline` and `outcomes` are called as the client's are, so a command can take either.

    None needs the model's files or `record = true`. Without `redacting`, instances are given whole.
    """

    def __init__(self, inference: Inference, replay: Replay, *, redacting: bool = True) -> None:
        self._inference, self._replay, self._redacting = inference, replay, redacting

    def page(
        self, name: str, *, limit: int = 100, after: str | None = None, record: str | None = None, **filters: Any
    ) -> Reply:
        """`filters` are the fields of a `Query`."""
        if record is not None and (filters or after):
            raise InvalidInputError([Fault(None, "record", "names one record, so it takes no other condition.")])

        where = CONTEXT.get().caller.where

        def find() -> Reply:
            if record is None:
                page = self._find(Query(name, under=where, **filters), limit, after)
            else:
                found = self._store.get(name, [record]).values()
                page = Page([each for each in found if each.was_made_under(where)], None)
            return {"records": self._shown(page.records), "next": page.next}

        return self._run(name, find)

    def records(self, name: str, **filters: Any) -> Iterator[Reply]:
        after = None
        while True:
            page = self.page(name, limit=MOST_ON_A_PAGE, after=after, **filters)
            yield from page["records"]
            after = page["next"]
            if after is None:
                return

    def timeline(
        self, name: str, *, since: datetime | None = None, until: datetime | None = None, version: int | None = None
    ) -> Reply:
        query = Query(name, since=since, until=until, version=version, under=CONTEXT.get().caller.where)
        return self._run(name, lambda: timeline_of(self._store, query, self._model(name)))

    def outcomes(self, name: str, sent: Any) -> Reply:
        if not isinstance(sent, list):
            raise InvalidInputError([Fault(None, "outcomes", 'expected a list such as [{"id": 7, "outcome": "bad"}].')])
        if len(sent) > MOST_OUTCOMES:
            raise TooLargeError(f"Send at most {MOST_OUTCOMES:,} outcomes at a time, as kernelglass outcomes does.")

        def attach() -> Reply:
            outcomes = read_outcomes(sent, self._model(name))
            unmatched = self._store.attach(name, outcomes, CONTEXT.get().caller.where)
            names = [each.id if each.record is None else each.record for each in unmatched]
            return {"matched": len(outcomes) - len(unmatched), "unmatched": names}

        return self._run(name, attach)

    @property
    def _store(self) -> "Store":
        return self._inference.recorder.store

    def _run(self, name: str, work: Callable[[], Result]) -> Result:
        """Off the event loop, for a caller who may, and a model that is in the registry or has records."""
        context = CONTEXT.get()
        context.caller.require("records")

        def checked_work() -> Result:
            is_served = name in self._inference.registry.snapshot.models
            if not context.caller.can_see(name) or not (is_served or self._newest(name)):
                self._inference.resolve(name)  # to refuse as usual
            return work()

        return context.connection.run_in_thread(checked_work)

    def _newest(self, name: str) -> list[Record]:
        return self._store.find(Query(name, under=CONTEXT.get().caller.where), limit=1).records

    def _model(self, name: str) -> Model:
        """The default version or, if none serves, the one that decided last."""
        try:
            return self._inference.resolve(name).model
        except (ModelNotFoundError, NotReadyError):
            if newest := self._newest(name):
                return self._replay.decider(newest).model
            raise

    def _find(self, query: Query, limit: int, after: str | None) -> Page:
        """Where instances are long texts or very wide, a page has fewer than `limit`."""
        first = self._store.find(query, limit=min(limit, _FIRST_LOOK), after=after)
        if first.next is None:
            return first
        size = max(len(repr(record.instance)) for record in first.records)
        more = min(limit, _PAGE_CHARACTERS // size) - len(first.records)
        if more <= 0:
            return first
        rest = self._store.find(query, limit=more, after=first.next)
        return Page(first.records + rest.records, rest.next)

    def _shown(self, records: list[Record]) -> list[Reply]:
        by_version: dict[tuple[int, str], list[Record]] = defaultdict(list)
        for record in records:
            by_version[record.version, record.digest].append(record)
        known = {version: self._redact_and_classes(made) for version, made in by_version.items()}
        return [self._as_reply(record, *known[record.version, record.digest]) for record in records]

    def _redact_and_classes(self, records: list[Record]) -> tuple[Collection[str], Sequence[Any]]:
        try:
            decider = self._replay.decider(records)
        except ErasedError:
            return self._replay.erased_redact(records), self._store.classes_of_erased(records[0].digest)
        return decider.settings.redact, decider.model.classes

    def _as_reply(self, record: Record, redact: Collection[str], classes: Sequence[Any]) -> Reply:
        redact = redact if self._redacting else ()
        redacted = [name for name in record.instance if redact == "*" or name in redact] if redact else []
        return {
            "record": record.record,
            "id": record.id,
            "time": written_time(record.time),
            "version": record.version,
            "digest": record.digest,
            "key": record.key,
            "request_id": record.request_id,
            "instance": record.instance | dict.fromkeys(redacted),
            **({"redacted": redacted} if redacted else {}),
            **_filter_of(record, redact, hides_all=redact == "*" or len(redacted) == len(record.instance)),
            "prediction": record.prediction,
            **({"classes": classes} if classes else {}),
            "probabilities": record.probabilities,
            "scores": record.scores,
            "outcome": record.outcome,
        }


def _filter_of(record: Record, redact: Collection[str], hides_all: bool) -> Reply:
    """The `where` with which this caller would ask among the same rows, if the caller may send it."""
    caller = CONTEXT.get().caller
    own = caller.where or {}
    applied = both(record.replay.get("key_where", {}), record.replay.get("where", {}))
    where = {column: values for column, values in applied.items() if marks_of({column: values})[0] not in marks_of(own)}
    if not where:
        return {}
    is_redacted = hides_all or any(column in redact for column in where)
    may_filter = caller.may("examples") or where.keys() <= own.keys()
    return {"where": where} if may_filter and not is_redacted else {"where_withheld": True}
