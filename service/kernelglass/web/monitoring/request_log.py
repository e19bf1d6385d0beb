"""One line of JSON for each request."""

import os
import select
from datetime import UTC, datetime

import orjson

from kernelglass.web.monitoring.record import Record, as_utf8
from kernelglass.web.monitoring.record_queue import RecordQueue


class RequestLog(RecordQueue):
    def __init__(self, descriptor: int) -> None:
        super().__init__(self._write_lines)
        self._descriptor = descriptor

    def _write_lines(self, records: list[Record]) -> None:
        # A pipe keeps a write whole only up to PIPE_BUF, and the workers share one.
        lines = bytearray()
        for line in map(_line_of, records):
            if len(lines) + len(line) > select.PIPE_BUF:
                self._write_out(lines)
            lines += line
        self._write_out(lines)

    def _write_out(self, lines: bytearray) -> None:
        while lines:
            del lines[: os.write(self._descriptor, lines)]


def _line_of(record: Record) -> bytes:
    fields = {
        "time": datetime.fromtimestamp(record.time, UTC),
        "request_id": record.request_id,
        "client": record.client,
        "key": record.key,
        "method": record.method,
        "route": record.route,
        "status": record.status,
        "seconds": round(record.seconds, 6),
        "model": record.model and as_utf8(record.model),
        "version": record.version,
        "digest": record.digest,
        "rows": record.rows,
        "warnings": record.warnings or {},
    }
    if record.stopped:
        fields["stopped"] = record.stopped
    if record.cut_off:
        fields["cut_off"] = True
    return orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE)
