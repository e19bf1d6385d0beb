"""A running worker's note in the cache of what it uses.

It stops other processes from deleting those compiled models. It also lets a worker that replaces a dead one take over
the last good copies and settings, which the registry folder may no longer hold.
"""

import os
import time
import uuid
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from kernelglass.errors import ModelFileError
from kernelglass.registry.cache import Cache
from kernelglass.registry.compiled import CompiledModel
from kernelglass.registry.holdings import HeldModel
from kernelglass.registry.model_settings import settings_from

_RENEWAL_SECONDS = 10


def references(models: dict[str, HeldModel]) -> tuple[set[str], set[str]]:
    """The stamps and the digests in use."""
    versions = [held for model in models.values() for held in model.versions.values()]
    return {held.source.stamp for held in versions}, {held.compiled.digest for held in versions if held.compiled}


class Lease:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._holder = uuid.uuid4().hex
        self._server = _server_identity()
        self._renew_at = 0.0

    def renew(self, models: dict[str, HeldModel], *, changed: bool) -> None:
        if not changed and time.monotonic() < self._renew_at:
            return
        self._renew_at = time.monotonic() + _RENEWAL_SECONDS
        stamps, digests = references(models)
        serving = {name: _describe(model) for name, model in models.items() if model.serving is not None}
        lease = {"server": self._server, "stamps": list(stamps), "digests": list(digests), "serving": serving}
        with suppress(OSError):  # the compiler reports a cache that cannot be written
            self._cache.renew_lease(self._holder, lease)

    def inherit(self, models: dict[str, HeldModel]) -> None:
        """Take over from the other workers of this server. A server started anew goes by the folder alone."""
        siblings = [lease["serving"] for lease in self._cache.leases() if lease["server"] == self._server]
        for name, model in models.items():
            known = next((serving[name] for serving in siblings if name in serving), None)
            if known is None:
                continue
            model.serving, model.settings = known["default"], settings_from(known["settings"])
            for number, held in model.versions.items():
                digest = known["digests"].get(str(number))
                if digest and "digest" not in (self._cache.outcome(held.source.stamp) or {}):
                    with suppress(OSError, ModelFileError):
                        held.compiled = CompiledModel(digest, self._cache.folder_of(digest))

    def end(self) -> None:
        self._cache.end_lease(self._holder)


def _describe(model: HeldModel) -> dict[str, Any]:
    assert model.settings
    digests = {number: held.compiled.digest for number, held in model.versions.items() if held.compiled}
    return {"default": model.serving, "settings": asdict(model.settings), "digests": digests}


def _server_identity() -> str:
    """The parent process. Its id alone repeats from one container to the next, so Linux adds its start time."""
    parent = os.getppid()
    try:
        return f"{parent} {Path(f'/proc/{parent}/stat').read_bytes().rpartition(b')')[2].split()[19].decode()}"
    except OSError:
        return str(parent)
