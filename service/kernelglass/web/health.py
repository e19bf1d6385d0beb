"""Health checks."""

from flask import Response

from kernelglass.errors import NotReadyError
from kernelglass.service.inference import Inference
from kernelglass.web.access import needs
from kernelglass.web.bodies import json_reply
from kernelglass.web.docs.shapes import Health
from kernelglass.web.routing import Blueprint


def require_ready(inference: Inference) -> None:
    if not inference.ready:
        raise NotReadyError("The models are still loading, or none can serve. GET /models has the state of each.")


def routes(inference: Inference) -> Blueprint:
    blueprint = Blueprint("health", "For load balancers and orchestrators.")

    @blueprint.get("/health/live")
    @needs("no key")
    @blueprint.replies(Health)
    def live() -> Response:
        """Check that the server answers"""
        return json_reply({"status": "alive"})

    @blueprint.get("/health/ready")
    @needs("no key")
    @blueprint.replies(Health, refusals=(503,))
    def ready() -> Response:
        """Check that the models have loaded and at least one serves"""
        require_ready(inference)
        return json_reply({"status": "ready"})

    return blueprint
