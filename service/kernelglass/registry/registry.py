"""The registry as one process uses it: the watcher's latest snapshot, and the versions that have been asked for."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from kernelglass.core.context import CONTEXT
from kernelglass.core.settings import Settings
from kernelglass.errors import ErasedError, ModelFileError, NotReadyError, VersionNotFoundError
from kernelglass.registry.compiling.cache import Cache
from kernelglass.registry.compiling.compiled import Checked, CompiledModel
from kernelglass.registry.erasing import was_erased
from kernelglass.registry.snapshot import Choice, Served, Snapshot
from kernelglass.registry.watcher import Request, Watcher
from kernelglass.registry.watcher_link import WatcherLink

logger = logging.getLogger("kernelglass")


class Registry:
    """It has no thread, and making or starting one opens nothing, so both may come before a fork."""

    def __init__(self, settings: Settings, clock: Callable[[], float] = time.monotonic) -> None:
        self._settings = settings
        self._cache = Cache.for_registry(settings.models, settings.cache_dir)
        self._watcher: Watcher | WatcherLink = Watcher(settings, self._cache, clock)
        self._seen = Snapshot()
        self._mapped: dict[str, CompiledModel] = {}  # by digest
        self._mapping_locks: dict[str, threading.Lock] = {}

    def start(self) -> None:
        """Follow the folder from here on, through a watcher process that all the server's workers share."""
        if not isinstance(self._watcher, WatcherLink):
            self._cache.keep_machine_code()
            self._watcher = WatcherLink(self._settings, self._cache)

    def shared_folder(self) -> Path:
        """A private folder that all workers of this server have in common. The registry must have been started."""
        assert isinstance(self._watcher, WatcherLink)
        return self._watcher.joined_folder()

    def stop(self) -> None:
        """Stop following the folder. The last snapshot stays usable."""
        self._watcher.stop()

    def refresh(self, only: str | None = None) -> Self:
        """Look at the folder now, and wait until every model, or the one named, is ready, failed or waiting.

        In a server, every worker answers by that look once this returns.
        """
        self._watcher.fulfil(Request(only))
        return self

    @property
    def snapshot(self) -> Snapshot:
        latest = self._watcher.snapshot
        if latest is not self._seen:
            replaced = self._seen.default_digests - latest.default_digests
            self._seen = latest
            for digest in list(self._mapped):
                if digest in replaced or digest not in latest.digests:
                    self._mapped.pop(digest, None)
        return latest

    @property
    def visible(self) -> Snapshot:
        """The snapshot as if it held only the caller's models, so that no message can tell of the others."""
        snapshot, caller = self.snapshot, CONTEXT.get().caller
        if caller.models is None:
            return snapshot
        models = {name: snapshot.models[name] for name in caller.models if name in snapshot.models}
        if not caller.may("manage"):  # Whoever pushes needs the reasons.
            models = {name: model.without_reasons for name, model in models.items()}
        return replace(snapshot, models=models)

    @property
    def ready(self) -> bool:
        return self.snapshot.ready

    def listing(self) -> list[dict[str, Any]]:
        return self.visible.listing()

    def resolve(self, name: str | None = None, version: int | None = None) -> Served:
        """The version that a request with this name and number means, mapped if this is its first use."""
        choice = self._choose(name, version)
        with suppress(OSError, ModelFileError):
            return self._serve(choice)
        self._watcher.fulfil(Request(choice.name, lost_digest=choice.digest))
        choice = self._choose(name, version)
        try:
            return self._serve(choice)
        except (OSError, ModelFileError) as error:
            subject = f'Version {choice.version} of model "{choice.name}"'
            logger.warning("%s cannot be opened from the cache: %s", subject, error)
            raise NotReadyError(f"{subject} is loading again. Try again in a moment.") from error

    def _choose(self, name: str | None, version: int | None) -> Choice:
        visible = self.visible
        try:
            return visible.choose(name, version)
        except VersionNotFoundError:
            name = name or visible.names[0]
            if version is None or not was_erased(self._settings.models / name, version):
                raise
        raise ErasedError(f'Version {version} of model "{name}" was erased. Ask the default version.')

    def _serve(self, choice: Choice) -> Served:
        compiled = self._mapped.get(choice.digest)
        if compiled is None or not compiled.intact():
            # In a context of its own: later requests need this work too, so this one's deadline must not stop it.
            compiled = CONTEXT.get().connection.run_in_thread(
                lambda: Context().run(self._map, choice.digest, choice.checked)
            )
        return choice.served_by(compiled.model, compiled)

    def _map(self, digest: str, checked: Checked) -> CompiledModel:
        """Of requests that come together, the first maps the version and the others wait for it."""
        with self._mapping_locks.setdefault(digest, threading.Lock()):
            compiled = self._mapped.get(digest)
            if compiled is None or not compiled.intact():
                compiled = CompiledModel(digest, self._cache.folder_of(digest), checked)
                compiled.warm_up()
                self._mapped[digest] = compiled
            return compiled
