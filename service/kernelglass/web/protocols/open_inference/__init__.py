"""The Open Inference Protocol (KServe V2) over REST, with its binary tensor extension."""

from typing import Any
from uuid import uuid4

from flask import Response, request
from marshmallow import Schema

from kernelglass import __version__
from kernelglass.core.quoting import quoted
from kernelglass.core.settings import Settings
from kernelglass.formats.mlserver import ClientDefaults
from kernelglass.service.inference import Inference
from kernelglass.web.access import needs
from kernelglass.web.bodies import json_reply, parse_json, read_inflated
from kernelglass.web.health import require_ready
from kernelglass.web.problems import KServeError
from kernelglass.web.protocols.envelopes import ExplainRequest, PredictRequest, load_envelope, refusal
from kernelglass.web.protocols.exchange import Exchange
from kernelglass.web.protocols.kserve_v1 import ModelReady
from kernelglass.web.protocols.open_inference import metadata, outputs, shapes
from kernelglass.web.protocols.open_inference.inputs import instances_of
from kernelglass.web.protocols.open_inference.tensors import JSON_LENGTH, parameters_of, read_tensors, split_body
from kernelglass.web.protocols.open_inference.versions import VersionNames
from kernelglass.web.routing import Blueprint

_BINARY = "application/octet-stream"
_EXAMPLE = {"inputs": [{"name": "input-0", "datatype": "FP64", "shape": [1, 2], "data": [0.5, -0.25]}]}


def routes(inference: Inference, settings: Settings) -> Blueprint:
    blueprint = Blueprint("open_inference", "For clients of KServe V2, MLServer and Triton.", error=KServeError)
    predict_request = PredictRequest(exclude=["include", "records"])  # its outputs say what to include
    explain_request = ExplainRequest(exclude=["records"])

    @blueprint.get("/v2", strict_slashes=False)
    @needs("no key")
    @blueprint.replies(shapes.ServerMetadata)
    def v2_server() -> Response:
        """Say what this server is"""
        return json_reply({"name": "kernelglass", "version": __version__, "extensions": ["binary_tensor_data"]})

    @blueprint.get("/v2/health/live")
    @needs("no key")
    @blueprint.replies(shapes.ServerState)
    def v2_live() -> Response:
        """Check that the server answers"""
        return json_reply({"live": True})

    @blueprint.get("/v2/health/ready")
    @needs("no key")
    @blueprint.replies(shapes.ServerState, refusals=(503,))
    def v2_ready() -> Response:
        """Check that the server is ready"""
        require_ready(inference)
        return json_reply({"live": True, "ready": True})  # The specification names one, KServe's client the other.

    @blueprint.get("/v2/models/<name>")
    @blueprint.get("/v2/models/<name>/versions/<version>", endpoint="v2_model_by_version")
    @needs("any key")
    @blueprint.replies(shapes.ModelMetadata, refusals=(404, 503))
    def v2_model(name: str, version: str | None = None) -> Response:
        """Describe a model's inputs and outputs"""
        versions = VersionNames(inference, name)
        served = inference.resolve(name, versions.number_of(version))
        return json_reply(metadata.describe(served, list(versions.names.values())))

    @blueprint.get("/v2/models/<name>/ready")
    @blueprint.get("/v2/models/<name>/versions/<version>/ready", endpoint="v2_model_ready_by_version")
    @needs("any key")
    @blueprint.replies(ModelReady, refusals=(404, 503))
    def v2_model_ready(name: str, version: str | None = None) -> Response:
        """Check that a model can answer"""
        number = VersionNames(inference, name).number_of(version)
        return json_reply({"name": inference.resolve(name, number).name, "ready": True})

    @blueprint.post("/v2/models/<name>/infer")
    @blueprint.post("/v2/models/<name>/versions/<version>/infer", endpoint="v2_infer_by_version")
    @needs("predict", "explain")
    @blueprint.takes(shapes.InferRequest, example=_EXAMPLE, also=_BINARY)
    @blueprint.replies(shapes.InferReply, refusals=(400, 403, 404, 409, 413, 415, 503), also=_BINARY)
    def v2_infer(name: str, version: str | None = None) -> Response:
        """Predict or explain, with tensors"""
        # Clients disagree on the Content-Type, so the length header alone says whether binary data follows.
        body, binary = split_body(read_inflated(), request.headers.get(JSON_LENGTH))
        versions = VersionNames(inference, name)
        named: dict[str, Any] = {"model": name, "version": versions.number_of(version), "instances": []}
        if "where" in body:
            raise refusal("where", 'belongs in "parameters". Move it there.')
        schema = explain_request if outputs.wants_explanation(body) else predict_request
        exchange = Exchange(inference, settings, load_envelope(schema, _options(parameters_of(body), schema) | named))
        served, limit = exchange.served, settings.max_body_bytes
        model, request_id, wanted = served.model, _request_id(body), outputs.wanted_outputs(body, served)
        most_rows = exchange.most_rows(explaining="explanation" in wanted)
        defaults = ClientDefaults.of(model)
        content_type = parameters_of(body).get("content_type") or defaults.content_type
        tensors = read_tensors(body.get("inputs"), binary, defaults.content_types, content_type)
        instances = instances_of(tensors, model, most_rows, limit, is_frame=content_type == "pd")
        answer = outputs.answer(exchange, instances, wanted)
        called = version or versions.names.get(served.version, str(served.version))
        return exchange.reply(answer, lambda whole: outputs.tensor_reply(whole, wanted, model, called, request_id))

    return blueprint


def _options(parameters: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """Parameters meant for other servers are ignored. The protocol allows no lists, so ours come as text."""
    options = {key: parameters[key] for key in schema.fields if key in parameters}
    if isinstance(names := options.get("include"), str):
        options["include"] = names.replace(",", " ").split()
    if isinstance(ids := options.get("ids"), str) and ids.startswith("["):
        options["ids"] = parse_json(ids.encode(errors="backslashreplace"))
    if isinstance(where := options.get("where"), str) and where.startswith("{"):
        options["where"] = parse_json(where.encode(errors="backslashreplace"))
    return options


def _request_id(body: dict[str, Any]) -> str:
    if (sent := body.get("id")) is not None and not isinstance(sent, str):
        raise refusal("id", f"expected a string, got {quoted(sent)}.")
    return str(uuid4()) if sent is None else sent
