"""Compiling an edited version before it appears, from the model in memory, so that no child has to read it back."""

import os
from contextlib import suppress
from contextvars import Context
from pathlib import Path

import numpy as np

from kernelglass.core.arrays import is_sparse, same_bytes
from kernelglass.core.drafts import draft_at
from kernelglass.core.parts import verify
from kernelglass.core.parts.store import SMALLEST_MAPPED_BYTES
from kernelglass.errors import ModelFileError
from kernelglass.formats import mlserver
from kernelglass.formats.limits import MAX_BYTES
from kernelglass.formats.native import listed_sums, native_files
from kernelglass.model import Model
from kernelglass.registry.compiling.cache import Cache, CompileOutcome
from kernelglass.registry.compiling.compiled import write_compiled
from kernelglass.registry.identity import digest_of, stamp_of, steady_digest

_MEMORY_FOR_A_BYTE = 6  # of an artifact, with what is derived from it
_INTERPRETER_BYTES = 2**30


def is_well_within_limits(model: Model, artifact: Path, memory_bytes: int) -> bool:
    """Whether a child could compile it too, as one must when the cache is lost. In doubt, a child has to show that."""
    if model.takes_text or is_sparse(model.members[0].examples):
        return False
    size = sum(file.stat().st_size for file in native_files(artifact))
    return size <= MAX_BYTES and _INTERPRETER_BYTES + _MEMORY_FOR_A_BYTE * size <= memory_bytes


def compile_ahead(model: Model, artifact: Path, cache: Cache, base_digest: str) -> str | None:
    """`artifact` is the folder that `model` was written to. Gives its digest, or None if it is left to a child."""
    if mlserver.settings_files(artifact):  # they change what is read
        return None
    verify(model)
    with suppress(OSError, MemoryError), draft_at(cache.new_draft()) as draft:
        digest = digest_of(artifact, listed_sums(artifact))
        # In a context of its own, since a request's deadline is not meant for compiling.
        Context().run(_write_beside, cache.folder_of(base_digest), model, digest, draft)
        draft.rename(cache.folder_of(digest))
        return digest
    return None


def announce(version: Path, digest: str, cache: Cache) -> None:
    """Tell the watcher that the version in this folder is the one that was compiled ahead."""
    with suppress(OSError, ModelFileError):
        stamp = stamp_of(version)
        with steady_digest(version, stamp, listed_sums(version)) as found:
            is_ours = found == digest
        if is_ours:
            cache.record(stamp, CompileOutcome(digest))


@np.errstate(all="ignore")
def _write_beside(base: Path, model: Model, digest: str, draft: Path) -> None:
    """A large array that the compiled copy in `base` has too becomes a hard link to its file."""
    files = [file for file in base.glob("*.npy") if file.stat().st_size >= SMALLEST_MAPPED_BYTES]
    large = {file: np.load(file, mmap_mode="r") for file in files}

    def link_or_save(path: Path, array: np.ndarray) -> None:
        if same := next((file for file, stored in large.items() if same_bytes(stored, array)), None):
            os.link(same, path)
        else:
            np.save(path, array)

    write_compiled(model, digest, draft, link_or_save)
