"""Health checks, and the index of links at the root."""

from flask import Blueprint, Response

from kernelglass import __version__
from kernelglass.errors import NotReadyError
from kernelglass.service.inference import Inference
from kernelglass.web.bodies import json_reply
from kernelglass.web.docs.openapi import Operation
from kernelglass.web.docs.shapes import Health, Index


def require_ready(inference: Inference) -> None:
    if not inference.ready:
        raise NotReadyError("The models are still loading, or none can serve. GET /models has the state of each.")


def routes(inference: Inference) -> Blueprint:
    blueprint = Blueprint("health", __name__)

    @blueprint.get("/")
    @Operation("Say what this server is and where to go next", Index)
    def index() -> Response:
        links = {"docs": "/docs", "openapi": "/openapi.json", "models": "/models"}
        return json_reply({"status": "alive", "name": "kernelglass", "version": __version__, "links": links})

    @blueprint.get("/health/live")
    @Operation("Check that the server answers", Health)
    def live() -> Response:
        return json_reply({"status": "alive"})

    @blueprint.get("/health/ready")
    @Operation("Check that the models have loaded and at least one serves", Health, problems=(503,))
    def ready() -> Response:
        require_ready(inference)
        return json_reply({"status": "ready"})

    return blueprint
