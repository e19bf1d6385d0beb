"""Leaves a record of each request for the metrics and the log, and puts its id in the reply."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from time import perf_counter, time

from flask import Flask, Response

from kernelglass.service.inference import Reply
from kernelglass.web.bodies import current_request
from kernelglass.web.context import HttpContext, http_context
from kernelglass.web.monitoring.metrics import Metrics
from kernelglass.web.monitoring.record import Record
from kernelglass.web.monitoring.request_log import RequestLog

_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "OPTIONS"})


def observe(app: Flask, metrics: Metrics, log: RequestLog | None) -> None:
    @app.after_request
    def record_request(response: Response) -> Response:
        context = http_context()
        record = _record_of(context, response.status_code)
        metrics.add(record)
        if log:
            context.connection.after_reply(partial(_log_once_sent, log, record))
        response.headers.add("X-Request-ID", context.request_id)
        return response


def _log_once_sent(log: RequestLog, record: Record, whole: bool) -> None:
    record.cut_off = not whole
    log.add(record)


def _record_of(context: HttpContext, status: int) -> Record:
    request = current_request()
    method, rule = request.method, request.url_rule
    record = Record(
        time=time(),
        request_id=context.request_id,
        client=request.remote_addr,
        method=method if method in _METHODS else "other",
        route=rule.rule if rule else "other",
        status=status,
        seconds=perf_counter() - context.began,
        key=context.caller.name,
        rows=context.rows,
        trial=context.trial,
        stopped=context.stopped,
        warnings=_rows_by_code(context.warnings),
    )
    served = context.served
    if served:
        record.model, record.version, record.digest = served.name, served.version, served.digest
    if served and context.rows and context.outcomes:
        record.answers = served, context.outcomes
    return record


def _rows_by_code(warnings: Iterable[Reply]) -> dict[str, int]:
    rows: dict[str, set[int]] = defaultdict(set)
    for warning in warnings:
        rows[warning["code"]].update(warning["rows"])
    return {code: len(positions) for code, positions in rows.items()}
