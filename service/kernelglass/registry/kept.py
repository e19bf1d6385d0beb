"""A model as the bytes that the database of records keeps, a zip file of its native artifact, and the way back."""

import io
import tempfile
import zipfile
from pathlib import Path

from kernelglass.core.settings import Settings
from kernelglass.errors import ModelFileError, RecordsUnavailableError
from kernelglass.formats.limits import MAX_BYTES
from kernelglass.formats.native import native_files, write_native
from kernelglass.registry.compiling.cache import Cache
from kernelglass.registry.compiling.compiled import CompiledModel
from kernelglass.registry.compiling.compiler import Compiler
from kernelglass.registry.identity import stamp_of
from kernelglass.registry.scan import VersionFiles
from kernelglass.registry.snapshot import Served
from kernelglass.registry.uploads import unpack


def native_bytes(served: Served) -> bytes:
    packed = io.BytesIO()
    try:
        with tempfile.TemporaryDirectory(prefix="kernelglass-") as folder, zipfile.ZipFile(packed, "w") as archive:
            write_native(served.model, Path(folder))
            for file in native_files(Path(folder)):
                archive.write(file, file.name)
    except OSError as error:
        raise _no_room(error) from None
    served.require_intact()
    return packed.getvalue()


def open_kept(native: bytes, settings: Settings) -> CompiledModel:
    """It is read as any model file is: by a child process, under the limits on time and memory."""
    cache = Cache.for_registry(settings.models, settings.cache_dir)
    compiler = Compiler(cache, settings)
    try:
        with tempfile.TemporaryDirectory(prefix="kernelglass-") as private:
            folder = Path(private) / "kept"
            folder.mkdir()
            unpack([native], None, folder, MAX_BYTES)
            (outcome,) = compiler.finish([VersionFiles(folder, stamp_of(folder))])
        if outcome.error:
            raise ModelFileError(outcome.error)
        compiled = CompiledModel(outcome.digest, cache.folder_of(outcome.digest))
    except OSError as error:
        raise _no_room(error) from None
    except ModelFileError as error:
        raise RecordsUnavailableError(f"The database's copy of the model cannot be read: {error}") from None
    finally:
        compiler.stop()
    compiled.warm_up()
    return compiled


def _no_room(error: OSError) -> RecordsUnavailableError:
    return RecordsUnavailableError(
        f"The records' copy of the model cannot be written out: {error.strerror or error}. "
        "Check the room in the temporary folder, or set TMPDIR."
    )
