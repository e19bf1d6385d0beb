"""The routes that change the registry."""

from typing import Any

from flask import Response, request
from marshmallow import fields
from werkzeug.exceptions import UnsupportedMediaType

from kernelglass.core.settings import Settings
from kernelglass.examples.edit import read_edit
from kernelglass.explain.schemas import RequestSchema
from kernelglass.registry.uploads import too_large
from kernelglass.service.edits import Edits
from kernelglass.service.rollout import Rollout
from kernelglass.web.access import needs, obeys_where
from kernelglass.web.bodies import json_reply, read_chunks
from kernelglass.web.cors import refuse_foreign_page
from kernelglass.web.docs.schemas import schema_of
from kernelglass.web.docs.shapes import Promotion, PushedVersion
from kernelglass.web.routing import Blueprint

_UPLOAD = {
    "required": True,
    "description": "A model file as it was saved, or a zip of a version's folder.",
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}


class PushQuery(RequestSchema):
    filename = fields.String(metadata={"description": "The name to keep a model file under. It is read by content."})


class PromoteRequest(RequestSchema):
    version = fields.Integer(
        required=True,
        strict=True,
        error_messages={"required": "is required. Send its number.", "invalid": "expected a whole number."},
        metadata={"description": "The version that is to be the default."},
    )
    force = fields.Boolean(
        truthy={True},
        falsy={False},
        error_messages={"invalid": "expected true or false."},
        metadata={"description": "Whether to promote it even if its features or classes differ. Default: false."},
    )


def _rows(description: str) -> fields.Raw:
    return fields.Raw(metadata={"description": description, "type": "array", "items": {}})


class EditRequest(RequestSchema):
    add = _rows('New rows, each as {"id", "instance", "label", "metadata"}.')
    relabel = _rows('New labels, each as {"id", "label"}.')
    remove = _rows("The ids of rows to remove.")
    base = fields.Integer(
        strict=True,
        error_messages={"invalid": "expected a whole number."},
        metadata={"description": "Refuse the edit unless this version is the default."},
    )


def routes(rollout: Rollout, edits: Edits, settings: Settings) -> Blueprint:
    blueprint = Blueprint("managing", "Pushing a version, editing examples, and choosing the default.")
    created = {"description": "A new version.", "content": {"application/json": {"schema": schema_of(PushedVersion)}}}

    @blueprint.before_request
    def check_origin() -> None:
        refuse_foreign_page(settings.cors_origins)

    @blueprint.post("/models/<name>/versions")
    @blueprint.arguments(PushQuery, location="querystring")
    @blueprint.doc(requestBody=_UPLOAD, responses={201: created})
    @blueprint.replies(PushedVersion, refusals=(400, 409, 413, 415, 422, 507))
    @needs("manage")
    def push(query: dict[str, str], name: str) -> Response:
        """Add a version, unless the model has that content already"""
        if (request.content_length or 0) > settings.max_upload_bytes:
            raise too_large(settings.max_upload_bytes)
        if request.mimetype == "multipart/form-data":
            raise UnsupportedMediaType("Send the file itself as the body, not a form (curl: --data-binary @FILE).")
        reply, is_new = rollout.push(name, read_chunks(), query.get("filename"))
        return json_reply(reply, 201 if is_new else 200)

    @blueprint.put("/models/<name>/default")
    @blueprint.arguments(PromoteRequest)
    @blueprint.replies(Promotion, refusals=(400, 404, 409, 413, 415, 422, 503, 507))
    @needs("manage")
    def promote(sent: dict[str, Any], name: str) -> Response:
        """Make a version the default, which is also how to roll back"""
        return json_reply(rollout.promote(name, sent["version"], sent.get("force", False)))

    @blueprint.post("/models/<name>/edits")
    @blueprint.arguments(EditRequest)
    @blueprint.doc(responses={201: created})
    @blueprint.replies(PushedVersion, refusals=(400, 404, 409, 413, 415, 422, 503, 507))
    @needs("manage")
    @obeys_where
    def edit_examples(sent: dict[str, Any], name: str) -> Response:
        """Add, relabel and remove examples, as one new default version"""
        reply, is_new = edits.edit(name, read_edit(sent), sent.get("base"))
        return json_reply(reply, 201 if is_new else 200)

    return blueprint
