"""Our own protocol: /predict, /explain and the models."""

from collections.abc import Callable
from typing import Any

from flask import Blueprint, Request, Response, request
from marshmallow import Schema

from kernelglass.inference import ExplainOptions, Inference
from kernelglass.results import ExplainResult, PredictResult
from kernelglass.settings import Settings
from kernelglass.web.bodies import json_reply, read_json
from kernelglass.web.csv_bodies import MEDIA_TYPES, Reply, answer_csv, read_csv
from kernelglass.web.envelopes import CardQuery, ExplainRequest, PredictRequest, read_envelope
from kernelglass.web.openapi import documented
from kernelglass.web.shapes import Card, Listing

_REFUSALS = (400, 404, 409, 413, 415, 422, 503)


def routes(inference: Inference, settings: Settings) -> Blueprint:
    blueprint = Blueprint("native", __name__)
    predict_request, explain_request, card_query = PredictRequest(), ExplainRequest(), CardQuery()

    def respond(schema: Schema, most_rows: int, answer: Callable[[Any, Any, dict[str, Any]], Reply]) -> Response:
        """`answer` takes the version that will answer, the instances, and the remaining options."""
        sent: Request = request._get_current_object()  # type: ignore[attr-defined]  # Each use of the proxy costs.
        is_csv = sent.environ.get("CONTENT_TYPE") != "application/json" and sent.mimetype in MEDIA_TYPES
        limit = settings.max_body_bytes
        body = {"instances": read_csv(sent, limit)} if is_csv else read_json(sent, limit, takes_csv=True)
        options = read_envelope(schema, body, sent.args if sent.query_string else None)
        served = inference.resolve(
            options.pop("model", None), options.pop("version", None), options.pop("digest", None)
        )
        instances = options.pop("instances")
        if is_csv:
            return json_reply(
                answer_csv(instances, served.model, most_rows, lambda rows: answer(served, rows, options))
            )
        return json_reply(answer(served, instances, options))

    @blueprint.post("/predict")
    @documented("Predict a label or a number for each instance", PredictResult, body=PredictRequest, problems=_REFUSALS)
    def predict() -> Response:
        return respond(
            predict_request,
            settings.max_predict_rows,
            lambda served, instances, options: inference.predict(served, instances, **options),
        )

    @blueprint.post("/explain")
    @documented("Show how each instance got its answer", ExplainResult, body=ExplainRequest, problems=(403, *_REFUSALS))
    def explain() -> Response:
        return respond(
            explain_request,
            settings.max_explain_rows,
            lambda served, instances, options: inference.explain(served, instances, ExplainOptions(**options)),
        )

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
