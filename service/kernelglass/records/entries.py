"""What goes into the store and what comes out. Values are those of JSON, with NaN and the infinities."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from kernelglass.core.where import Where, marks_of

Id = int | str  # the caller's own; 4711 and "4711" are one id
Label = bool | int | float | str


@dataclass(frozen=True, kw_only=True, slots=True)
class Decision:
    """One instance and its answer."""

    instance: Any
    prediction: Any
    probabilities: Any = None
    scores: Any = None
    id: Id | None = None


@dataclass(frozen=True, kw_only=True)
class Request:
    """The decisions of one request.

    `native` gives the model's bytes, and is called only if the database lacks `digest`. `replay` is whatever else it
    takes to answer again. Two requests with the same model, `repeat_key` and number of decisions are one request, so
    the key must cover all that could make their answers differ.
    """

    model: str
    version: int
    digest: str
    native: Callable[[], bytes]
    decisions: Sequence[Decision]
    replay: Mapping[str, Any] = field(default_factory=dict)
    key: str | None = None  # the API key's name
    request_id: str | None = None
    repeat_key: str | None = None
    time: datetime = field(default_factory=lambda: datetime.now(UTC))


@dataclass(frozen=True, kw_only=True, slots=True)
class Record:
    record: str
    model: str
    id: Id | None
    time: datetime
    version: int
    digest: str
    key: str | None
    request_id: str | None
    instance: Any
    prediction: Any
    probabilities: Any
    scores: Any
    outcome: Label | None
    replay: Mapping[str, Any]

    def was_made_under(self, where: Where | None) -> bool:
        return set(marks_of(where)) <= set(self.replay.get("under", ()))


@dataclass(frozen=True)
class Query:
    """Records of one model, from `since` and before `until`. Text finds the number or truth value that it spells."""

    model: str
    id: Id | None = None
    since: datetime | None = None
    until: datetime | None = None
    version: int | None = None
    prediction: Label | None = None
    under: Where | None = None  # only those that were made under this filter


@dataclass(frozen=True)
class Page:
    records: list[Record]
    next: str | None  # the `after` of the next page


@dataclass(frozen=True, kw_only=True, slots=True)
class Outcome:
    """What came of one `record`, or else of every record with this `id`. An outcome of None takes one back."""

    outcome: Label | None
    id: Id | None = None
    record: str | None = None


@dataclass(frozen=True)
class Bucket:
    """Of the `answers` from `start` on, some have `outcomes`, and `right` of those equal the prediction."""

    start: datetime
    answers: int
    outcomes: int
    right: int
    prediction: Any = None  # only in buckets that are split by prediction
    mean: float | None = None  # of the predictions that are numbers, if it was asked for
    mean_error: float | None = None  # absolute, where the outcome is a number too
