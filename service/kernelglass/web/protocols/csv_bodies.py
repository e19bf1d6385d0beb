"""A `text/csv` body as instances, with faults and warnings in the file's own terms."""

import io
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from flask import request
from werkzeug.exceptions import UnsupportedMediaType

from kernelglass.core.charsets import known_encoding, reading_text
from kernelglass.core.quoting import quoted
from kernelglass.errors import InvalidInputError, TooLargeError
from kernelglass.inputs.notes import Notes
from kernelglass.model import Model
from kernelglass.service.inference import Reply
from kernelglass.tables import parquet, workbook
from kernelglass.tables.for_model import open_for_model, read_whole, reader_for
from kernelglass.tables.instances import InstanceReader, Remark
from kernelglass.tables.json_lines import PIECE_CHARACTERS
from kernelglass.tables.stream import GZIP_SIGNATURE, PeekedStream
from kernelglass.tables.text import read_lines
from kernelglass.web.bodies import check_json_size, current_request, read_bytes

_MEDIA_TYPES = ("text/csv", "text/tab-separated-values")
# Unpacked, these could be far past the limit on a body.
_PACKED = {workbook.SIGNATURE: "a workbook or a zip file", GZIP_SIGNATURE: "gzip data", parquet.SIGNATURE: "Parquet"}
_SPARE_LINES = 1 << 20  # empty lines take time but count as no rows; a spreadsheet may export this many
_SHARED_FROM_BYTES = 1 << 22
_JSON_LINES = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*[\[{]")
_MOST_REMARKS = 100  # each becomes a warning that lists every row


def is_csv() -> bool:
    return current_request().environ.get("CONTENT_TYPE") != "application/json" and request.mimetype in _MEDIA_TYPES


def read_csv() -> bytes:
    body = read_bytes()
    _refuse_packed(body)
    charset = request.mimetype_params.get("charset", "utf-8")
    encoding = known_encoding(charset)
    if encoding is None:
        raise UnsupportedMediaType(f"The charset {quoted(charset)} is not supported. Send the body as UTF-8.")
    if encoding != "utf-8":  # which many clients state whatever they send
        with reading_text(encoding):
            body = "".join(read_lines(PeekedStream(io.BytesIO(body)), PIECE_CHARACTERS)).encode()
        _refuse_packed(body)
    return body


def _refuse_packed(body: bytes) -> None:
    for signature, what in _PACKED.items():
        if body.startswith(signature):
            raise UnsupportedMediaType(f"The body is {what}. Save it as CSV, and send that.")


def check_csv_size(body: bytes, most_rows: int) -> None:
    if (count := max(body.count(b"\n"), body.count(b"\r"))) > most_rows + _SPARE_LINES:
        raise TooLargeError(f"The body has {count:,} lines. Send at most {most_rows} rows, and no empty ones.")
    if _JSON_LINES.match(body):
        check_json_size(body)


def answer_csv(
    body: bytes, model: Model, most_rows: int, answer: Callable[[list[Any]], Reply], needs_header: bool
) -> Reply:
    check_csv_size(body, most_rows)
    said: list[str] = []
    with reading_text(None, said.append), open_for_model(body, model, needs_header=needs_header) as table:
        reader = reader_for(table, model)
        large = len(body) > _SHARED_FROM_BYTES
        lines, instances, _ = read_whole(table, reader.sharing_values() if large else reader, most_rows=most_rows)
    if table.totals_remark:
        said.append(table.totals_remark)
    reader.remarks[:0] = [Remark("normalized", None, message) for message in said]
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
