"""Request bodies in, JSON replies out. Shared by every protocol."""

import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any, cast
from wsgiref.types import WSGIEnvironment

import numpy as np
import orjson
from flask import Request, Response, current_app, request
from werkzeug.exceptions import UnsupportedMediaType
from werkzeug.local import LocalProxy
from werkzeug.utils import cached_property
from werkzeug.wsgi import get_content_length

from kernelglass.core.context import CONTEXT
from kernelglass.errors import TooLargeError, UnreadableInputError

_EXAMPLE = '{"instances": [...]}'
_STEP_BYTES = 2**16  # a smaller body does not count against the server's budget of bytes
_MOST_CONTAINERS, _BYTES_A_CONTAINER = 500_000, 32
_MOST_STRINGS, _BYTES_A_STRING = 4_000_000, 8
_MEMORY_A_BYTE = 15  # what parsing and checking a body may take
_ESCAPES = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]|(ud[89a-f]))", re.IGNORECASE)  # the group is half of a pair
_ALL_BUT_MARKS = bytes(set(range(256)) - set(b'"[{'))


_behind_proxy = cast(LocalProxy[Any], request)._get_current_object  # public, as Flask's notes on proxies say


class LimitedRequest(Request):
    """Reads its body once, within the limits, so that a hook may look at it and leave it for the view."""

    @cached_property
    def body(self) -> bytes:
        return _read_as_sent(self.environ, _limit())

    @cached_property
    def stream(self) -> IO[bytes]:
        return io.BytesIO(self.body)


def current_request() -> LimitedRequest:
    """The object behind Flask's `request`. Every look through that proxy costs several calls."""
    return _behind_proxy()


def _limit() -> int:
    return current_app.config["MAX_CONTENT_LENGTH"]


def read_json(*, takes_csv: bool = False) -> Any:
    """The parsed body. One sent with no Content-Type is taken for JSON."""
    if current_request().environ.get("CONTENT_TYPE") != "application/json":
        _check_media_type(request.mimetype, takes_csv)
    return parse_json(read_bytes())


def read_bytes() -> bytes:
    """The whole body. No more of it than the limit is held, whether or not its length was announced."""
    sent = current_request()
    _refuse_encoded(sent.environ)
    return sent.body


def read_chunks() -> Iterator[bytes]:
    """The body in steps, none of which is kept. The caller sets the limit."""
    environ = current_request().environ
    _refuse_encoded(environ)
    length, count = get_content_length(environ), 0
    if length is None and "wsgi.input_terminated" not in environ:
        return
    while count != length:
        try:
            chunk = environ["wsgi.input"].read(_STEP_BYTES if length is None else min(_STEP_BYTES, length - count))
        except OSError:
            raise _broke_off() from None
        if not chunk:
            break
        count += len(chunk)
        yield chunk
    _require_length(count, length)


def _refuse_encoded(environ: WSGIEnvironment) -> None:
    encoding = environ.get("HTTP_CONTENT_ENCODING")
    if encoding and encoding.lower() != "identity":
        raise UnsupportedMediaType(f'Content-Encoding "{encoding}" is not supported. Send the body uncompressed.')


def read_inflated() -> bytes:
    """Like `read_bytes`, but the body may come as gzip or deflate. The limit holds before and after unpacking."""
    encoding = request.environ.get("HTTP_CONTENT_ENCODING", "").lower()
    if encoding not in ("gzip", "deflate"):
        return read_bytes()
    inflater = zlib.decompressobj(zlib.MAX_WBITS + 32)  # takes a gzip or a zlib header
    packed = io.BytesIO(current_request().body)

    def inflate(size: int) -> bytes:
        while not inflater.eof:
            source = inflater.unconsumed_tail or packed.read(_STEP_BYTES)
            if (piece := inflater.decompress(source, size)) or not source:
                return piece
        return b""

    with suppress(zlib.error):
        body = _gather(inflate, _limit())
        if inflater.eof and not inflater.unused_data and not packed.read(1):
            return body
    raise UnreadableInputError(f"The body is not one whole {encoding} stream. Check its Content-Encoding.")


def _read_as_sent(environ: WSGIEnvironment, limit: int) -> bytes:
    length = get_content_length(environ)
    if length is None and "wsgi.input_terminated" not in environ:
        return b""
    if length is not None and length > limit:
        raise _too_large(limit)
    read = environ["wsgi.input"].read
    try:
        body = read(length) if length is not None and length < _STEP_BYTES else _gather(read, limit, length)
    except OSError:
        raise _broke_off() from None
    _require_length(len(body), length)
    return body


def _broke_off() -> UnreadableInputError:
    return UnreadableInputError("The body broke off or came too slowly, or its chunks are malformed. Send it again.")


def _require_length(count: int, length: int | None) -> None:
    if length is not None and count < length:
        raise UnreadableInputError(f"The body ended after {count:,} of {length:,} bytes. Send it again.")


def _gather(read: Callable[[int], bytes], limit: int, length: int | None = None) -> bytes:
    """Read to the end in steps, each of which must fit the limit and the server's budget of bytes."""
    connection = CONTEXT.get().connection
    end = limit + 1 if length is None else length  # one byte more tells us that it was longer
    with io.BytesIO() as body:
        while body.tell() < end and (piece := read(min(_STEP_BYTES, end - body.tell()))):
            body.write(piece)
            if body.tell() > limit:
                raise _too_large(limit)
            if body.tell() >= _STEP_BYTES:
                connection.reserve_body(len(piece))
        connection.claim_memory(_MEMORY_A_BYTE * body.tell())
        return body.getvalue()


def _too_large(limit: int) -> TooLargeError:
    return TooLargeError(
        f"The body is larger than {limit:,} bytes. Send fewer rows at a time, or raise KERNELGLASS_MAX_BODY_BYTES."
    )


def parse_json(body: bytes) -> Any:
    check_json_size(body)
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        pass  # Its copy of the body must be gone before the next try.
    return _parse_leniently(body)


def check_json_size(body: bytes) -> None:
    """Two brackets or quotes become up to a hundred bytes in memory, so they are counted before anything is parsed."""
    if len(body) <= _MOST_CONTAINERS:
        return
    most_containers = max(_MOST_CONTAINERS, len(body) // _BYTES_A_CONTAINER)
    most_strings = max(_MOST_STRINGS, len(body) // _BYTES_A_STRING)
    if body.count(b"[") + body.count(b"{") <= most_containers and body.count(b'"') <= 2 * most_strings:
        return
    if not (encoding := json.detect_encoding(body)).startswith("utf-8"):
        body = body.decode(encoding, "replace").encode()
    # Those inside strings do not count. With the escapes gone, each quote opens or closes one.
    marks = body.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _ALL_BUT_MARKS)
    quoted = np.frombuffer(marks, np.uint8) == ord('"')
    strings = np.count_nonzero(quoted) // 2
    quoted |= np.logical_xor.accumulate(quoted)
    if len(marks) - np.count_nonzero(quoted) > most_containers:
        raise TooLargeError(f"The body has more than {most_containers:,} lists and objects. Send fewer rows at a time.")
    if strings > most_strings:
        raise TooLargeError(f"The body has more than {most_strings:,} strings and names. Send fewer rows at a time.")


def json_reply(content: Any, status: int = 200, media_type: str = "application/json") -> Response:
    return Response(json_bytes(content), status, content_type=media_type)


def json_bytes(content: Any) -> bytes:
    try:
        return orjson.dumps(content)
    except orjson.JSONEncodeError:  # A file name that is not UTF-8, or an integer past 64 bits.
        return json.dumps(content, allow_nan=False).encode()


def _check_media_type(media_type: str, takes_csv: bool) -> None:
    if media_type in ("", "application/json") or media_type.endswith("+json"):
        return
    advice = "Send JSON with the header Content-Type: application/json."
    if media_type == "application/x-www-form-urlencoded":
        advice += " With curl, use --json in place of -d; with Python's requests, json= in place of data=."
    if takes_csv:
        advice += " Send CSV with Content-Type: text/csv (curl: --data-binary @FILE)."
    raise UnsupportedMediaType(f'Content-Type "{media_type}" is not supported. {advice}')


def _parse_leniently(body: bytes) -> Any:
    """What orjson refuses and real clients send: Python's bare NaN, and Windows' byte order mark and UTF-16."""
    try:
        text = body.decode(json.detect_encoding(body))
        if not text.strip():
            raise UnreadableInputError(f"The body is empty. Send JSON such as {_EXAMPLE}.")
        content = json.loads(text, parse_int=_integer)
    except UnicodeDecodeError as error:
        raise UnreadableInputError(
            f"The body is not valid {error.encoding.upper()} at byte {error.start}. Send it as UTF-8."
        ) from None
    except json.JSONDecodeError as error:
        raise UnreadableInputError(
            f"The body is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}. "
            f"Send one object, such as {_EXAMPLE}."
        ) from None
    except RecursionError:
        raise UnreadableInputError(f"The body is nested too deeply. Send JSON such as {_EXAMPLE}.") from None
    if ("\\ud" in text or "\\uD" in text) and any(escape[1] for escape in _ESCAPES.finditer(text)):
        raise UnreadableInputError("The body has a \\u escape that is half of a surrogate pair. Send whole characters.")
    return content


def _integer(digits: str) -> int | float:
    # As orjson reads it: past 64 bits an integer is a float. int() would raise on thousands of digits.
    if len(digits) <= 20 and -(2**63) <= (number := int(digits)) < 2**64:
        return number
    return float(digits)
