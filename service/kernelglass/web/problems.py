"""Every failure as an RFC 9457 problem: the one place that knows which error is which status."""

import logging
from dataclasses import asdict
from http import HTTPStatus
from typing import Any

from flask import Response, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound

from kernelglass import errors
from kernelglass.web.bodies import json_reply

MEDIA_TYPE = "application/problem+json"
_MOST_FAULTS = 100
_STATUSES: dict[type, int] = {
    errors.UnreadableInputError: 400,
    errors.ExplanationsOffError: 403,
    errors.ModelNotFoundError: 404,
    errors.DigestMismatchError: 409,
    errors.TooLargeError: 413,
    errors.InvalidInputError: 422,
    errors.NotReadyError: 503,
}
_log = logging.getLogger(__name__)


def problem_reply(error: Exception) -> Response:
    problem = problem_of(error)
    reply = json_reply(problem, problem["status"], MEDIA_TYPE)
    if problem["status"] == 503:
        reply.headers["Retry-After"] = "1"
    if isinstance(error, MethodNotAllowed):
        reply.headers["Allow"] = ", ".join(sorted(error.valid_methods or ()))
    return reply


def problem_of(error: Exception) -> dict[str, Any]:
    status = next((_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES), None)
    if status and isinstance(error, errors.KernelglassError):
        problem = _problem(status, error.code, str(error))
        if isinstance(error, errors.InvalidInputError):
            problem["errors"] = [asdict(fault) for fault in error.errors[:_MOST_FAULTS]]
        return problem
    if isinstance(error, NotFound):
        return _problem(404, "route_not_found", f"There is nothing at {request.path}. See /docs for the routes.")
    if isinstance(error, MethodNotAllowed):
        methods = " or ".join(sorted(set(error.valid_methods or ()) - {"HEAD", "OPTIONS"}))
        return _problem(405, "method_not_allowed", f"{request.path} takes {methods}, not {request.method}.")
    if isinstance(error, HTTPException) and error.code:
        return _problem(error.code, error.name.lower().replace(" ", "_"), error.description or error.name)
    _log.error("%s %r failed", request.method, request.path, exc_info=error)
    return _problem(500, "internal_error", "The server failed, through no fault of the request. Its log has the cause.")


def _problem(status: int, code: str, detail: str) -> dict[str, Any]:
    return {"status": status, "title": HTTPStatus(status).phrase, "detail": detail, "code": code}
