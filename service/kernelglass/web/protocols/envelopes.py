"""A request's envelope: all that it holds besides the instances, such as the model's name and the options."""

import dataclasses
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import Any, ClassVar

import orjson
from marshmallow import EXCLUDE, Schema, ValidationError, fields
from werkzeug.datastructures import MultiDict

from kernelglass.errors import Fault, InvalidInputError
from kernelglass.explain.options import ExplainOptions
from kernelglass.inputs.notes import clipped
from kernelglass.model.lookup import K_OPTION

_PLAIN_KEYS = {"model", "instances"}
_DIGITS = re.compile(r"-?[0-9]{1,18}")
# Other servers' names for the same thing.
_SYNONYMS = {"inputs": "instances", "data": "instances", "rows": "instances", "features": "instances", "name": "model"}
_GRAPH = {"type": "object", "required": ["nodes"], "description": "A graph in node-link form."}
_VALUE = {"anyOf": [{"type": ["number", "string", "boolean", "null"]}, _GRAPH]}
_BARE = [{"type": "string"}, _GRAPH]  # for a model with one feature
_INSTANCE = {"anyOf": [{"type": "object", "additionalProperties": _VALUE}, {"type": "array", "items": _VALUE}, *_BARE]}
_INSTANCES = {"anyOf": [{"type": "array", "items": _INSTANCE}, _INSTANCE]}
_ENDS = {"type": "array", "items": {"type": ["number", "null"]}, "minItems": 2, "maxItems": 2}
_COUNTERFACTUAL = {
    "type": "object",
    "additionalProperties": False,
    "properties": {
        "target": {**_VALUE, "description": "The class to reach. Default: any other."},
        "immutable": {"type": "array", "items": {"type": "string"}, "description": "Features that must not change."},
        "bounds": {"type": "object", "additionalProperties": _ENDS, "description": "[low, high] by feature."},
        "directions": {
            "type": "object",
            "additionalProperties": {"enum": ["up", "down"]},
            "description": "The only way that a number may move, by feature.",
        },
        "allowed": {
            "type": "object",
            "additionalProperties": {"type": "array", "items": _VALUE},
            "description": "The categories that a feature may change to.",
        },
        "margin": {
            "type": "number",
            "minimum": 0,
            "description": "How far past the boundary: probability, else score.",
        },
    },
}
_STRUCTURES: dict[str, dict[str, Any]] = {"baseline": _INSTANCES, "counterfactual": _COUNTERFACTUAL}


def _whole(value: Any) -> Any:
    """An int for 5, 5.0 and "5", as a query string has only text. Anything else stays as it is."""
    if isinstance(value, str) and _DIGITS.fullmatch(value):
        return int(value)
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e18 else value


class _Version(fields.Integer):
    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> int:
        if type(number := _whole(value)) is not int:
            raise ValidationError("expected a whole number, such as 2. Leave it out for the default version.")
        return number


class _Count(fields.Raw):
    """A number or "all". ExplainOptions checks which."""

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        return _whole(value)


class _K(_Count):
    """The model checks it, since it must not be above its rows."""

    def __init__(self) -> None:
        super().__init__(metadata={"description": K_OPTION, "type": "integer", "minimum": 1})


class _Structure(fields.Raw):
    """Checked against the model later. In a query string it is JSON text."""

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
            with suppress(orjson.JSONDecodeError):
                return orjson.loads(value)
        return value


class _Names(fields.List):
    def __init__(self, description: str) -> None:
        super().__init__(fields.String(), metadata={"description": description})

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> list[Any]:
        if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
            raise ValidationError('expected a list of names, as in ["a", "b"].')
        return value


def _text(description: str) -> fields.String:
    return fields.String(metadata={"description": description}, error_messages={"invalid": "expected a string."})


class CardQuery(Schema):
    class Meta:
        unknown = EXCLUDE  # `read_envelope` reports them, with the likely misspelling.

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
            **_INSTANCES,
        },
    )


class PredictRequest(_ModelRequest):
    include = _Names("Any of scores, probabilities and std. Default: the first two, if it has them. []: labels alone.")
    k = _K()


def _field_for(option: dataclasses.Field[Any]) -> fields.Field:
    if option.type == Sequence[str]:
        return _Names(option.metadata["description"])
    if option.name == "k":
        return _K()
    if option.type == int | str:
        return _Count(metadata=option.metadata | {"anyOf": [{"type": "integer", "minimum": 0}, {"const": "all"}]})
    return _Structure(metadata=option.metadata | _STRUCTURES[option.name])


class ExplainRequest(_ModelRequest):
    class Meta(CardQuery.Meta):
        include: ClassVar = {option.name: _field_for(option) for option in dataclasses.fields(ExplainOptions)}


def refusal(name: str, message: str) -> InvalidInputError:
    """The error for one field, column or tensor of a request."""
    return InvalidInputError([Fault(None, clipped(name), message)])


def read_envelope(schema: Schema, body: Any, query: MultiDict[str, str] | None) -> dict[str, Any]:
    """The fields that were sent, from the body and the query string. An option set to null counts as left out."""
    if not isinstance(body, dict):
        raise InvalidInputError('The body must be a JSON object. Send your rows as {"instances": [...]}.')
    if not body.keys() <= schema.fields.keys():
        raise InvalidInputError(list(_unknown_keys(body, schema.fields)))
    sent = {key: value for key, value in body.items() if value is not None}
    if query:
        _add_query(schema, sent, query)
    if "instances" in sent and sent.keys() <= _PLAIN_KEYS and type(sent.get("model", "")) is str:
        return sent  # the usual request, in which the schema would find nothing to check
    try:
        return schema.load(sent)
    except ValidationError as error:
        raise InvalidInputError([Fault(None, key, texts[0]) for key, texts in error.messages_dict.items()]) from None


def _add_query(schema: Schema, sent: dict[str, Any], query: MultiDict[str, str]) -> None:
    options = schema.fields.keys() - {"instances"}
    if not query.keys() <= options:
        raise InvalidInputError(list(_unknown_keys(query, options)))
    for key, texts in query.lists():
        values: list[Any] = texts
        if isinstance(schema.fields[key], fields.List):
            values = [[name.strip() for text in texts for name in text.split(",") if name.strip()]]
        first = sent.setdefault(key, values[0])
        if any(_whole(value) != _whole(first) for value in values):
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
