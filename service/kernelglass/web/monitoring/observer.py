"""The WSGI layer that gives each request an id and a record. Flask's hooks would cost several times as much."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from random import getrandbits
from time import perf_counter, time
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from kernelglass.service.inference import Reply
from kernelglass.web.monitoring.metrics import Metrics
from kernelglass.web.monitoring.record import Record
from kernelglass.web.monitoring.request_log import RequestLog
from kernelglass.web.problems import STOPPED_KEY
from kernelglass.web.protocols.exchange import EXCHANGE_KEY

AFTER_REPLY_KEY = "kernelglass.after_reply"  # in the WSGI environment: how to hear whether a reply went out whole
_METHODS = frozenset({"GET", "HEAD", "POST", "OPTIONS"})
_is_plain = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:;/+=-]{0,127}").fullmatch


def observe(app: WSGIApplication, metrics: Metrics, log: RequestLog | None) -> WSGIApplication:
    def observed(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        began = perf_counter()
        request_id = environ.get("HTTP_X_REQUEST_ID")
        if not (request_id and _is_plain(request_id)):
            request_id = environ["HTTP_X_REQUEST_ID"] = f"{getrandbits(128):032x}"  # reseeded in each forked worker

        # Here the reply is complete, and Flask has not yet taken its request out of the environment.
        def start(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
            record = _record_of(environ, request_id, int(status[:3]), perf_counter() - began)
            metrics.add(record)
            if log and (after_reply := environ.get(AFTER_REPLY_KEY)):
                after_reply(partial(_log_once_sent, log, record))
            elif log:
                log.add(record)
            return start_response(status, [*headers, ("X-Request-ID", request_id)], exc_info)

        return app(environ, start)

    return observed


def _log_once_sent(log: RequestLog, record: Record, whole: bool) -> None:
    record.cut_off = not whole
    log.add(record)


def _record_of(environ: WSGIEnvironment, request_id: str, status: int, seconds: float) -> Record:
    rule, method = getattr(environ.get("werkzeug.request"), "url_rule", None), environ["REQUEST_METHOD"]
    method, route = method if method in _METHODS else "other", rule.rule if rule else "other"
    record = Record(time(), request_id, environ.get("REMOTE_ADDR"), method, route, status, seconds)
    record.stopped = environ.get(STOPPED_KEY)
    # Taken out, because it refers back to the environment: the cycle would keep its model mapped until a collection.
    exchange = environ.pop(EXCHANGE_KEY, None)
    if exchange and (served := exchange.served):
        record.model, record.version, record.digest = served.name, served.version, served.digest
        record.rows = exchange.rows
        if exchange.rows:
            record.answers = served, exchange.outcomes
        if exchange.warnings:
            record.warnings = _rows_by_code(exchange.warnings)
    return record


def _rows_by_code(warnings: Iterable[Reply]) -> dict[str, int]:
    rows: dict[str, set[int]] = defaultdict(set)
    for warning in warnings:
        rows[warning["code"]].update(warning["rows"])
    return {code: len(positions) for code, positions in rows.items()}
