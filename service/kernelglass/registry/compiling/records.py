"""Small JSON files in the cache: replaced whole, and read as absent when damaged."""

import json
import uuid
import zlib
from pathlib import Path
from typing import Any


def write_record(path: Path, record: Any) -> None:
    body = json.dumps(record).encode()
    draft = path.with_name(f"draft-{uuid.uuid4().hex}")
    try:
        draft.write_bytes(b"%08x\n" % zlib.crc32(body) + body)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_record(path: Path) -> Any:
    try:
        checksum, _, body = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    return json.loads(body) if body and checksum == b"%08x" % zlib.crc32(body) else None
