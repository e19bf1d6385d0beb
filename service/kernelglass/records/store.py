"""What can be done with records. Every method blocks, and may raise `RecordsUnavailableError`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby, islice
from typing import Any, TypeVar

from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    Executable,
    bindparam,
    case,
    cast,
    delete,
    false,
    func,
    literal,
    select,
    tuple_,
    update,
)

from kernelglass.core.where import Where, marks_of
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.records import kept_models, rows
from kernelglass.records.database import ConflictError, Database
from kernelglass.records.entries import Bucket, Id, Label, Outcome, Page, Query, Record, Request
from kernelglass.records.tables import hiding, models, records

Item = TypeVar("Item")

_STEP = 500  # rows in one statement or transaction, so that no writer waits long for it
_ATTEMPTS = 5
_CURSOR = re.compile(rf"([0-9]{{1,18}})-({rows.RECORD_ID.pattern})")
_ORDER = (records.c.time, records.c.record)
# Every commit runs this, and building a statement takes longer than running it.
_EARLIER = (
    select(records.c.repeat_key, records.c.record)
    .where(records.c.repeat_key.in_(bindparam("keys")))
    .order_by(records.c.repeat_key, records.c.position)
)


class Store:
    """Threads may share one. Only `prepare` and `add` make a database; where there is none, the rest find nothing."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def prepare(self) -> None:
        """Make the database ahead of the first record, and see that it answers."""
        self._database.create()
        self._read(select(records.c.record).limit(1))

    def close(self) -> None:
        self._database.close()

    def add(self, requests: Sequence[Request]) -> list[list[str]]:
        """Commit all or none, and return each request's record ids. A repeat gets those of the first time."""
        self._database.create()
        all_rows = [rows.columns_of(request) for request in requests]
        sources = {request.digest: request.native for request in requests if request.decisions}
        natives: dict[str, bytes] = {}
        conflicts = 0
        while True:
            try:
                with self._database.writing() as connection:
                    lacking = sources.keys() - kept_models.hold(connection, set(sources))
                    if lacking <= natives.keys():
                        for digest in sorted(lacking):
                            kept_models.keep(connection, digest, natives[digest])
                        new_rows, record_ids = _without_repeats(connection, all_rows)
                        for step in _steps(new_rows):
                            connection.execute(records.insert(), step)
                        kept_models.drop_unused(connection, lacking)  # if only repeats brought it
                        return record_ids
                # Writing a model out takes time, so it happens between transactions.
                natives |= {digest: sources[digest]() for digest in lacking - natives.keys()}
            except ConflictError:
                conflicts += 1
                if conflicts == _ATTEMPTS:
                    raise

    def kept_model(self, digest: str) -> bytes | None:
        if not self._database.exists():
            return None
        with self._database.reading() as connection:
            return kept_models.fetch(connection, digest)

    def refuse_erased(self, digest: str) -> None:
        for (checksum,) in self._read(select(models.c.sha256).where(models.c.digest == digest)):
            kept_models.refuse_erased(checksum)

    def kept_versions(self, model: str) -> dict[str, int]:
        """The number of each kept model that this model's records name, by digest."""
        named = select(records.c.digest, func.max(records.c.version)).join(models).where(*_conditions(Query(model)))
        found = self._read(named.where(models.c.sha256 != kept_models.ERASED).group_by(records.c.digest))
        return dict(map(tuple, found))

    def with_ids(self, model: str, ids: Iterable[Id]) -> Iterator[Record]:
        for step in _steps({rows.key_of(each) for each in ids}):
            matches = select(records).where(*_conditions(Query(model)), records.c.id_key.in_(step))
            yield from map(rows.record_of, self._read(matches))

    def delete(self, record_ids: Iterable[str]) -> None:
        """All or none, and kept models with their last."""
        if not self._database.exists():
            return
        with self._database.writing() as connection:
            used: set[str] = set()
            for step in _steps(sorted(record_ids)):
                chosen = records.c.record.in_(step)
                used.update(connection.scalars(select(records.c.digest).where(chosen)))
                connection.execute(delete(records).where(chosen))
            kept_models.drop_unused(connection, used)

    def change_filters(self, query: Query, change: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        """`change` is given each distinct `replay` that has a filter, and gives what to keep in its place."""
        filtered = [*_conditions(query), records.c.replay.contains('"where"')]
        changed = {}
        for (text,) in self._read(select(records.c.replay).where(*filtered).distinct()):
            replay = rows.from_json(text)
            if (new := change(replay)) != replay:
                changed[text] = rows.to_json(new)
        statement = update(records).where(records.c.record == bindparam("target"))
        for texts in _steps(changed):
            found = self._read(select(records.c.record, records.c.replay).where(*filtered, records.c.replay.in_(texts)))
            for step in _steps(sorted(map(tuple, found))):  # in one order, so that two writers cannot deadlock
                with self._database.writing() as connection:
                    connection.execute(statement, [{"target": record, "replay": changed[old]} for record, old in step])

    def erase_model(self, digest: str, classes: Sequence[Label]) -> None:
        """Its records stay."""
        if self._database.exists():
            with self._database.writing() as connection:
                kept_models.erase(connection, digest, classes)

    def classes_of_erased(self, digest: str) -> list[Label]:
        with self._database.reading() as connection:
            return kept_models.classes_of_erased(connection, digest)

    def scrub(self) -> None:
        """Clear the database's files of what was deleted. Writers wait meanwhile."""
        if self._database.exists():
            self._database.scrub()

    def get(self, model: str, record_ids: Iterable[str]) -> dict[str, Record]:
        """Those that this model has, by record id."""
        found: dict[str, Record] = {}
        for step in _steps(filter(rows.RECORD_ID.fullmatch, record_ids)):
            matches = self._read(select(records).where(records.c.record.in_(step)))
            found |= {row.record: rows.record_of(row) for row in matches if row.model == model}
        return found

    def find(self, query: Query, *, limit: int = 100, after: str | None = None) -> Page:
        """Newest first. `after` is the `next` of the page before."""
        statement = select(records).where(*_conditions(query))
        if after is not None:
            statement = statement.where(tuple_(*_ORDER) < _place_of(after))
        found = self._read(statement.order_by(*(column.desc() for column in _ORDER)).limit(limit + 1))
        page = found[:limit]
        cursor = f"{page[-1].time}-{page[-1].record}" if len(found) > limit else None
        return Page([rows.record_of(row) for row in page], cursor)

    def stream(self, query: Query) -> Iterator[Record]:
        """Every match, newest first, in flat memory. No connection is held between pages."""
        page = self.find(query, limit=_STEP)
        yield from page.records
        while page.next is not None:
            page = self.find(query, limit=_STEP, after=page.next)
            yield from page.records

    def count(self, query: Query) -> int:
        counted = self._read(select(func.count()).select_from(records).where(*_conditions(query)))
        return counted[0][0] if counted else 0

    def span(self, query: Query) -> tuple[datetime, datetime] | None:
        """The times of the oldest and the newest match."""
        times = select(records.c.time).where(*_conditions(query)).limit(1)
        oldest = self._read(times.order_by(records.c.time))
        newest = self._read(times.order_by(records.c.time.desc()))
        if not oldest or not newest:
            return None
        return rows.from_microseconds(oldest[0].time), rows.from_microseconds(newest[0].time)

    def buckets(
        self, query: Query, width: timedelta, *, by_prediction: bool = False, with_means: bool = False
    ) -> list[Bucket]:
        """Oldest first, without empty ones. They start at multiples of `width` from 1970, so days are UTC's."""
        microseconds = width // rows.MICROSECOND
        number = (records.c.time // microseconds).label("number")
        is_right = case((records.c.outcome_key == records.c.prediction_key, 1))
        counts = (func.count(), func.count(records.c.outcome_key), func.count(is_right))
        groups = (number, records.c.prediction_key) if by_prediction else (number,)
        statement = select(number, func.min(records.c.prediction), *counts).where(*_conditions(query))
        if with_means:
            answer, outcome = _number_in(records.c.prediction), _number_in(records.c.outcome)
            statement = statement.add_columns(func.avg(answer), func.avg(func.abs(answer - outcome)))
        return [
            Bucket(
                rows.from_microseconds(bucket * microseconds),
                answers,
                outcomes,
                right,
                rows.from_json(prediction) if by_prediction else None,
                *means,
            )
            for bucket, prediction, answers, outcomes, right, *means in self._read(
                statement.group_by(*groups).order_by(*groups)
            )
        ]

    def attach(self, model: str, outcomes: Iterable[Outcome], under: Where | None = None) -> list[Outcome]:
        """Return those that match no record. A later one corrects an earlier one.

        They are committed in steps. After a failure, sending them all again does no harm.
        """
        unmatched = []
        for by_record, run in groupby(outcomes, key=lambda outcome: outcome.record is not None):
            for step in _steps(run):
                unmatched += self._attach_step(model, step, by_record, under)
        return unmatched

    def delete_before(self, model: str, time: datetime, *, limit: int = _STEP) -> int:
        """One small step: delete the oldest records, and kept models with their last. Call it until it returns 0."""
        oldest = select(records.c.record, records.c.digest).where(*_conditions(Query(model, until=time)))
        expired = self._read(oldest.order_by(*_ORDER).limit(limit))
        if not expired:
            return 0
        with self._database.writing() as connection:
            connection.execute(delete(records).where(records.c.record.in_([row.record for row in expired])))
            kept_models.drop_unused(connection, {row.digest for row in expired})
        return len(expired)

    def hidden(self, model: str) -> dict[str, Any]:
        """What `note_hidden` was last told."""
        noted = self._read(select(hiding.c.hidden).where(hiding.c.model == model)) if model.isprintable() else []
        return rows.from_json(noted[0].hidden) if noted else {}

    def note_hidden(self, model: str, hidden: dict[str, Any]) -> bool:
        """False if there is no database to take it."""
        if not self._database.exists():
            return False
        if self.hidden(model) != hidden:
            with self._database.writing() as connection:
                connection.execute(delete(hiding).where(hiding.c.model == model))
                connection.execute(hiding.insert(), {"model": model, "hidden": rows.to_json(hidden)})
        return True

    def _attach_step(self, model: str, outcomes: list[Outcome], by_record: bool, under: Where | None) -> list[Outcome]:
        column = records.c.record if by_record else records.c.id_key
        keys = [rows.key_of(outcome.record if by_record else outcome.id) for outcome in outcomes]
        matches = select(column, records.c.record, records.c.model).where(column.in_(keys), *_made_under(under))
        if not by_record:  # With record ids, this condition would tempt SQLite to the wrong index.
            matches = matches.where(*_conditions(Query(model)))
        targets = {record: key for key, record, owner in self._read(matches) if owner == model}
        latest = {key: outcome.outcome for key, outcome in zip(keys, outcomes, strict=True)}
        now = rows.to_microseconds(datetime.now(UTC))
        changes = (
            {"target": record, "outcome": rows.to_json(latest[key]), "outcome_key": rows.key_of(latest[key])}
            for record, key in sorted(targets.items())  # in one order, so that two writers cannot deadlock
        )
        statement = update(records).where(records.c.record == bindparam("target")).values(outcome_time=now)
        for step in _steps(changes):
            with self._database.writing() as connection:
                connection.execute(statement, step)
        matched = set(targets.values())
        return [outcome for key, outcome in zip(keys, outcomes, strict=True) if key not in matched]

    def _read(self, statement: Executable) -> Sequence[Any]:
        if not self._database.exists():
            return []
        with self._database.reading() as connection:
            return connection.execute(statement).all()


def _without_repeats(
    connection: Connection, requests: list[list[rows.Columns]]
) -> tuple[list[rows.Columns], list[list[str]]]:
    """The rows to add, and each request's record ids. A repeat that races this one fails on the unique index."""
    keys = {request[0]["repeat_key"] for request in requests if request} - {None}
    known: dict[object, list[str]] = defaultdict(list)
    for step in _steps(keys):
        for key, record in connection.execute(_EARLIER, {"keys": step}).all():
            known[key].append(record)
    new_rows = []
    record_ids = []
    for request in requests:
        key = request[0]["repeat_key"] if request else None
        if key is None or key not in known:
            known[key] = [str(row["record"]) for row in request]
            new_rows += request
        record_ids.append(known[key])
    new_rows.sort(key=lambda row: row["repeat_key"] or "")  # in one order, so that two writers cannot deadlock
    return new_rows, record_ids


def _conditions(query: Query) -> list[ColumnElement[bool]]:
    # Neither driver can send these, and no record has them.
    if not query.model.isprintable() or abs(query.version or 0) >= 2**63:
        return [false()]
    conditions = [records.c.model == query.model, *_made_under(query.under)]
    if query.id is not None:
        conditions.append(records.c.id_key == rows.key_of(query.id))
    if query.since is not None:
        conditions.append(records.c.time >= rows.to_microseconds(query.since))
    if query.until is not None:
        conditions.append(records.c.time < rows.to_microseconds(query.until))
    if query.version is not None:
        conditions.append(records.c.version == query.version)
    if query.prediction is not None:
        conditions.append(records.c.prediction_key.in_(rows.keys_spelt_by(query.prediction)))
    return conditions


def _made_under(where: Where | None) -> list[ColumnElement[bool]]:
    return [records.c.replay.contains(f'"{mark}"') for mark in marks_of(where)]


def _number_in(column: ColumnElement[str]) -> ColumnElement[float]:
    """NULL for other JSON, which an earlier version may have answered, and which PostgreSQL refuses to cast."""
    return case((func.substr(column, 1, 1).in_(list("-0123456789")), cast(column, Double)))


def _place_of(cursor: str) -> ColumnElement[Any]:
    match = _CURSOR.fullmatch(cursor)
    if match is None:
        raise InvalidInputError([Fault(None, "after", 'expected the "next" of the page before.')])
    return tuple_(literal(int(match[1]), records.c.time.type), literal(match[2]))


def _steps(items: Iterable[Item]) -> Iterator[list[Item]]:
    iterator = iter(items)
    while step := list(islice(iterator, _STEP)):
        yield step
