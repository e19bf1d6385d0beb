"""KServe's V1 protocol. Its liveness check is `GET /`."""

from dataclasses import dataclass
from typing import Any

from flask import Response
from marshmallow import Schema
from werkzeug.exceptions import MethodNotAllowed

from kernelglass.core.settings import Settings
from kernelglass.errors import InvalidInputError
from kernelglass.results import Label, Notice, Value
from kernelglass.results.fields import about, optional
from kernelglass.service.inference import Inference
from kernelglass.web.access import needs
from kernelglass.web.bodies import json_reply, parse_json, read_bytes
from kernelglass.web.docs.kinds import explain_result_schema
from kernelglass.web.problems import KServeError
from kernelglass.web.protocols.columns import from_tensors, spread_out, with_graphs_named
from kernelglass.web.protocols.envelopes import ExplainRequest, PredictRequest, load_envelope, refusal
from kernelglass.web.protocols.exchange import Exchange
from kernelglass.web.routing import Blueprint

_REFUSALS = (400, 403, 404, 409, 413, 415, 503)
_EXAMPLE = {"instances": [[0.5, -0.25]]}


@dataclass(kw_only=True)
class V1Request:
    """Rows for a model. The options of /predict or /explain may stand beside them."""

    instances: list[Any] = about("Arrays in the card's order, objects of values or of columns, or lists of objects.")


@dataclass(kw_only=True)
class Predictions:
    """The answer in KServe V1 and MLflow. The headers Kernelglass-Model-Version and Kernelglass-Digest say whose."""

    predictions: list[Label] = about("A label or a number for each instance.")
    warnings: list[Notice] | None = optional("Only if there are any.")
    exact: bool | None = optional("Only with an index, and then false.")
    classes: list[Label] | None = optional("With scores or probabilities: their order.")
    scores: list[float] | list[list[float]] | None = optional("If `include` asks for them.")
    probabilities: list[list[float]] | None = optional("If `include` asks for them.")
    std: list[float] | None = optional("A Gaussian process's standard deviations, if `include` asks for them.")
    neighbors: list[list[Label]] | None = optional("Search: k ids or training rows for each instance, nearest first.")
    distances: list[list[float]] | None = optional("Search: their distances.")
    metadata: list[list[dict[str, Value]]] | None = optional("Search: their kept columns, if the caller may see any.")
    ids: list[str | int] | None = optional("The request's own, if it had any.")
    records: list[str] | None = optional("If the model records: each answer's record.")


@dataclass(kw_only=True)
class ModelNames:
    """The registry."""

    models: list[str] = about("Every model found, whether or not it serves.")


@dataclass(kw_only=True)
class ModelReady:
    """A model that can answer."""

    name: str = about("Its name.")
    ready: bool = about("Always true: a model that is not ready gets a 503.")


def routes(inference: Inference, settings: Settings) -> Blueprint:
    blueprint = Blueprint("kserve_v1", "For clients of KServe V1.", error=KServeError)
    predict_request, explain_request = PredictRequest(exclude=["records"]), ExplainRequest(exclude=["records"])

    def read(schema: Schema, name: str) -> tuple[Exchange, Any]:
        # Any Content-Type will do: this protocol's users are taught plain `curl -d`.
        body = parse_json(read_bytes())
        if not isinstance(body, dict) or ("instances" in body) == ("inputs" in body):
            raise InvalidInputError('The body must be a JSON object with either "instances" or "inputs".')
        if isinstance(parameters := body.get("parameters"), dict) and "where" in parameters:
            raise refusal("where", 'belongs beside the instances. Move it out of "parameters".')
        sent = body.get("instances", body.get("inputs"))
        options = {key: body[key] for key in schema.fields if key in body}
        exchange = Exchange(inference, settings, load_envelope(schema, options | {"model": name, "instances": sent}))
        model = exchange.served.model
        most_rows = exchange.most_rows(explaining=schema is explain_request)
        rows = spread_out(with_graphs_named(sent, model), most_rows)
        return exchange, from_tensors(rows, model, most_rows)

    @blueprint.get("/v1/models")
    @needs("any key")
    @blueprint.replies(ModelNames)
    def v1_list_models() -> Response:
        """List the models' names"""
        return json_reply({"models": [model["name"] for model in inference.listing()["models"]]})

    @blueprint.get("/v1/models/<name>")
    @needs("any key")
    @blueprint.replies(ModelReady, refusals=(404, 503))
    def v1_model_ready(name: str) -> Response:
        """Check that a model can answer"""
        if name.endswith((":predict", ":explain")):
            raise MethodNotAllowed(["OPTIONS", "POST"])
        return json_reply({"name": inference.resolve(name).name, "ready": True})

    @blueprint.post("/v1/models/<name>:predict")
    @needs("predict")
    @blueprint.takes(V1Request, example=_EXAMPLE)
    @blueprint.replies(Predictions, refusals=_REFUSALS)
    def v1_predict(name: str) -> Response:
        """Predict, as KServe V1 does"""
        exchange, instances = read(predict_request, name)
        return exchange.reply_plainly(exchange.predict_labels(instances))

    @blueprint.post("/v1/models/<name>:explain")
    @needs("explain")
    @blueprint.takes(V1Request, example=_EXAMPLE)
    @blueprint.replies(explain_result_schema(), refusals=_REFUSALS)
    def v1_explain(name: str) -> Response:
        """Explain, with the reply of /explain and `predictions`"""
        exchange, instances = read(explain_request, name)
        answer = exchange.explain(instances)
        predictions = [explanation["prediction"] for explanation in answer["explanations"]]
        return exchange.reply(answer, lambda whole: json_reply({**whole, "predictions": predictions}))

    return blueprint
