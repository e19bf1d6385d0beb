"""The routes that find records and attach outcomes."""

from datetime import datetime
from functools import partial
from typing import Any

from flask import Response
from marshmallow import ValidationError, fields, validate

from kernelglass.core.settings import Settings
from kernelglass.core.times import TIME_FORMS, read_time
from kernelglass.explain.schemas import RequestSchema
from kernelglass.service.records import MOST_ON_A_PAGE, MOST_OUTCOMES, Records
from kernelglass.tables import open_table
from kernelglass.tables.outcomes import COLUMNS, OutcomeRows
from kernelglass.web.access import needs, obeys_where
from kernelglass.web.bodies import json_reply, read_json
from kernelglass.web.cors import refuse_foreign_page
from kernelglass.web.docs.record_shapes import Attached, Outcomes, RecordPage, Timeline
from kernelglass.web.protocols.csv_bodies import check_csv_size, is_csv, read_csv
from kernelglass.web.protocols.envelopes import load_envelope
from kernelglass.web.routing import Blueprint

_WHOLE: dict[str, Any] = {"invalid": "expected a whole number."}


class _Time(fields.String):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> datetime:  # type: ignore[override]
        try:
            return read_time(value)
        except ValueError as error:
            raise ValidationError(str(error)) from None


class TimelineQuery(RequestSchema):
    since = _Time(metadata={"description": f"Only records from then on: {TIME_FORMS}."})
    until = _Time(metadata={"description": "Only records before then."})
    version = fields.Integer(error_messages=_WHOLE, metadata={"description": "Only those that this version decided."})


class RecordsQuery(TimelineQuery):
    id = fields.String(metadata={"description": "Only records with this id of the caller's."})
    record = fields.String(metadata={"description": "Only this one record."})
    prediction = fields.String(metadata={"description": "Only records with this answer."})
    limit = fields.Integer(
        validate=validate.Range(1, MOST_ON_A_PAGE, error="expected a number from {min} to {max}."),
        error_messages=_WHOLE,
        metadata={"description": "The most records on a page. Default: 100."},
    )
    after = fields.String(metadata={"description": "The `next` of the page before."})


class OutcomesRequest(RequestSchema):
    outcomes = fields.Raw(
        required=True, error_messages={"required": 'is required, as in [{"id": 4711, "outcome": "bad"}].'}
    )


def routes(records: Records, settings: Settings) -> Blueprint:
    blueprint = Blueprint("records", "Finding recorded decisions, and attaching what came of them.")
    outcomes_request = OutcomesRequest()

    @blueprint.get("/models/<name>/records")
    @blueprint.arguments(RecordsQuery, location="querystring")
    @blueprint.replies(RecordPage, refusals=(404, 422, 503))
    @needs("records")
    @obeys_where
    def find_records(query: dict[str, Any], name: str) -> Response:
        """Find a model's records, newest first"""
        return json_reply(records.page(name, **query))

    @blueprint.get("/models/<name>/records/timeline")
    @blueprint.arguments(TimelineQuery, location="querystring")
    @blueprint.replies(Timeline, refusals=(404, 422, 503))
    @needs("records")
    @obeys_where
    def records_timeline(query: dict[str, Any], name: str) -> Response:
        """Count a model's answers and outcomes over time"""
        return json_reply(records.timeline(name, **query))

    @blueprint.post("/models/<name>/outcomes")
    @blueprint.takes(Outcomes, example={"outcomes": [{"id": 4711, "outcome": "Adelie"}]}, also="text/csv")
    @blueprint.replies(Attached, refusals=(400, 404, 413, 415, 422, 503))
    @needs("records")
    @obeys_where
    def attach_outcomes(name: str) -> Response:
        """Attach outcomes to records; a later one corrects an earlier one"""
        refuse_foreign_page(settings.cors_origins)
        if not is_csv():
            sent: Any = load_envelope(outcomes_request, read_json(takes_csv=True))
            return json_reply(records.outcomes(name, sent["outcomes"]))
        body = read_csv()
        check_csv_size(body, MOST_OUTCOMES)
        with open_table(body, aliases=COLUMNS, needs_header=True) as table:
            # One more than may be sent, so that the first call takes all the rows or refuses them.
            replies = OutcomeRows(table).send(partial(records.outcomes, name), MOST_OUTCOMES + 1)
            reply = next(replies, None) or records.outcomes(name, [])
        return json_reply(reply | ({"note": table.totals_remark} if table.totals_remark else {}))

    return blueprint
