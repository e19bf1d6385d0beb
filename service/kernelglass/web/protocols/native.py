"""Our own protocol: /predict, /explain and the models."""

from collections.abc import Callable
from typing import Any

from flask import Response

from kernelglass.core.settings import Settings
from kernelglass.results import PredictResult
from kernelglass.service.inference import Inference, Reply
from kernelglass.service.replay import Question, Replay
from kernelglass.web.access import needs
from kernelglass.web.bodies import json_reply
from kernelglass.web.context import http_context
from kernelglass.web.docs.kinds import card_schema, explain_result_schema
from kernelglass.web.docs.shapes import Listing
from kernelglass.web.protocols.envelopes import CardQuery, Envelope, ExplainRequest, PredictRequest, refusal
from kernelglass.web.protocols.exchange import Exchange
from kernelglass.web.routing import Blueprint

_REFUSALS = (400, 404, 409, 410, 413, 415, 422, 503)


def routes(inference: Inference, replay: Replay, settings: Settings) -> Blueprint:
    blueprint = Blueprint("native", "Predictions, explanations and the models.")

    @blueprint.post("/predict")
    @needs("predict")
    @blueprint.arguments(PredictRequest)
    @blueprint.takes_csv(PredictRequest)
    @blueprint.replies(PredictResult, refusals=_REFUSALS)
    def predict(envelope: Envelope) -> Response:
        """Predict a label or a number for each instance"""
        if envelope.records:
            return _replayed(replay, envelope, envelope.records, explains=False)
        exchange = Exchange(inference, settings, envelope)
        return _answer(exchange, exchange.predict, envelope.instances)

    @blueprint.post("/explain")
    @needs("explain")
    @blueprint.arguments(ExplainRequest)
    @blueprint.takes_csv(ExplainRequest)
    @blueprint.replies(explain_result_schema(), refusals=(403, *_REFUSALS))
    def explain(envelope: Envelope) -> Response:
        """Show how each instance got its answer"""
        if envelope.records:
            return _replayed(replay, envelope, envelope.records, explains=True)
        exchange = Exchange(inference, settings, envelope)
        return _answer(exchange, exchange.explain, envelope.instances)

    @blueprint.get("/models")
    @needs("any key")
    @blueprint.replies(Listing)
    def list_models() -> Response:
        """List the models and the state of each version"""
        return json_reply(inference.listing())

    @blueprint.get("/models/<name>")
    @needs("any key")
    @blueprint.arguments(CardQuery, location="querystring")
    @blueprint.replies(card_schema(), refusals=(404, 422, 503))
    def get_card(query: dict[str, Any], name: str) -> Response:
        """Describe a model and its features"""
        if (record := query.get("record")) is not None:
            if "version" in query:
                raise refusal("record", 'names its own version, so leave "version" out.')
            return json_reply(replay.card(name, record))
        return json_reply(inference.card(inference.resolve(name, query.get("version"))))

    return blueprint


def _answer(exchange: Exchange, ask: Callable[[Any], Reply], instances: Any) -> Response:
    is_csv = isinstance(instances, bytes)
    return exchange.reply(exchange.on_csv(instances, ask) if is_csv else ask(instances))


def _replayed(replay: Replay, envelope: Envelope, records: list[str], *, explains: bool) -> Response:
    question = Question(
        model=envelope.model,
        records=records,
        version=envelope.version,
        digest=envelope.digest,
        options=envelope.options,
        where=envelope.where,
        explains=explains,
    )
    context = http_context()
    context.served, reply = replay.answer(question)
    context.rows = len(records)
    return json_reply(reply)
