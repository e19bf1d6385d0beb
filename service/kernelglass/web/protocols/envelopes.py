"""A request's envelope: the model's name, the options and the instances, from the body and the query string."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from marshmallow import Schema, ValidationError, fields, missing, post_load

from kernelglass.core.quoting import clipped, quoted
from kernelglass.core.where import Where
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.explain.schemas import (
    INSTANCES,
    ExplainOptionsSchema,
    FilterSchema,
    PredictOptionsSchema,
    RequestSchema,
    as_integer,
    without_nulls,
)
from kernelglass.inputs.schema import is_plain
from kernelglass.web.bodies import current_request

# Other servers' names for the same thing.
_SYNONYMS = {"inputs": "instances", "data": "instances", "rows": "instances", "features": "instances", "name": "model"}
_LONGEST_ID = 200


@dataclass(frozen=True, slots=True)
class Envelope:
    instances: Any
    model: str | None
    version: int | None
    digest: str | None
    options: dict[str, Any]  # those of the schema that were sent
    ids: list[str | int] | None = None
    trial: bool = False
    records: list[str] | None = None  # to replay, in place of instances
    where: Where | None = None
    like: list[str | int] | None = None  # ids of stored rows, in place of instances


class _Version(fields.Integer):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> int:
        number = as_integer(value)
        if type(number) is not int:
            raise ValidationError("expected a whole number, such as 2. Leave it out for the default version.")
        return number


class Repeated(fields.List):
    """In a query string, each value is given apart and taken whole, since it may hold commas and spaces."""


class _Ids(fields.List):
    """One id without the list will do, as one instance does."""

    def __init__(self, description: str) -> None:
        super().__init__(fields.Raw(metadata={"type": ["string", "integer"]}), metadata={"description": description})

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> list[Any]:
        sent = value if isinstance(value, list) else [value]
        # A float from 2**53 up may be another id, rounded.
        ids = [int(each) if type(each) is float and each.is_integer() and abs(each) < 2**53 else each for each in sent]
        for each in ids:
            is_text = type(each) is str and 0 < len(each) <= _LONGEST_ID and "\0" not in each
            if not ((is_text or type(each) is int) and is_plain(each)):
                expected = f"whole numbers, or texts of 1 to {_LONGEST_ID} characters"
                raise ValidationError(f"expected {expected}, got {quoted(each)}.")
        return ids


class _Records(fields.List):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> list[Any]:
        if not (isinstance(value, list) and value and all(type(each) is str and is_plain(each) for each in value)):
            raise ValidationError('expected a list of texts from "records" in earlier replies.')
        return value


def _text(description: str) -> fields.String:
    return fields.String(metadata={"description": description}, error_messages={"invalid": "expected a string."})


class _VersionRequest(RequestSchema):
    version = _Version(metadata={"description": "Default: the model's default version."})


class CardQuery(_VersionRequest):
    record = _text("In place of version: the one that made this record, even if it has left. Needs the right records.")


class _ModelRequest(_VersionRequest, FilterSchema):
    model = _text("May be left out when there is one model, or the server has a default model.")
    digest = _text("The digest of an earlier reply. If the model has changed since, the answer is 409.")
    # Raw: the model checks instances as one array, some forty times as fast as a field for each value would.
    instances = fields.Raw(
        metadata={
            "description": "Objects by feature name, or arrays in the card's order; or one such. null is missing.",
            **INSTANCES,
        },
    )

    ids = _Ids("Your own id for each instance. The reply repeats them, and records can be found by them.")
    trial = fields.Boolean(
        metadata={"description": "Ask without being recorded."}, error_messages={"invalid": "expected true or false."}
    )
    records = _Records(
        fields.String(), metadata={"description": "In place of instances: records to replay, as they were decided."}
    )
    like = _Ids("In place of instances: the ids of training rows, each of which is left out of its own answer.")

    @post_load
    def _typed(self, sent: dict[str, Any], **kwargs: Any) -> Envelope:
        if "records" in sent:
            for name in sent.keys() & {"instances", "ids", "like"}:
                raise refusal(name, 'cannot be sent with "records", which have their own. Send one or the other.')
        elif "like" in sent:
            if "instances" in sent:
                raise refusal("instances", 'cannot be sent with "like". Send one or the other.')
        elif "instances" not in sent:
            raise refusal("instances", "is required. Send a list of rows; GET /models/NAME has an example.")
        return Envelope(
            instances=sent.pop("instances", None),
            ids=sent.pop("ids", None),
            trial=sent.pop("trial", False),
            records=sent.pop("records", None),
            where=sent.pop("where", None),
            like=sent.pop("like", None),
            model=sent.pop("model", None),
            version=sent.pop("version", None),
            digest=sent.pop("digest", None),
            options=sent,
        )


class PredictRequest(_ModelRequest, PredictOptionsSchema):
    pass


class ExplainRequest(_ModelRequest, ExplainOptionsSchema):
    pass


def refusal(name: str, message: str) -> InvalidInputError:
    """The error for one field, column or tensor of a request."""
    return InvalidInputError([Fault(None, clipped(name), message)])


def load_envelope(schema: Schema, body: Any) -> Envelope:
    """Loads the body and the query string together. Another server's body is translated into our fields first."""
    if not isinstance(body, dict):
        advice = 'Send your rows as {"instances": [...]}.' if "instances" in schema.fields else "/docs has its keys."
        raise InvalidInputError(f"The body must be a JSON object. {advice}")
    if not body.keys() <= schema.fields.keys():
        raise InvalidInputError(list(_unknown_keys(body, schema.fields)))
    sent = without_nulls(body)
    if current_request().query_string:
        _add_query(schema, sent)
    return _narrowed(schema, frozenset(sent)).load(sent)


@lru_cache(maxsize=256)
def _narrowed(schema: Schema, sent: frozenset[str]) -> Schema:
    """Without the fields that have nothing to say, on each of which marshmallow would spend four calls."""
    only = [
        name
        for name, field in schema.fields.items()
        if name in sent or field.required or field.load_default is not missing
    ]
    return type(schema)(only=only)


def _add_query(schema: Schema, sent: dict[str, Any]) -> None:
    query, options = current_request().args, schema.fields.keys() - {"instances"}
    if not query.keys() <= options:
        raise InvalidInputError(list(_unknown_keys(query, options)))
    for key, texts in query.lists():
        values: list[Any] = texts
        if isinstance(schema.fields[key], Repeated):
            values = [texts]
        elif isinstance(schema.fields[key], fields.List):
            values = [[name.strip() for text in texts for name in text.split(",") if name.strip()]]
        first = sent.setdefault(key, values[0])
        if any(as_integer(value) != as_integer(first) for value in values):
            raise refusal(key, "was given twice, with different values. Give it once.")


def _unknown_keys(sent: Collection[str], known: Collection[str]) -> Iterator[Fault]:
    listed = ", ".join(sorted(known))
    # Matching is slow, and a body can hold a million keys.
    for key in [key[:100] for key in sent if key not in known][:20]:
        spelling = key.strip().lower()
        likely = get_close_matches(_SYNONYMS.get(spelling, spelling), known, n=1, cutoff=0.65)
        if likely:
            advice = f'Did you mean "{likely[0]}"?'
        elif "instances" in known and "instances" not in sent:
            advice = 'Features go inside "instances", as in {"instances": [{"age": 41}]}.'
        else:
            advice = f"The options are {listed}."
        yield Fault(None, key, f"is not an option here. {advice}")
