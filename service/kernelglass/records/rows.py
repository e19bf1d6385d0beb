"""How values are written in columns. This is stored format: what a released function wrote must read for ever."""

import hashlib
import json
import re
import secrets
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import orjson
from sqlalchemy import Row

from kernelglass.records.entries import Label, Record, Request

Columns = dict[str, str | int | None]

RECORD_ID = re.compile(r"r[0-9a-f]{36}")
MICROSECOND = timedelta(microseconds=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LONGEST_KEY = 200  # PostgreSQL cannot index a long text
_encode = json.JSONEncoder(separators=(",", ":")).encode


def to_json(value: Any) -> str | None:
    """JSON escapes NUL, which PostgreSQL refuses in text, and gives each float the digits that read back the same."""
    if value is None:
        return None
    try:
        written = orjson.dumps(value).decode()
    except orjson.JSONEncodeError:  # half a surrogate pair, or an integer past 64 bits
        return _encode(value)
    return _encode(value) if "null" in written else written  # orjson makes null of NaN and the infinities too


def from_json(text: str | None) -> Any:
    return None if text is None else json.loads(text)


def to_microseconds(time: datetime) -> int:
    return (time - _EPOCH) // MICROSECOND


def from_microseconds(microseconds: int) -> datetime:
    return _EPOCH + microseconds * MICROSECOND


def key_of(value: Any) -> str | None:
    """The text by which ids and labels are compared, in which 1, 1.0 and "1" are the same."""
    if value is None:
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int:
        value = str(value)
    key = json.dumps(value)[1:-1] if isinstance(value, str) else json.dumps(value)
    return key if len(key) <= _LONGEST_KEY else "\\#" + _hash(key)  # no escape of JSON starts so


def keys_spelt_by(label: Label) -> set[str | None]:
    """A query string or a flag has only text, such as "True" or "2.0"."""
    keys = {key_of(label)}
    if isinstance(label, str):
        if label.lower() in ("true", "false"):
            keys.add(label.lower())
        elif not label.isdecimal():
            with suppress(ValueError):
                keys.add(key_of(float(label)))
    return keys


def repeat_key_of(request: Request) -> str | None:
    if request.repeat_key is None:
        return None
    return _hash(json.dumps([request.model, len(request.decisions), request.repeat_key]))


def columns_of(request: Request) -> list[Columns]:
    """A row for each decision, with a new record id."""
    time = to_microseconds(request.time)
    shared: Columns = {
        "model": request.model,
        "time": time,
        "version": request.version,
        "digest": request.digest,
        "repeat_key": repeat_key_of(request),
        "key": to_json(request.key),
        "request_id": to_json(request.request_id),
        "replay": to_json(dict(request.replay)),
    }
    # Ids start with the time, so that their index grows at one end. Sorting keeps a request's rows in their order.
    prefix = f"r{time // 1000:012x}"
    digits = secrets.token_hex(12 * len(request.decisions))  # at once, since each call lets other threads run
    record_ids = sorted(prefix + digits[start : start + 24] for start in range(0, len(digits), 24))
    # Many rows share a label. They go by identity, since 1, 1.0 and True are equal but are written differently.
    labels = {id(decision.prediction): decision.prediction for decision in request.decisions}
    of_label = {at: {"prediction": to_json(label), "prediction_key": key_of(label)} for at, label in labels.items()}
    return [
        {
            **shared,
            **of_label[id(decision.prediction)],
            "record": record_ids[position],
            "position": position,
            "id": to_json(decision.id),
            "id_key": key_of(decision.id),
            "instance": to_json(decision.instance),
            "probabilities": to_json(decision.probabilities),
            "scores": to_json(decision.scores),
        }
        for position, decision in enumerate(request.decisions)
    ]


def record_of(row: Row[Any]) -> Record:
    return Record(
        record=row.record,
        model=row.model,
        id=from_json(row.id),
        time=from_microseconds(row.time),
        version=row.version,
        digest=row.digest,
        key=from_json(row.key),
        request_id=from_json(row.request_id),
        instance=from_json(row.instance),
        prediction=from_json(row.prediction),
        probabilities=from_json(row.probabilities),
        scores=from_json(row.scores),
        outcome=from_json(row.outcome),
        replay=from_json(row.replay),
    )


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
