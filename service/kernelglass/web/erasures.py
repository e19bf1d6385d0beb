"""The route that erases training rows."""

from dataclasses import dataclass
from typing import Any

from flask import Response
from marshmallow import fields

from kernelglass.core.settings import Settings
from kernelglass.explain.schemas import RequestSchema
from kernelglass.results.fields import about
from kernelglass.service.erasure import Erasure
from kernelglass.web.access import needs, obeys_where
from kernelglass.web.bodies import json_reply
from kernelglass.web.cors import refuse_foreign_page
from kernelglass.web.routing import Blueprint


class ErasureRequest(RequestSchema):
    ids = fields.List(fields.Raw(), metadata={"description": "The ids of the rows and records to erase."})
    where = fields.Dict(metadata={"description": "In place of ids: the metadata of the rows to erase."})
    confirm = fields.Boolean(
        truthy={True},
        falsy={False},
        error_messages={"invalid": "expected true or false."},
        metadata={"description": "Without it, nothing changes, and the reply is the plan."},
    )
    plan = fields.String(metadata={"description": "From an earlier reply. If the plan is another by now, 409 stale."})


@dataclass(kw_only=True)
class UncheckedVersion:
    """A version that may hold the rows, and stays."""

    version: int = about("Its number.")
    reason: str = about("Why, and what to do.")


@dataclass(kw_only=True)
class ErasureReport:
    """What an erasure will do, or has done."""

    done: bool = about("Whether it was confirmed and carried out, and no version is unchecked.")
    rows: int = about("How many training rows were found, in any version.")
    deleted_versions: list[int] = about(
        "The versions that hold the rows, the present default included. Each is deleted whole, for every key."
    )
    new_version: int | None = about("The edited default, if it takes one. In a plan, the number that it will get.")
    records: int = about("How many records have the ids.")
    kept_versions: list[int] = about("Versions that only the database still has, and that hold the rows.")
    drafts: int = about("How many drafts of killed pushes and edits are deleted. 0 for a key with a filter.")
    unchecked: list[UncheckedVersion] = about("The versions that may hold the rows, and stay.")
    plan: str = about("Send it with confirm, to delete no more than this reply shows.")


def routes(erasure: Erasure, settings: Settings) -> Blueprint:
    blueprint = Blueprint("erasures", "Erasing training rows and records.")

    @blueprint.before_request
    def check_origin() -> None:
        refuse_foreign_page(settings.cors_origins)

    @blueprint.post("/models/<name>/erasures")
    @blueprint.arguments(ErasureRequest)
    @blueprint.replies(ErasureReport, refusals=(400, 404, 409, 413, 415, 422, 503, 507))
    @needs("manage")
    @obeys_where
    def erase(sent: dict[str, Any], name: str) -> Response:
        """Erase rows from every version, cache and record, or only show the plan"""
        return json_reply(erasure.erase(name, **sent))

    return blueprint
