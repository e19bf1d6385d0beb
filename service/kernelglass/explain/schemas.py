"""The schemas of a request's options. HTTP, Python calls, commands and the settings files all check with these.

They check what can be known without the model. Their metadata goes into the OpenAPI document.
"""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import orjson
from marshmallow import Schema, ValidationError, fields, post_load, pre_load

from kernelglass.core.quoting import listed, quoted
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.explain.options import INCLUDES, CounterfactualOptions, ExplainOptions
from kernelglass.inputs.cells import plain
from kernelglass.inputs.schema import is_plain
from kernelglass.model.lookup import K_OPTION

_DIGITS = re.compile(r"-?[0-9]{1,18}")
_LARGEST = 1e150  # its square is still a float
_MOST_FILTER_VALUES = 10_000
_SEQUENCES = list | tuple | set | frozenset
_NO_NAMES = 'expected a list of names, as in ["a", "b"].'

_GRAPH = {"type": "object", "required": ["nodes"], "description": "A graph in node-link form."}
_VALUE = {"anyOf": [{"type": ["number", "string", "boolean", "null"]}, _GRAPH]}
_BARE = [{"type": "string"}, _GRAPH]  # for a model with one feature
_INSTANCE = {"anyOf": [{"type": "object", "additionalProperties": _VALUE}, {"type": "array", "items": _VALUE}, *_BARE]}
INSTANCES = {"anyOf": [{"type": "array", "items": _INSTANCE}, _INSTANCE]}


def as_integer(value: Any) -> Any:
    """An int for 5, 5.0 and "5", as a query string has only text. Anything else stays as it is."""
    if isinstance(value, str) and _DIGITS.fullmatch(value):
        return int(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e18:
        return int(value)
    return value


def _from_json_text(value: Any) -> Any:
    """A query string gives a list or an object as JSON text."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(value)
    return value


class Include(fields.List):
    def __init__(self, choices: Collection[str], description: str) -> None:
        super().__init__(fields.String(metadata={"enum": list(choices)}), metadata={"description": description})
        self._choices = choices

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> list[Any]:
        if not isinstance(value, _SEQUENCES):
            raise ValidationError(_NO_NAMES)
        for name in value:
            if not isinstance(name, str):
                raise ValidationError(_NO_NAMES)
            if name not in self._choices:
                raise ValidationError(f"{quoted(name)} is unknown. Choose from {listed(self._choices)}.")
        return list(value)


class CountOrAll(fields.Field[int | str]):
    def __init__(self, least: int, description: str) -> None:
        choices = [{"type": "integer", "minimum": least}, {"const": "all"}]
        super().__init__(metadata={"description": description, "anyOf": choices})
        self._least = least

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> int | str:
        count = as_integer(value)
        if count != "all" and (type(count) is not int or count < self._least):
            raise ValidationError(f'expected a whole number from {self._least} up, or "all", got {quoted(count)}.')
        return count


class NeighborCount(fields.Raw):
    """The model checks it, since it must not be above its rows."""

    def __init__(self) -> None:
        super().__init__(metadata={"description": K_OPTION, "type": "integer", "minimum": 1})

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        return as_integer(value)


class Filter(fields.Field[dict[str, list[Any]]]):
    def __init__(self) -> None:
        one = {"type": ["string", "number", "boolean", "null"]}
        description = "Use only the training rows whose metadata has, in each of these columns, one of its values."
        each = {"anyOf": [one, {"type": "array", "items": one}]}
        super().__init__(metadata={"description": description, "type": "object", "additionalProperties": each})

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> dict[str, list[Any]]:
        sent = _from_json_text(value)
        if not isinstance(sent, Mapping):
            raise ValidationError(f'expected an object such as {{"tenant": "acme"}}, got {quoted(sent)}.')
        where = {}
        for column, given in sent.items():
            are_many = isinstance(given, _SEQUENCES) or getattr(given, "ndim", 0) == 1
            where[column] = [plain(each) for each in (given if are_many else [given])]
            if not isinstance(column, str) or not all(each is None or is_plain(each) for each in where[column]):
                raise ValidationError(f"{quoted(column)} takes a text, number or truth value, or a list of them.")
        if sum(map(len, where.values())) > _MOST_FILTER_VALUES:
            raise ValidationError(f"a filter may have at most {_MOST_FILTER_VALUES:,} values.")
        return where


class Baseline(fields.Raw):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        return _from_json_text(value)


class Margin(fields.Float):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> float:
        margin = plain(value)
        if type(margin) not in (int, float) or not 0 <= margin < _LARGEST:
            raise ValidationError(f'"margin" must be a number of 0 or more, such as 0.05, not {quoted(margin)}.')
        return margin


class FeatureList(fields.List):
    def __init__(self, description: str) -> None:
        super().__init__(fields.String(), metadata={"description": description})

    def _deserialize(self, value: Any, attr: Any, *args: Any, **kwargs: Any) -> list[Any]:
        if not isinstance(value, _SEQUENCES):
            raise ValidationError(f'"{attr}" must be a list of features, not {quoted(value)}.')
        for name in value:
            if not isinstance(name, str):
                raise ValidationError(f'{quoted(name)} is no feature. Give the names in "{attr}" in quotes.')
        return list(value)


class ByFeature(fields.Field[dict[str, Any]]):
    """An object with a rule for each of some features. `each` is a rule's JSON Schema."""

    def __init__(self, description: str, example: str, each: dict[str, Any]) -> None:
        super().__init__(metadata={"description": description, "type": "object", "additionalProperties": each})
        self._example = example

    def _deserialize(self, value: Any, attr: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            raise ValidationError(f'"{attr}" must be an object such as {self._example}, not {quoted(value)}.')
        return dict(value)


class Bounds(ByFeature):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        bounds = super()._deserialize(value, *args, **kwargs)
        return {name: _low_and_high(name, ends) for name, ends in bounds.items()}


def _low_and_high(name: str, sent: Any) -> list[float | None]:
    ends = [plain(end) for end in sent] if isinstance(sent, list | tuple) else []
    are_numbers = all(type(end) in (int, float) and abs(end) < _LARGEST for end in ends if end is not None)
    if len(ends) != 2 or not are_numbers:
        raise ValidationError(f"the bounds of {quoted(name)} must be [low, high], with null for an open end.")
    return ends


class RecourseSchema(Schema):
    """The rules that a model's settings may give as well as a request."""

    directions = ByFeature("The only way that a number may move.", '{"age": "up"}', {"enum": ["up", "down"]})
    allowed = ByFeature(
        "The categories that a feature may change to.",
        '{"housing": ["rent", "own"]}',
        {"type": "array", "items": _VALUE},
    )
    margin = Margin(metadata={"description": "How far past the boundary: probability, else score.", "minimum": 0})


class CounterfactualOptionsSchema(RecourseSchema):
    target = fields.Raw(metadata={"description": "The class to reach. Default: any other.", **_VALUE})
    immutable = FeatureList("Features that must not change.")
    bounds = Bounds(
        "[low, high] by feature.",
        '{"age": [18, 65]}',
        {"type": "array", "items": {"type": ["number", "null"]}, "minItems": 2, "maxItems": 2},
    )

    @pre_load
    def _given(self, sent: Any, **kwargs: Any) -> dict[str, Any]:
        sent = _from_json_text(sent)
        if not isinstance(sent, Mapping):
            raise ValidationError(f"expected an object with any of {listed(self.fields)}, got {quoted(sent)}.")
        for key in sent:
            if key not in self.fields:
                raise ValidationError(f"{quoted(key)} is unknown. Choose from {listed(self.fields)}.")
        given = without_nulls(sent)
        if isinstance(given.get("bounds"), list) and not given["bounds"]:  # as R and PHP write an empty object
            del given["bounds"]
        return given

    @post_load
    def _typed(self, checked: dict[str, Any], **kwargs: Any) -> CounterfactualOptions:
        return CounterfactualOptions(**checked)


class RequestSchema(Schema):
    """Refuses with `InvalidInputError`, which has a fault for each wrong field."""

    def handle_error(self, error: ValidationError, *args: Any, **kwargs: Any) -> None:
        faults = [Fault(None, name, _first(messages)) for name, messages in error.messages_dict.items()]
        raise InvalidInputError(faults) from None


def _first(messages: Any) -> str:
    """marshmallow nests its messages as the fields are nested."""
    while isinstance(messages, dict):
        messages = next(iter(messages.values()))
    return messages[0]


class PredictOptionsSchema(RequestSchema):
    include = Include(
        ("scores", "probabilities", "std"),
        "Any of scores, probabilities and std. Default: the first two, if it has them. []: labels alone.",
    )
    k = NeighborCount()


class ExplainOptionsSchema(RequestSchema):
    include = Include(INCLUDES, f"Any of {', '.join(INCLUDES)}. Default: features.")
    top = CountOrAll(
        0, 'How many of the largest terms of each sign, or of the weightiest rows, to list, or "all". Default: 5.'
    )
    rivals = CountOrAll(1, 'For how many other classes to show the working, or "all". Default: 3.')
    baseline = Baseline(metadata={"description": "Attributions: the instances to compare with.", **INSTANCES})
    counterfactual = fields.Nested(
        CounterfactualOptionsSchema,
        metadata={"description": "What a counterfactual must reach, and what it may change."},
    )
    k = NeighborCount()


class FilterSchema(RequestSchema):
    where = Filter()


_KEYWORD_FIELDS = PredictOptionsSchema().fields | FilterSchema().fields
_EXPLAIN_OPTIONS = ExplainOptionsSchema()


def without_nulls(given: Mapping[str, Any]) -> dict[str, Any]:
    """An option that is null counts as left out."""
    return {name: value for name, value in given.items() if value is not None}


def checked_option(name: str, value: Any) -> Any:
    """`include`, `k` or `where` of a call to `predict`. Loading a whole schema takes longer than a small prediction."""
    if value is None or (name == "include" and isinstance(value, list) and not value):  # there is nothing to check
        return value
    try:
        return _KEYWORD_FIELDS[name].deserialize(value)
    except ValidationError as error:
        raise InvalidInputError([Fault(None, name, _first(error.messages))]) from None


def explain_options(**given: Any) -> ExplainOptions:
    return ExplainOptions(**_EXPLAIN_OPTIONS.load(without_nulls(given)))
