"""When and by whom a version was published: a hidden file in its folder, which is no part of its digest."""

import json
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from kernelglass.errors import ModelFileError

PUBLICATION_FILE = ".published"
_LARGEST_BYTES = 2**16


@dataclass(frozen=True)
class Publication:
    version: int
    time: str
    key: str | None = None  # its name
    digest: str | None = None  # of what was pushed
    staged: bool = False  # it was pushed, and has never been promoted

    @classmethod
    def now(cls, key: str | None = None, digest: str | None = None, staged: bool = False) -> "Publication":
        """For a version that has no number yet."""
        return cls(0, datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"), key, digest, staged)

    def as_bytes(self) -> bytes:
        return json.dumps(asdict(self)).encode() + b"\n"


def read_publication(folder: Path) -> Publication | None:
    """None for a version that was copied in by hand, even from one that has the file."""
    file = folder / PUBLICATION_FILE
    if not file.is_file():
        return None
    with file.open("rb") as stream:
        content = stream.read(_LARGEST_BYTES)
    try:
        said = json.loads(content)
        found = Publication(said["version"], said["time"], said["key"], said["digest"], said["staged"])
    except (ValueError, LookupError, TypeError, RecursionError):
        raise ModelFileError(
            f"its file {PUBLICATION_FILE} is damaged. Copy it again, or delete it to let the version roll out."
        ) from None
    return found if str(found.version) == folder.name else None
