"""The Open Inference Protocol (KServe V2) over REST, with its binary tensor extension."""

from typing import Any
from uuid import uuid4

from flask import Blueprint, Response

from kernelglass import __version__
from kernelglass.core.settings import Settings
from kernelglass.formats.mlserver import ClientDefaults
from kernelglass.inputs.notes import quoted
from kernelglass.service.inference import Inference
from kernelglass.web.bodies import json_reply, read_inflated
from kernelglass.web.docs.openapi import Operation
from kernelglass.web.health import require_ready
from kernelglass.web.problems import KServeError
from kernelglass.web.protocols.envelopes import ExplainRequest, refusal
from kernelglass.web.protocols.exchange import Exchange
from kernelglass.web.protocols.kserve_v1 import ModelReady
from kernelglass.web.protocols.open_inference import metadata, outputs, shapes
from kernelglass.web.protocols.open_inference.inputs import instances_of
from kernelglass.web.protocols.open_inference.tensors import JSON_LENGTH, parameters_of, read_tensors, split_body
from kernelglass.web.protocols.open_inference.versions import VersionNames

_BINARY = ("application/octet-stream",)
_EXAMPLE = {"inputs": [{"name": "input-0", "datatype": "FP64", "shape": [1, 2], "data": [0.5, -0.25]}]}


def routes(inference: Inference, settings: Settings) -> Blueprint:
    blueprint = Blueprint("open_inference", __name__)
    envelope = ExplainRequest()

    @blueprint.get("/v2", strict_slashes=False)
    @Operation("Say what this server is", shapes.ServerMetadata)
    def v2_server() -> Response:
        return json_reply({"name": "kernelglass", "version": __version__, "extensions": ["binary_tensor_data"]})

    @blueprint.get("/v2/health/live")
    @Operation("Check that the server answers", shapes.ServerState)
    def v2_live() -> Response:
        return json_reply({"live": True})

    @blueprint.get("/v2/health/ready")
    @Operation("Check that the server is ready", shapes.ServerState, problems=(503,), error=KServeError)
    def v2_ready() -> Response:
        require_ready(inference)
        return json_reply({"live": True, "ready": True})  # The specification names one, KServe's client the other.

    @blueprint.get("/v2/models/<name>")
    @blueprint.get("/v2/models/<name>/versions/<version>")
    @Operation("Describe a model's inputs and outputs", shapes.ModelMetadata, problems=(404, 503), error=KServeError)
    def v2_model(name: str, version: str | None = None) -> Response:
        versions = VersionNames(inference, name)
        served = inference.resolve(name, versions.number_of(version))
        return json_reply(metadata.describe(served, list(versions.names.values())))

    @blueprint.get("/v2/models/<name>/ready")
    @blueprint.get("/v2/models/<name>/versions/<version>/ready")
    @Operation("Check that a model can answer", ModelReady, problems=(404, 503), error=KServeError)
    def v2_model_ready(name: str, version: str | None = None) -> Response:
        number = VersionNames(inference, name).number_of(version)
        return json_reply({"name": inference.resolve(name, number).name, "ready": True})

    @blueprint.post("/v2/models/<name>/infer")
    @blueprint.post("/v2/models/<name>/versions/<version>/infer")
    @Operation(
        "Predict or explain, with tensors",
        shapes.InferReply,
        body=shapes.InferRequest,
        problems=(400, 403, 404, 409, 413, 415, 503),
        error=KServeError,
        example=_EXAMPLE,
        also_takes=_BINARY,
        also_gives=_BINARY,
    )
    def v2_infer(name: str, version: str | None = None) -> Response:
        exchange = Exchange(inference, settings)
        sent, limit = exchange.request, settings.max_body_bytes
        # Clients disagree on the Content-Type, so the length header alone says whether binary data follows.
        body, binary = split_body(read_inflated(sent, limit), sent.headers.get(JSON_LENGTH))
        versions = VersionNames(inference, name)
        named: dict[str, Any] = {"model": name, "version": versions.number_of(version), "instances": []}
        served = exchange.resolve(envelope, _options(parameters_of(body), envelope) | named)
        model, request_id, wanted = served.model, _request_id(body), outputs.wanted_outputs(body, served)
        most_rows = exchange.most_rows(explaining="explanation" in wanted)
        defaults = ClientDefaults.of(model)
        content_type = parameters_of(body).get("content_type") or defaults.content_type
        tensors = read_tensors(body.get("inputs"), binary, defaults.content_types, content_type)
        instances = instances_of(tensors, model, most_rows, limit, is_frame=content_type == "pd")
        answer = outputs.answer(exchange, instances, wanted)
        called = version or versions.names.get(served.version, str(served.version))
        return exchange.reply(answer, outputs.tensor_reply(answer, wanted, model, called, request_id))

    return blueprint


def _options(parameters: dict[str, Any], envelope: ExplainRequest) -> dict[str, Any]:
    """Parameters meant for other servers are ignored. The protocol allows no lists, so `include` comes as text."""
    options = {key: parameters[key] for key in envelope.fields if key in parameters}
    if isinstance(names := options.get("include"), str):
        options["include"] = names.replace(",", " ").split()
    return options


def _request_id(body: dict[str, Any]) -> str:
    if (sent := body.get("id")) is not None and not isinstance(sent, str):
        raise refusal("id", f"expected a string, got {quoted(sent)}.")
    return str(uuid4()) if sent is None else sent
