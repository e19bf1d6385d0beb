"""A running worker's note in the cache of what it uses, which stops other processes from deleting that."""

import time
import uuid
from contextlib import suppress

from kernelglass.registry.compiling.cache import Cache
from kernelglass.registry.holdings import HeldModel

_RENEWAL_SECONDS = 10


def references(models: dict[str, HeldModel]) -> tuple[set[str], set[str]]:
    """The stamps and the digests in use."""
    versions = [held for model in models.values() for held in model.versions.values()]
    return {held.source.stamp for held in versions}, {held.compiled.digest for held in versions if held.compiled}


class Lease:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._holder = uuid.uuid4().hex
        self._renew_at = 0.0

    def renew(self, models: dict[str, HeldModel], *, changed: bool) -> None:
        if not changed and time.monotonic() < self._renew_at:
            return
        self._renew_at = time.monotonic() + _RENEWAL_SECONDS
        stamps, digests = references(models)
        versions = (held for model in models.values() for held in model.versions.values())
        waiting = {held.source.stamp: held.waiting for held in versions if held.waiting}
        lease = {"stamps": list(stamps), "digests": list(digests), "waiting": waiting}
        with suppress(OSError):  # the compiler reports a cache that cannot be written
            self._cache.renew_lease(self._holder, lease)

    def end(self) -> None:
        self._cache.end_lease(self._holder)
