"""The route that lists a model's examples."""

from dataclasses import dataclass
from typing import Any

from flask import Response
from marshmallow import ValidationError, fields, post_load, validate

from kernelglass.core.where import where_in
from kernelglass.explain.schemas import RequestSchema
from kernelglass.results.examples import Example
from kernelglass.results.fields import Label, about, optional
from kernelglass.service.examples import MOST_ON_A_PAGE, Examples
from kernelglass.web.access import needs, obeys_where
from kernelglass.web.bodies import json_reply
from kernelglass.web.protocols.envelopes import Repeated
from kernelglass.web.routing import Blueprint

_WHOLE: dict[str, Any] = {"invalid": "expected a whole number."}


class ExamplesQuery(RequestSchema):
    id = fields.String(metadata={"description": "Only the example with this id."})
    where = Repeated(
        fields.String(),
        metadata={"description": "COLUMN:VALUE. Examples match every column that is named, by any of its values."},
    )
    doubtful = fields.Boolean(
        error_messages={"invalid": "expected true or false."},
        metadata={"description": "Only those whose label is in doubt, most doubtful first."},
    )
    version = fields.Integer(error_messages=_WHOLE, metadata={"description": "Default: the default version."})
    limit = fields.Integer(
        validate=validate.Range(1, MOST_ON_A_PAGE, error="expected a number from {min} to {max}."),
        error_messages=_WHOLE,
        metadata={"description": "The most examples on a page. Default: 100."},
    )
    after = fields.String(metadata={"description": "The `next` of the page before."})

    @post_load
    def _group_conditions(self, query: dict[str, Any], **_: Any) -> dict[str, Any]:
        try:
            return query | {"where": where_in(query.get("where", ()), ":")}
        except ValueError as error:
            raise ValidationError(str(error), "where") from None


@dataclass(kw_only=True)
class ListedExample(Example):
    """A stored example."""

    suggested: Label | None = optional("For a doubtful one: the class that its neighbours vote for.")
    doubt: float | None = optional("That class's lead over its own, in share of the vote or score; null if redacted.")


@dataclass(kw_only=True)
class ExamplePage:
    """Some examples of one version."""

    model: str = about("The model's name.")
    version: int = about("The version that holds them.")
    digest: str = about("That version's digest.")
    total: int = about("How many there are on all pages.")
    editable: bool = about("Whether this caller can correct their labels.")
    examples: list[ListedExample] = about("At most `limit`, and fewer where examples are large.")
    next: str | None = about("The `after` of the next page, or null on the last.")


def routes(examples: Examples) -> Blueprint:
    blueprint = Blueprint("examples", "The examples that a model holds.")

    @blueprint.get("/models/<name>/examples")
    @blueprint.arguments(ExamplesQuery, location="querystring")
    @blueprint.replies(ExamplePage, refusals=(404, 409, 413, 422, 503))
    @needs("examples")
    @obeys_where
    def list_examples(query: dict[str, Any], name: str) -> Response:
        """List a model's examples, or those whose label is in doubt"""
        return json_reply(examples.page(name, **query))

    return blueprint
