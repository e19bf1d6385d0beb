"""Compiling a relabelled version before it appears, from its base's compiled copy, whose search still holds."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from kernelglass.core.drafts import draft_at
from kernelglass.core.parts import verify
from kernelglass.core.parts.store import SMALLEST_MAPPED_BYTES
from kernelglass.formats import mlserver
from kernelglass.model import Model
from kernelglass.registry.compiling.cache import Cache
from kernelglass.registry.compiling.compiled import write_compiled
from kernelglass.registry.identity import digest_of


def compile_ahead(model: Model, artifact: Path, cache: Cache, base_digest: str) -> None:
    """`artifact` is the folder that `model` was written to. If this fails, the version is compiled as any other."""
    if mlserver.settings_files(artifact):  # they change what is read
        return
    verify(model)
    with suppress(OSError), draft_at(cache.new_draft()) as draft:
        files = cache.folder_of(base_digest).glob("*.npy")
        large = {file: np.load(file, mmap_mode="r") for file in files if file.stat().st_size >= SMALLEST_MAPPED_BYTES}

        def link_or_save(path: Path, array: np.ndarray) -> None:
            if same := next((file for file, stored in large.items() if _are_same(stored, array)), None):
                os.link(same, path)
            else:
                np.save(path, array)

        digest = digest_of(artifact)
        write_compiled(model, digest, draft, link_or_save)
        draft.rename(cache.folder_of(digest))


def _are_same(one: np.ndarray, other: np.ndarray) -> bool:
    """Byte for byte, so that NaN equals NaN."""
    if (one.dtype, one.shape, one.strides) != (other.dtype, other.shape, other.strides):
        return False
    return np.array_equal(one.ravel(order="K").view(np.uint8), other.ravel(order="K").view(np.uint8))
