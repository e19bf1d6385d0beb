"""Our own protocol: /predict, /explain and the models."""

from typing import Any

from flask import Blueprint, Request, Response, request
from marshmallow import Schema

from kernelglass.inference import ExplainOptions, Inference
from kernelglass.results import ExplainResult, PredictResult
from kernelglass.settings import Settings
from kernelglass.web.bodies import json_reply, read_json
from kernelglass.web.envelopes import CardQuery, ExplainRequest, PredictRequest, read_envelope
from kernelglass.web.openapi import documented
from kernelglass.web.shapes import Card, Listing

_REFUSALS = (400, 404, 409, 413, 415, 422, 503)


def routes(inference: Inference, settings: Settings) -> Blueprint:
    blueprint = Blueprint("native", __name__)
    predict_request, explain_request, card_query = PredictRequest(), ExplainRequest(), CardQuery()

    def read(schema: Schema) -> tuple[Any, Any, dict[str, Any]]:
        """The version that will answer, the instances, and the remaining options."""
        sent: Request = request._get_current_object()  # type: ignore[attr-defined]  # Each use of the proxy costs.
        body = read_json(sent, settings.max_body_bytes)
        options = read_envelope(schema, body, sent.args if sent.query_string else None)
        served = inference.resolve(
            options.pop("model", None), options.pop("version", None), options.pop("digest", None)
        )
        return served, options.pop("instances"), options

    @blueprint.post("/predict")
    @documented("Predict a label or a number for each instance", PredictResult, body=PredictRequest, problems=_REFUSALS)
    def predict() -> Response:
        served, instances, options = read(predict_request)
        return json_reply(inference.predict(served, instances, **options))

    @blueprint.post("/explain")
    @documented("Show how each instance got its answer", ExplainResult, body=ExplainRequest, problems=(403, *_REFUSALS))
    def explain() -> Response:
        served, instances, options = read(explain_request)
        return json_reply(inference.explain(served, instances, ExplainOptions(**options)))

    @blueprint.get("/models")
    @documented("List the models and the state of each version", Listing)
    def list_models() -> Response:
        return json_reply(inference.listing())

    @blueprint.get("/models/<name>")
    @documented("Describe a model and its features", Card, query=CardQuery, problems=(404, 422, 503))
    def get_card(name: str) -> Response:
        version = read_envelope(card_query, {}, request.args).get("version")
        return json_reply(inference.card(inference.resolve(name, version)))

    return blueprint
