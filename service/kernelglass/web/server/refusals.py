"""Requests that HTTP itself rules out. The app answers them, so that they look and count like any other error."""

from wsgiref.types import WSGIApplication, WSGIEnvironment

from gunicorn.http import errors
from werkzeug import Response, exceptions
from werkzeug.exceptions import HTTPException, RequestHeaderFieldsTooLarge, RequestURITooLarge
from werkzeug.test import create_environ

from kernelglass.core.context import CONNECTION_KEY, Connection

_LONGEST_ADDRESS = 4094
_LONGEST_HEADER = 8190
_ADDRESS_TOO_LONG = f"The address is longer than {_LONGEST_ADDRESS:,} bytes. Put the options in the body."
_HEADERS_TOO_LARGE = (
    f"The headers are too large. Send at most 100, of {_LONGEST_HEADER:,} bytes each and 64 KiB in all. "
    "In a browser, delete this site's cookies."
)


def refusal_of_head(environ: WSGIEnvironment) -> HTTPException | None:
    """gunicorn could enforce these limits, but its refusal would know neither the request's id nor its protocol."""
    if len(environ["RAW_URI"]) > _LONGEST_ADDRESS:
        return RequestURITooLarge(_ADDRESS_TOO_LONG)
    for name, value in environ.items():
        if type(value) is str and len(value) > _LONGEST_HEADER and name.startswith("HTTP_"):
            return RequestHeaderFieldsTooLarge(_HEADERS_TOO_LARGE)
    return None


def refusal_of_parser(error: BaseException) -> HTTPException | None:
    """None if the error is no fault of the request. The error's own text is left out, since it may quote a key."""
    if isinstance(error, RequestURITooLarge | errors.LimitRequestLine):
        return RequestURITooLarge(_ADDRESS_TOO_LONG)
    if isinstance(error, RequestHeaderFieldsTooLarge | errors.LimitRequestHeaders):
        return RequestHeaderFieldsTooLarge(_HEADERS_TOO_LARGE)
    if isinstance(error, errors.UnsupportedTransferCoding):
        return exceptions.NotImplemented("The only Transfer-Encoding that is supported is chunked.")
    if isinstance(error, errors.ExpectationFailed):
        return exceptions.ExpectationFailed("The only Expect header that is supported is 100-continue.")
    if isinstance(error, errors.ParseException):
        return exceptions.BadRequest(
            f"The request is not valid HTTP/1.1 ({type(error).__name__}). Check its first line and its headers."
        )
    return None


def reply_to_unparsed(app: WSGIApplication, refusal: HTTPException, client_address: str) -> bytes:
    """The app's reply, as it goes over the wire."""
    connection = Connection()
    connection.refusal = refusal
    known = {CONNECTION_KEY: connection, "REMOTE_ADDR": client_address}
    reply = Response.from_app(app, create_environ(method="UNKNOWN", environ_overrides=known), buffered=True)
    return f"HTTP/1.1 {reply.status}\r\nConnection: close\r\n{reply.headers}".encode() + reply.get_data()
