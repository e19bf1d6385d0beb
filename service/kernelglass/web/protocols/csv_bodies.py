"""A `text/csv` body as instances, with faults and warnings in the file's own terms."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from flask import Request
from werkzeug.exceptions import UnsupportedMediaType

from kernelglass.errors import InvalidInputError, TooLargeError, UnreadableInputError
from kernelglass.features.notes import Notes, quoted
from kernelglass.inference import Reply
from kernelglass.model import Model
from kernelglass.tables import workbook
from kernelglass.tables.for_model import open_for_model, read_whole
from kernelglass.tables.instances import InstanceReader
from kernelglass.web.bodies import check_json_size, read_bytes

_MEDIA_TYPES = ("text/csv", "text/tab-separated-values")
_DETECTED_CHARSETS = re.compile(r"utf-?(8|16|32)(-?[lb]e|-sig)?|(us-)?ascii|latin-?1|iso-8859-1|(windows-|cp)1252")
_OTHER_CHARSETS = re.compile(r"iso-8859-\d+|(windows-|cp)\d+|shift[_-]jis|euc-(jp|kr)|gb(k|\d+)|big5|koi8-[ru]")
_SPARE_LINES = 1 << 20  # empty lines take time but count as no rows; a spreadsheet may export this many
_SHARED_FROM_BYTES = 1 << 22
_JSON_LINES = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*[\[{]")
_MOST_REMARKS = 100  # each becomes a warning that lists every row


def is_csv(request: Request) -> bool:
    return request.environ.get("CONTENT_TYPE") != "application/json" and request.mimetype in _MEDIA_TYPES


def read_csv(request: Request, limit: int) -> bytes:
    body = read_bytes(request, limit)
    if body.startswith(workbook.SIGNATURE):  # Unpacked, it could be far past the limit on a body.
        raise UnsupportedMediaType("The body is a workbook or a zip file. Save it as CSV, and send that.")
    charset = request.mimetype_params.get("charset", "utf-8").lower()
    if _DETECTED_CHARSETS.fullmatch(charset):
        return body
    try:
        if _OTHER_CHARSETS.fullmatch(charset):
            return body.decode(charset).encode()
    except UnicodeError:
        raise UnreadableInputError(f"The body is not valid {charset}. Send it as UTF-8.") from None
    except LookupError:
        pass
    raise UnsupportedMediaType(f"The charset {quoted(charset)} is not supported. Send the body as UTF-8.")


def answer_csv(
    body: bytes, model: Model, most_rows: int, answer: Callable[[list[Any]], Reply], needs_header: bool
) -> Reply:
    if (count := max(body.count(b"\n"), body.count(b"\r"))) > most_rows + _SPARE_LINES:
        raise TooLargeError(f"The body has {count:,} lines. Send at most {most_rows} rows, and no empty ones.")
    if _JSON_LINES.match(body):
        check_json_size(body)
    with open_for_model(body, model, needs_header=needs_header) as table:
        reader = InstanceReader(table, model.features, model.named)
        large = len(body) > _SHARED_FROM_BYTES
        lines, instances, _ = read_whole(table, reader.sharing_values() if large else reader, most_rows=most_rows)
    if not lines:
        raise InvalidInputError("The body has a header and no rows. Send at least one instance.")
    try:
        reply = answer(instances)
    except InvalidInputError as error:
        raise InvalidInputError(reader.locate(error.errors, lines)) from None
    return {**reply, "warnings": _warnings(reader, len(lines), reply["warnings"])}


def _warnings(reader: InstanceReader, count: int, of_model: list[Reply]) -> list[Reply]:
    """The reader's and the model's warnings, merged into one for each code and feature."""
    notes, remarks = Notes(), reader.remarks
    for code, feature, message in remarks[:_MOST_REMARKS]:
        notes.add_reason(code, feature, range(count), message)
    for code, further in Counter(remark.code for remark in remarks[_MOST_REMARKS:]).items():
        notes.add(code, None, range(count), f"The same goes for {further} more columns.")
    for warning in of_model:
        notes.add_reason(warning["code"], warning.get("feature"), warning["rows"], warning["message"])
    return notes.as_reply()
