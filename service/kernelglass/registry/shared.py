"""What the workers of one server know in common. It is kept in memory, so it outlasts any worker and the cache."""

import json
import mmap
import struct
import zlib
from typing import Any

_COPY_BYTES = 2**24  # only the pages that are written take memory
_HEAD = struct.Struct("II")  # length and checksum


class SharedRecord:
    """A JSON object that forked processes share. The last writer wins.

    There is no lock for a killed or stopped worker to hold. It is written twice, so one copy is whole meanwhile.
    """

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, 2 * _COPY_BYTES)
        self._last_whole = b"{}"

    def read(self) -> dict[str, Any]:
        for start in 0, _COPY_BYTES, 0:
            length, checksum = _HEAD.unpack_from(self._memory, start)
            body = self._memory[start + _HEAD.size : start + _HEAD.size + length]
            if body and zlib.crc32(body) == checksum:
                self._last_whole = body
                break
        return dict(json.loads(self._last_whole))

    def write(self, record: dict[str, Any]) -> None:
        body = self._last_whole = json.dumps(record, default=str).encode()
        copy = _HEAD.pack(len(body), zlib.crc32(body)) + body
        for start in _COPY_BYTES, 0:  # in this order, a record that is too long fails before it spoils anything
            self._memory[start : start + len(copy)] = copy


class Shared:
    """Make it before the workers are forked."""

    def __init__(self) -> None:
        self.any_worker_ready = mmap.mmap(-1, 1)
        self.handover = SharedRecord()
        self.protection = SharedRecord()
