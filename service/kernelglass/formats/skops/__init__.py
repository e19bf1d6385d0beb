"""Reads skops files as inert data, into the records that a pickle gives. skops itself is never imported."""

import io
import zipfile
import zlib
from typing import BinaryIO

from kernelglass.errors import ModelFileError
from kernelglass.formats import limits
from kernelglass.formats.pickle.source import MalformedError
from kernelglass.formats.skops.archive import Archive
from kernelglass.formats.skops.nodes import Nodes

ZIP_SIGNATURE = b"PK\x03\x04"
_PROTOCOL = 2


def read_skops(stream: BinaryIO) -> object:
    try:
        archive = Archive(stream if stream.seekable() else io.BytesIO(stream.read()))
        schema = archive.schema()
        if schema["protocol"] > _PROTOCOL:
            raise ModelFileError(
                f"the file is from a newer skops than kernelglass reads (up to protocol {_PROTOCOL}). "
                "Upgrade kernelglass, or save the model with joblib."
            )
        return Nodes(archive).value(schema)
    except RecursionError:
        raise limits.past_limit("levels of nesting", limits.MAX_DEPTH) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        # RuntimeError is zipfile's for a member that claims a password or an unknown feature.
        raise ModelFileError("the file is a zip archive that is cut short or damaged. Copy it again.") from error
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        cause = error if isinstance(error, MalformedError) else "its parts do not fit together"
        raise ModelFileError(f"the skops file is damaged: {cause}. Copy or save it again.") from error
