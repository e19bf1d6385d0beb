"""The compiling process. It reads one job a line from standard input and answers each with a line.

An answer is `{"digest", "unread"}` or `{"error", "lasting"}`. A lasting error will recur until the file changes.
One with `"half"` says that the files lack a step which lies with them.
"""

import json
import os
import resource
import shutil
import signal
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from kernelglass import __version__
from kernelglass.errors import ModelFileError
from kernelglass.formats import files_read, read_model
from kernelglass.formats.layout import own_files
from kernelglass.formats.strays.verdict import HalfModelError
from kernelglass.registry.compiling.cache import Cache
from kernelglass.registry.compiling.compiled import CompiledModel, write_compiled
from kernelglass.registry.identity import ChangedError, steady_digest


def compile_source(path: Path, stamp: str, cache: Cache) -> str:
    """Compile the files, unless the cache has a sound copy of them already, and return their digest."""
    with steady_digest(path, stamp) as digest:
        with suppress(OSError, ModelFileError):
            return CompiledModel(digest, cache.folder_of(digest)).digest
        model = read_model(path)
    cache.prepare()
    target = cache.folder_of(digest)
    draft = Path(tempfile.mkdtemp(prefix="draft-", dir=target.parent))
    try:
        write_compiled(model, digest, draft)
        del model
        try:
            CompiledModel(digest, draft)
        except ModelFileError:
            draft.stat()  # raises OSError if the cache was deleted just now, which is no fault of the model
            raise
        shutil.rmtree(target, ignore_errors=True)
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return digest


def _answer(job: dict[str, str], cache: Cache, memory_bytes: int) -> dict[str, Any]:
    try:
        path = Path(job["path"])
        digest = compile_source(path, job["stamp"], cache)
        return {"digest": digest, "unread": sorted(map(str, {*own_files(path)} - {*files_read(path)}))}
    except Exception as error:
        causes = [error, error.__cause__]
        if any(isinstance(cause, MemoryError) for cause in causes):
            advice = "If it is a sound model, raise KERNELGLASS_COMPILE_MEMORY_BYTES."
            return {"error": f"compiling it needs more than {memory_bytes:,} bytes. {advice}", "lasting": True}
        if isinstance(error, ModelFileError):
            temporary = isinstance(error, ChangedError) or getattr(error.__cause__, "errno", None)
            return {"error": str(error), "lasting": not temporary, "half": isinstance(error, HalfModelError)}
        if isinstance(error, OSError):
            cause = error.strerror or "A write was cut short"
            advice = "Check the file's permissions and the free space in KERNELGLASS_CACHE_DIR."
            return {"error": f"it could not be compiled into the cache: {cause}. {advice}", "lasting": False}
        traceback.print_exc()
        return {"error": f"reading it failed with {type(error).__name__}; the server's log has more.", "lasting": True}


def main() -> None:
    cache, seconds, memory_bytes = Cache(Path(sys.argv[1])), int(sys.argv[2]), int(sys.argv[3])
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # a library's stray print must not be taken for an answer
    # RLIMIT_DATA leaves out mapped files. macOS and a lower hard limit refuse the call.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    print(json.dumps(__version__), file=answers, flush=True)
    for line in sys.stdin:
        signal.alarm(seconds + 5)  # the parent keeps the time; this ends a child whose parent was killed
        print(json.dumps(_answer(json.loads(line), cache, memory_bytes)), file=answers, flush=True)
        signal.alarm(0)


if __name__ == "__main__":
    main()
