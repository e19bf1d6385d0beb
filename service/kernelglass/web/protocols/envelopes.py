"""A request's envelope: the model's name, the options and the instances, from the body and the query string."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from marshmallow import Schema, ValidationError, fields, post_load

from kernelglass.errors import Fault, InvalidInputError
from kernelglass.explain.schemas import (
    INSTANCES,
    ExplainOptionsSchema,
    PredictOptionsSchema,
    RequestSchema,
    as_integer,
    without_nulls,
)
from kernelglass.inputs.notes import clipped
from kernelglass.web.bodies import current_request

# Other servers' names for the same thing.
_SYNONYMS = {"inputs": "instances", "data": "instances", "rows": "instances", "features": "instances", "name": "model"}


@dataclass(frozen=True, slots=True)
class Envelope:
    instances: Any
    model: str | None
    version: int | None
    digest: str | None
    options: dict[str, Any]  # those of the schema that were sent


class _Version(fields.Integer):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> int:
        number = as_integer(value)
        if type(number) is not int:
            raise ValidationError("expected a whole number, such as 2. Leave it out for the default version.")
        return number


def _text(description: str) -> fields.String:
    return fields.String(metadata={"description": description}, error_messages={"invalid": "expected a string."})


class CardQuery(RequestSchema):
    version = _Version(metadata={"description": "Default: the model's default version."})


class _ModelRequest(CardQuery):
    model = _text("May be left out when there is one model, or the server has a default model.")
    digest = _text("The digest of an earlier reply. If the model has changed since, the answer is 409.")
    # Raw: the model checks instances as one array, some forty times as fast as a field for each value would.
    instances = fields.Raw(
        required=True,
        error_messages={"required": "is required. Send a list of rows; GET /models/NAME has an example."},
        metadata={
            "description": "Objects by feature name, or arrays in the card's order; or one such. null is missing.",
            **INSTANCES,
        },
    )

    @post_load
    def _typed(self, sent: dict[str, Any], **kwargs: Any) -> Envelope:
        return Envelope(
            instances=sent.pop("instances"),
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
    return schema.load(sent)


def _add_query(schema: Schema, sent: dict[str, Any]) -> None:
    query, options = current_request().args, schema.fields.keys() - {"instances"}
    if not query.keys() <= options:
        raise InvalidInputError(list(_unknown_keys(query, options)))
    for key, texts in query.lists():
        values: list[Any] = texts
        if isinstance(schema.fields[key], fields.List):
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
