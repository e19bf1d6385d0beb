"""Our own protocol: /predict, /explain and the models."""

from flask import Blueprint, Response, request
from marshmallow import Schema

from kernelglass.core.settings import Settings
from kernelglass.results import ExplainResult, PredictResult
from kernelglass.service.inference import Inference
from kernelglass.web.bodies import json_reply, read_json
from kernelglass.web.docs.openapi import Operation
from kernelglass.web.docs.shapes import Card, Listing
from kernelglass.web.protocols.csv_bodies import is_csv, read_csv
from kernelglass.web.protocols.envelopes import CardQuery, ExplainRequest, PredictRequest, read_envelope
from kernelglass.web.protocols.exchange import Exchange

_REFUSALS = (400, 404, 409, 413, 415, 422, 503)


def routes(inference: Inference, settings: Settings) -> Blueprint:
    blueprint = Blueprint("native", __name__)
    predict_request, explain_request, card_query = PredictRequest(), ExplainRequest(), CardQuery()

    def respond(schema: Schema, *, explaining: bool) -> Response:
        exchange = Exchange(inference, settings)
        sent, limit = exchange.request, settings.max_body_bytes
        csv = is_csv(sent)
        body = {"instances": read_csv(sent, limit)} if csv else read_json(sent, limit, takes_csv=True)
        exchange.resolve(schema, body)
        ask = exchange.explain if explaining else exchange.predict
        return exchange.reply(exchange.on_csv(body["instances"], ask) if csv else ask(body["instances"]))

    @blueprint.post("/predict")
    @Operation("Predict a label or a number for each instance", PredictResult, body=PredictRequest, problems=_REFUSALS)
    def predict() -> Response:
        return respond(predict_request, explaining=False)

    @blueprint.post("/explain")
    @Operation("Show how each instance got its answer", ExplainResult, body=ExplainRequest, problems=(403, *_REFUSALS))
    def explain() -> Response:
        return respond(explain_request, explaining=True)

    @blueprint.get("/models")
    @Operation("List the models and the state of each version", Listing)
    def list_models() -> Response:
        return json_reply(inference.listing())

    @blueprint.get("/models/<name>")
    @Operation("Describe a model and its features", Card, query=CardQuery, problems=(404, 422, 503))
    def get_card(name: str) -> Response:
        version = read_envelope(card_query, {}, request.args).get("version")
        return json_reply(inference.card(inference.resolve(name, version)))

    return blueprint
