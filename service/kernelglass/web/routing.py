"""What routes are declared with: flask-smorest's blueprint, with our way to read a body and to describe a reply.

    @blueprint.post("/predict")
    @needs("predict")
    @blueprint.arguments(PredictRequest)
    @blueprint.replies(PredictResult, refusals=(404, 422))
    def predict(envelope): ...

The docstring of a view is its summary in the OpenAPI document. A route without `needs` is refused to everyone.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import flask_smorest
from marshmallow import Schema

from kernelglass.web.access import needs_of
from kernelglass.web.bodies import read_json
from kernelglass.web.docs.schemas import schema_of
from kernelglass.web.docs.shapes import Problem
from kernelglass.web.problems import MEDIA_TYPE
from kernelglass.web.protocols.csv_bodies import is_csv, read_csv
from kernelglass.web.protocols.envelopes import load_envelope

View = Callable[..., Any]
Decorator = Callable[[View], View]

_JSON = "application/json"
_REFUSALS = {
    400: "The request cannot be read or cannot be taken.",
    401: "The server asks for an API key, and none of its keys was sent.",
    403: "The key lacks a right that the request needs, or explanations are turned off for this model.",
    404: "No such model or version. The message lists what exists.",
    409: "The model no longer has the digest that was sent, or the registry cannot take this change.",
    410: "The version was erased.",
    413: "The body, the rows, the work or the reply is past a limit.",
    415: "The body is not sent in a media type that this route takes.",
    421: "The server has no API keys, and does not answer to the name in the Host header.",
    422: "The model cannot take these instances or options, an upload is no model, or the deadline has passed.",
    503: "Not ready, or too busy. Try again after the seconds in Retry-After.",
    507: "The registry folder could not be written, as on a full disk.",
}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}


class Blueprint(flask_smorest.Blueprint):
    def __init__(self, name: str, description: str, error: type = Problem) -> None:
        """`error` is the dataclass of its refusals."""
        super().__init__(name, __name__, description=description)
        self._error = error

    def arguments(self, schema: type[Schema], *, location: str = "json") -> Decorator:
        """Gives the view what `schema` loads from the body and the query string, or from the "querystring" alone."""
        loader = schema()
        describe = super().arguments(loader, location=location)

        def decorate(view: View) -> View:
            @wraps(describe(view))
            def load_and_call(**path: Any) -> Any:
                body = _body_for(loader) if location == "json" else {}
                return view(load_envelope(loader, body), **path)

            return load_and_call

        return decorate

    def doc(self, **description: Any) -> Decorator:
        """Keeps flask-smorest's description but not its wrapper, which asks in each request if the view is async."""
        describe = super().doc(**description)
        return lambda view: wraps(describe(view))(lambda *args, **path: view(*args, **path))

    def add_url_rule(self, rule: str, endpoint: Any = None, view_func: Any = None, *args: Any, **options: Any) -> None:
        """Adds what the document says of every route: its name for generated clients, and whether it needs a key."""
        name = endpoint or view_func.__name__
        needed = needs_of(view_func)
        if needed == ("no key",):
            described = self.doc(operationId=name, security=[])
        else:
            refusals = self._refusals(401, 421) if needed == ("any key",) else self._refusals(401, 403, 421)
            described = self.doc(operationId=name, security=[{}, {"bearer": []}], responses=refusals)
        super().add_url_rule(rule, name, described(view_func), *args, **options)

    def replies(self, shape: Any, *, refusals: tuple[int, ...] = (), also: str | None = None) -> Decorator:
        """Describes the reply: a dataclass, a JSON Schema or a media type. `also` is a further media type."""
        content = _unparsed(shape) if isinstance(shape, str) else {_JSON: {"schema": schema_of(shape)}}
        answer = {"description": "The answer.", "content": content | _unparsed(also)}
        return self.doc(responses={200: answer, **self._refusals(*refusals)})

    def takes(self, shape: type, *, example: Any, also: str | None = None) -> Decorator:
        """Describes another server's body, which its view translates into an envelope."""
        examples = {"demo": {"summary": "A demo model", "value": example}}
        content = {_JSON: {"schema": schema_of(shape), "examples": examples}}
        return self.doc(requestBody={"required": True, "content": content | _unparsed(also)})

    def takes_csv(self, envelope: type[Schema]) -> Decorator:
        """Its options are plain text, which every generated client can send, and which /docs does not fill in."""
        about = "As in the body, for one sent as CSV. Separate names by commas; give objects and instances as JSON."
        options = [name for name in envelope().fields if name != "instances"]
        return self.doc(
            requestBody={"content": _unparsed("text/csv")},
            parameters=[
                {"in": "query", "name": name, "description": about, "schema": {"type": "string"}} for name in options
            ],
        )

    def _refusals(self, *statuses: int) -> dict[int, Any]:
        media_type = MEDIA_TYPE if self._error is Problem else _JSON
        return {
            status: {
                "description": _REFUSALS[status],
                "content": {media_type: {"schema": schema_of(self._error)}},
                **({"headers": _RETRY_AFTER} if status == 503 else {}),
            }
            for status in statuses
        }


def _body_for(schema: Schema) -> Any:
    """A CSV body stays bytes until its model is known."""
    takes_csv = "instances" in schema.fields
    if takes_csv and is_csv():
        return {"instances": read_csv()}
    return read_json(takes_csv=takes_csv)


def _unparsed(media_type: str | None) -> dict[str, Any]:
    if media_type is None:
        return {}
    schema = {"type": "string"} if media_type.startswith("text/") else {"type": "string", "format": "binary"}
    return {media_type: {"schema": schema}}
