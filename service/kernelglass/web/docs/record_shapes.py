"""The bodies of the routes for records, described for the OpenAPI document."""

from dataclasses import dataclass
from typing import Any

from kernelglass.results.fields import Label, Value, about, optional


@dataclass(kw_only=True)
class Record:
    """One instance and the answer that it got."""

    record: str = about("The record's own id. Send it in `records` to explain the decision again.")
    id: int | str | None = about("The caller's id for the instance.")
    time: str = about("When it was decided, in UTC.")
    version: int = about("The version that decided.")
    digest: str = about("That version's digest.")
    key: str | None = about("The name of the API key that asked.")
    request_id: str | None = about("As in the request log.")
    instance: dict[str, Any] = about("The values by feature, as they were understood. null is missing or redacted.")
    redacted: list[str] | None = optional("The features whose values the model's settings withhold.")
    where: dict[str, list[Value]] | None = optional("The filter it was decided under, apart from your key's own.")
    where_withheld: bool | None = optional("True if that filter is redacted, or your key lacks the right `examples`.")
    prediction: Value = about("The answer.")
    classes: list[Label] | None = optional("That version's classes, in the order of the probabilities.")
    probabilities: list[float] | None = about("As in the reply, if the model has any.")
    scores: float | list[float] | None = about("As in the reply, if the model has any.")
    outcome: Value = about("What came of it, if that is known.")


@dataclass(kw_only=True)
class RecordPage:
    """Some records, newest first."""

    records: list[Record] = about("At most `limit`, and fewer where instances are large.")
    next: str | None = about("The `after` of the next page, or null on the last.")


@dataclass(kw_only=True)
class PredictionCount:
    """How often one answer was given."""

    prediction: Value = about("The answer.")
    records: int = about("The records that have it.")


@dataclass(kw_only=True)
class TimeBucket:
    """The records of one stretch of time."""

    start: str = about("When it starts, in UTC.")
    records: int = about("How many there are.")
    outcomes: int = about("How many have an outcome.")
    predictions: list[PredictionCount] | None = optional("For classes and novelty: the records by answer.")
    right: int | None = optional("For classes and novelty: how many outcomes equal the answer.")
    mean: float | None = optional("For regression: the mean answer.")
    mean_error: float | None = optional("For regression: the mean absolute error, or null without outcomes.")


@dataclass(kw_only=True)
class Timeline:
    """A model's answers over time."""

    bucket_seconds: int = about("The width of a bucket.")
    buckets: list[TimeBucket] = about("Oldest first, without the empty ones.")


@dataclass(kw_only=True)
class SentOutcome:
    """What came of a decision. Give either `id` or `record`."""

    id: int | str | None = optional("The caller's id. Every record with it gets the outcome.")
    record: str | None = optional("One record's own id.")
    outcome: Value = about("A class of the model, or a number for regression. null takes an outcome back.")


@dataclass(kw_only=True)
class Outcomes:
    """As CSV, it has the columns `outcome` and `id` or `record`."""

    outcomes: list[SentOutcome] = about("If one is bad, none is attached.")


@dataclass(kw_only=True)
class Attached:
    """What became of the outcomes."""

    matched: int = about("How many found a record.")
    unmatched: list[int | str] = about("The ids, as sent, that no record of this model has.")
    note: str | None = optional("For CSV: the rows of totals that were passed over.")
