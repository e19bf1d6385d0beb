"""The compiling process. It reads a path and a stamp on each line of its input, and answers with an outcome."""

import json
import os
import resource
import shutil
import signal
import sys
import traceback
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from kernelglass import __version__
from kernelglass.errors import ModelFileError
from kernelglass.formats import files_read, read_model
from kernelglass.formats.layout import own_files
from kernelglass.formats.strays.verdict import HalfModelError
from kernelglass.registry.compiling.cache import Cache, CompileOutcome
from kernelglass.registry.compiling.compiled import CompiledModel, write_compiled
from kernelglass.registry.identity import ChangedError, steady_digest


def compile_source(path: Path, stamp: str, cache: Cache) -> str:
    """Compile the files, unless the cache has a sound copy of them already, and return their digest."""
    with steady_digest(path, stamp) as digest:
        if _has_sound_copy(cache, digest):
            return digest
        model = read_model(path)
    draft = cache.new_draft()
    try:
        write_compiled(model, digest, draft)
        del model
        try:
            CompiledModel(digest, draft).warm_up()
        except ModelFileError:
            draft.stat()  # raises OSError if the cache was deleted just now, which is no fault of the model
            raise
        _put_in_place(draft, cache, digest)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return digest


def _put_in_place(draft: Path, cache: Cache, digest: str) -> None:
    """Another child may have the same files at the same time. Only a damaged copy is ever removed."""
    try:
        draft.rename(cache.folder_of(digest))
    except OSError:
        if not _has_sound_copy(cache, digest):
            shutil.rmtree(cache.folder_of(digest), ignore_errors=True)
            draft.rename(cache.folder_of(digest))


def _has_sound_copy(cache: Cache, digest: str) -> bool:
    try:
        CompiledModel(digest, cache.folder_of(digest))
        os.utime(cache.folder_of(digest))  # so that no sweep takes it now
    except (OSError, ModelFileError):
        return False
    return True


def outcome_of(path: Path, stamp: str, cache: Cache, memory_bytes: int) -> CompileOutcome:
    try:
        digest = compile_source(path, stamp, cache)
        return CompileOutcome(digest, unread=sorted(map(str, {*own_files(path)} - {*files_read(path)})))
    except Exception as error:
        if isinstance(error, MemoryError):
            reason = f"compiling it ran out of memory, of which it may take {memory_bytes:,} bytes."
            return CompileOutcome(error=f"{reason} Raise KERNELGLASS_COMPILE_MEMORY_BYTES, if the machine has more.")
        if isinstance(error, ModelFileError):
            is_temporary = isinstance(error, ChangedError) or bool(getattr(error.__cause__, "errno", None))
            is_half_model = isinstance(error, HalfModelError)
            return CompileOutcome(error=str(error), is_temporary=is_temporary, is_half_model=is_half_model)
        if isinstance(error, OSError):
            cause = error.strerror or "A write was cut short"
            advice = "Check the file's permissions and the free space in KERNELGLASS_CACHE_DIR."
            reason = f"it could not be compiled into the cache: {cause}. {advice}"
            return CompileOutcome(error=reason, is_temporary=True)
        traceback.print_exc()
        return CompileOutcome(error=f"reading it failed with {type(error).__name__}; the server's log has more.")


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
        path, stamp = json.loads(line)
        outcome = outcome_of(Path(path), stamp, cache, memory_bytes)
        print(json.dumps(asdict(outcome)), file=answers, flush=True)
        signal.alarm(0)


if __name__ == "__main__":
    main()
