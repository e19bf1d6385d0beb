"""Every failure as a reply in its route's protocol: the one place that knows which error is which status."""

import logging
from dataclasses import asdict, dataclass
from http import HTTPStatus
from typing import Any, Literal

from flask import Response, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound

from kernelglass import errors
from kernelglass.core.checkpoints import ClientGoneError
from kernelglass.results.fields import about
from kernelglass.web.bodies import json_reply
from kernelglass.web.context import http_context

MEDIA_TYPE = "application/problem+json"
_CLIENT_GONE = 499  # as nginx logs it; no client sees it
_MOST_FAULTS = 100
_STATUSES: dict[type, int] = {
    errors.UnreadableInputError: 400,
    errors.UnauthorizedError: 401,
    errors.ForbiddenError: 403,
    errors.ExplanationsOffError: 403,
    errors.ModelNotFoundError: 404,
    errors.RecordNotFoundError: 404,
    errors.DigestMismatchError: 409,
    errors.IncompatibleError: 409,
    errors.NotPromotableError: 409,
    errors.NotEditableError: 409,
    errors.StaleError: 409,
    errors.ReadOnlyError: 409,
    errors.NeedsRefitError: 409,
    errors.ErasedError: 410,
    errors.TooLargeError: 413,
    errors.UnknownHostError: 421,
    errors.InvalidInputError: 422,
    errors.ModelFileError: 422,
    errors.DeadlineExceededError: 422,  # Clients and proxies would send it again after 408, 503 or 504.
    ClientGoneError: _CLIENT_GONE,
    errors.NotReadyError: 503,
    errors.StorageError: 507,
}
_MLFLOW_CODES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "RESOURCE_DOES_NOT_EXIST",
    409: "RESOURCE_CONFLICT",
    421: "PERMISSION_DENIED",
    500: "INTERNAL_ERROR",
    503: "TEMPORARILY_UNAVAILABLE",
}
_log = logging.getLogger(__name__)


@dataclass(kw_only=True)
class KServeError:
    """A refusal in the Open Inference Protocol and in KServe V1."""

    error: str = about("What is wrong, where, and what to do.")


@dataclass(kw_only=True)
class MlflowError:
    """A refusal in MLflow's protocol."""

    error_code: str = about("One of MLflow's codes, such as BAD_REQUEST.")
    message: str = about("What is wrong, where, and what to do.")


def protocol_of(path: str) -> Literal["native", "v1", "v2", "mlflow"]:
    """Judged by the path, because a request for an unknown route or method has no blueprint."""
    first = path.lstrip("/").partition("/")[0]
    if first in ("v1", "v2"):
        return "v1" if first == "v1" else "v2"
    return "mlflow" if first in ("invocations", "ping") or path == "/health" else "native"


def problem_reply(error: Exception) -> Response:
    problem, protocol = problem_of(error), protocol_of(request.path)
    status = problem["status"]
    if isinstance(error, errors.DeadlineExceededError | ClientGoneError):
        http_context().stopped = error.code
    if protocol == "native":
        reply = json_reply(problem, status, MEDIA_TYPE)
    else:
        code = "ENDPOINT_NOT_FOUND" if isinstance(error, NotFound) else _MLFLOW_CODES.get(status, "BAD_REQUEST")
        text = problem["detail"]
        shape = MlflowError(error_code=code, message=text) if protocol == "mlflow" else KServeError(error=text)
        reply = json_reply(asdict(shape), 400 if status == 422 else status)  # Their clients expect 400 for bad input.
    if status == 401:
        reply.headers["WWW-Authenticate"] = 'Bearer realm="kernelglass"'
    if status == 503:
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
        if isinstance(error, errors.TooLargeError) and error.max_rows is not None:
            problem["max_rows"] = error.max_rows
        return problem
    if isinstance(error, NotFound):
        return _problem(404, "route_not_found", f"There is nothing at {request.path}. See /docs for the routes.")
    if isinstance(error, MethodNotAllowed):
        methods = " or ".join(sorted(set(error.valid_methods or ()) - {"HEAD", "OPTIONS"}))
        return _problem(405, "method_not_allowed", f"{request.path} takes {methods}, not {request.method}.")
    if isinstance(error, HTTPException) and error.code:
        return _problem(error.code, error.name.lower().replace(" ", "_"), error.description or error.name)
    request_id = http_context().request_id
    _log.error("%s %r failed (request %s)", request.method, request.path, request_id, exc_info=error)
    return _problem(500, "internal_error", "The server failed, through no fault of the request. Its log has the cause.")


def _problem(status: int, code: str, detail: str) -> dict[str, Any]:
    title = "Client Closed Request" if status == _CLIENT_GONE else HTTPStatus(status).phrase
    return {"status": status, "title": title, "detail": detail, "code": code}
