"""A path as a user gave it. `Path` alone would take s3://bucket for a local folder named "s3:"."""

import os
import re
from pathlib import Path

from kernelglass.errors import SettingsError

# One slash is enough: dbfs:/ has no more, and `Path` drops the second. One letter would be a drive.
_SCHEME = re.compile(r"\s*([a-z][a-z0-9+.:_-]+:/+)", re.IGNORECASE)


def local_path(given: str | os.PathLike[str], source: str) -> Path:
    """`source` is the flag, variable or argument that held it."""
    # A path of a library for object stores gives its URL as text, and some download when asked for a file's name.
    if found := _SCHEME.match(str(given)):
        # Only the scheme is repeated, since the rest may hold a password.
        raise SettingsError(
            f"{source} is a URL ({found[1]}...), but only local files and folders can be used. "
            "Mount the storage or work on a local copy, and give that path."
        )
    return Path(given)
