"""Keeps a snapshot in step with the registry folder.

Requests only read `Registry.snapshot`. Everything else belongs to whoever holds the registry's lock: the watching
thread or a caller of `refresh`. The folder is polled, because network mounts and volumes send no events.
"""

import logging
import math
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from weakref import WeakValueDictionary

from kernelglass.core.settings import Settings
from kernelglass.registry.changes import log_changes
from kernelglass.registry.compiling.cache import Cache
from kernelglass.registry.compiling.compiled import CompiledModel
from kernelglass.registry.compiling.compiler import Compiler, is_due
from kernelglass.registry.compiling.lease import Lease, references
from kernelglass.registry.handover import hand_over, take_over
from kernelglass.registry.holdings import HeldModel, HeldVersion, Loaded
from kernelglass.registry.model_settings import ModelSettings
from kernelglass.registry.piece_files import PieceFiles
from kernelglass.registry.protection import Protection
from kernelglass.registry.scan import (
    FolderContents,
    SettingsFile,
    VersionFiles,
    VersionKey,
    describe_failure,
    files_from,
    passed_over_note,
    scan,
    settle,
)
from kernelglass.registry.shared import Shared
from kernelglass.registry.snapshot import Snapshot
from kernelglass.registry.stray_settings import Stray, find_strays

logger = logging.getLogger("kernelglass")

POLL_SECONDS = 0.5
SWEEP_SECONDS = 5.0
_BUSY_SECONDS = 0.1  # between looks at the cache while something is being compiled
_REMAP_SECONDS = 5.0
_CATCH_UP_SECONDS = 30.0


class Registry:
    """Making one starts no thread and opens no model, so it may be made before a fork and started after."""

    def __init__(
        self, settings: Settings, shared: Shared | None = None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.snapshot = Snapshot()
        self._root = Path(os.path.abspath(settings.models))  # not resolved: it may be a link that gets swapped
        self._cache = Cache.for_registry(self._root, settings.cache_dir)
        self._compiler = Compiler(self._cache, settings)
        self._models: dict[str, HeldModel] = {}
        self._mapped: WeakValueDictionary[str, CompiledModel] = WeakValueDictionary()
        self._accepted = self._last_look = FolderContents()
        self._problem: str | None = None
        self._unread: dict[str, list[str]] = {}  # by stamp, the files that the compiler found a second estimator in
        self._strays: dict[str, list[Stray]] = {}
        self._last_strays: dict[str, list[Stray]] = {}
        self._lease: Lease | None = None
        self._shared = shared or Shared()
        self._clock = clock
        self._seen_at_start: dict[str, float] = {}  # by stamp, when files that were there before this worker changed
        self._protection = Protection(self._shared.protection, clock)
        self._caught_up = threading.Event()
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        """Load and watch in the background. Returns at once."""
        if self._thread is None:
            self._stopping.clear()
            self._cache.keep_machine_code()
            self._lease = Lease(self._cache)
            self._thread = threading.Thread(target=self._watch, name="kernelglass-registry", daemon=True)
            self._thread.start()

    def stop(self) -> None:
        """Stop watching and compiling. The last snapshot stays usable."""
        self._stopping.set()
        if self._thread:
            self._thread.join()
        self._compiler.stop()
        if self._lease:
            self._lease.end()
        self._thread = self._lease = None

    def catch_up(self) -> None:
        """If another worker was ready first, wait until this one has mapped what that one serves."""
        if self._is_behind():
            self._caught_up.wait(_CATCH_UP_SECONDS)

    def refresh(self, only: str | None = None) -> Snapshot:
        """Look at the folder now, and wait until every model, or the one named, is ready or failed."""
        with self._lock:
            try:
                self._look(settling=False)
                while self._load(only):
                    time.sleep(_BUSY_SECONDS)
                    self._look(settling=False)
            finally:
                self._compiler.stop()
            if only is None:
                self._sweep()
            return self.snapshot

    def waits_of_servers(self) -> dict[VersionKey, str]:
        """What the running servers that share this cache wait for, having seen the files change."""
        reasons = {stamp: reason for lease in self._cache.leases() for stamp, reason in lease["waiting"].items()}
        return {key: reasons[source.stamp] for key, source in self._accepted.sources.items() if source.stamp in reasons}

    def _is_behind(self) -> bool:
        """Whether another worker is ready and this one is not yet."""
        return not self._caught_up.is_set() and self._shared.any_worker_ready[0] == 1

    def _watch(self) -> None:
        look_at = sweep_at = pause = 0.0
        while not self._stopping.wait(pause):
            pause = POLL_SECONDS
            try:
                with self._lock:
                    behind = self._is_behind()
                    if behind or time.monotonic() >= look_at:
                        self._look(settling=self.snapshot.scanned and not behind)
                        look_at = time.monotonic() + POLL_SECONDS
                    busy = self._load(None)
                    if behind:  # the server is ready, so models that still load must not keep this worker unready
                        self.snapshot = replace(self.snapshot, was_ready=True)
                        self._caught_up.set()
                    if busy:
                        pause = _BUSY_SECONDS
                    elif time.monotonic() >= sweep_at:
                        self._sweep()
                        sweep_at = time.monotonic() + SWEEP_SECONDS
            except Exception:
                logger.exception("Watching the registry failed. What is loaded keeps serving.")

    def _look(self, *, settling: bool) -> None:
        if is_first := not self.snapshot.scanned:
            record = self._shared.handover.read()
            self._models, self._accepted = take_over(record, self._map)
        try:
            found = scan(self._root, self._accepted)
        except OSError as error:
            if self._problem is None:
                logger.warning("The registry folder %s cannot be read: %s.", self._root, error.strerror)
            self._problem = f"The registry folder cannot be read: {error.strerror}. Check the --models setting."
            return
        self._problem = None
        if is_first:  # a new server takes what it finds to have been quiet for long
            self._seen_at_start = record.get("changed", {source.stamp: -math.inf for source in found.sources.values()})
        self._accepted = settle(self._accepted, self._last_look, found) if settling else found
        self._last_look = found
        self._look_for_strays(found, settling)
        absent = SettingsFile()
        refused = [name for name, model in self._models.items() if not model.trusts(found.settings.get(name, absent))]
        self._protection.follow(found.settings, refused)

    def _look_for_strays(self, found: FolderContents, settling: bool) -> None:
        """One counts for a look longer, as it may have been moved into place just after the settings were read."""
        names = {key.name for key in found.sources | self._accepted.sources}
        latest = find_strays(self._root, names, with_own_file=found.settings.keys())
        self._strays = self._last_strays | latest if settling else latest
        self._last_strays = latest

    def _follow_folder(self) -> None:
        sources: dict[str, dict[int, VersionFiles]] = defaultdict(dict)
        for key, source in self._accepted.sources.items():
            sources[key.name][key.version] = source
        self._models = {name: self._models.get(name) or HeldModel(name) for name in sources}
        for name, model in self._models.items():
            model.follow(sources[name], self._accepted.settings.get(name, SettingsFile()), self._first_seen)

    def _first_seen(self, stamp: str) -> float:
        return self._seen_at_start.get(stamp, self._clock())

    def _load(self, only: str | None) -> bool:
        """Map what has been compiled and ask for the rest, default versions first. True while there is more to do."""
        self._follow_folder()
        queue = [
            (rank, model.versions[number])
            for name, model in self._models.items()
            if only in (None, name)
            for rank, number in enumerate(model.by_urgency())
        ]
        wanted = []
        publish_at = time.monotonic() + POLL_SECONDS
        for _, held in sorted(queue, key=lambda item: item[0]):
            if self._needs_compiling(held):
                wanted.append(held.source)
            if time.monotonic() >= publish_at:
                self._publish()
                publish_at = time.monotonic() + POLL_SECONDS
        self._compiler.want(wanted)
        self._publish()
        return bool(wanted)

    def _needs_compiling(self, held: HeldVersion) -> bool:
        """Bring one version up to date with the cache, and say whether that leaves work for the compiler."""
        if any(loaded and not loaded.compiled.intact() for loaded in (held.good, held.latest)):
            logger.warning("The compiled copy of %s was written to. It is compiled again.", held.source.path)
            held.good = held.good if held.good and held.good.compiled.intact() else None
            held.latest = None
        if held.latest or held.source.problem or time.monotonic() < held.retry_at:
            return False
        outcome = self._compiler.outcome(held.source.stamp)
        if outcome is None or "error" in outcome:
            if outcome:
                held.error = describe_failure(outcome["error"], held.source.path, self._root)
                held.retry_at = math.inf if outcome["lasting"] else 0.0
                if outcome.get("half"):
                    held.drop_half_copy()
            return is_due(outcome)
        if outcome.get("unread"):
            self._unread[held.source.stamp] = outcome["unread"]
        files = PieceFiles.of(held.source.path)
        if files_from([held.source.path], self._root).stamp != held.source.stamp:
            return True  # they have changed since they were compiled, which the next look will find
        try:
            held.latest = Loaded.of(self._map(outcome["digest"]), held.number, files)
        except Exception as error:
            logger.warning(
                "The compiled copy of %s cannot be used (%s). It is compiled again.", held.source.path, error
            )
            self._compiler.forget(held.source.stamp)
            held.failed_maps += 1
            if held.failed_maps < 3:
                return True
            # Compiling again did not help, so this process is probably short of memory or file descriptors.
            reason = "its compiled copy cannot be opened; the server's log has more."
            held.error = describe_failure(reason, held.source.path, self._root)
            held.retry_at = time.monotonic() + _REMAP_SECONDS
        else:
            held.error, held.failed_maps = None, 0
        return False

    def _map(self, digest: str) -> CompiledModel:
        compiled = self._mapped.get(digest)
        if not (compiled and compiled.intact()):
            compiled = self._mapped[digest] = CompiledModel(digest, self._cache.folder_of(digest))
        return compiled

    def _publish(self) -> None:
        before = self.snapshot
        in_force, models = self._protection.in_force(), {}
        for name, model in self._models.items():
            file = self._last_look.settings.get(name, SettingsFile())
            strays = self._strays.get(name, [])
            models[name] = model.decide(in_force.get(name, ModelSettings()), file, strays, self._clock())
        foremost = {key.name for key, source in self._accepted.sources.items() if not source.gives_way}
        after = Snapshot(
            models,
            scanned=True,
            problem=self._problem,
            was_ready=before.ready,
            passed_over=self._passed_over(),
            giving_way=frozenset(models.keys() - foremost),
        )
        if changed := models != before.models:
            self._shared.handover.write(hand_over(self._models, self._accepted.device))
        if after.ready:
            self._shared.any_worker_ready[0] = 1  # first, so that other workers know before any client hears "ready"
        self.snapshot = after
        if after.ready:
            self._caught_up.set()
        if self._lease:
            self._lease.renew(self._models, changed=changed)
        log_changes(before, self.snapshot)

    def _passed_over(self) -> tuple[str, ...]:
        reason = "it holds a second estimator. To serve it, give it a folder of its own."
        unread = (file for source in self._accepted.sources.values() for file in self._unread.get(source.stamp, ()))
        notes = [*self._accepted.passed_over, *(passed_over_note(Path(file), reason, self._root) for file in unread)]
        unclaimed = sorted(self._accepted.settings.keys() - {key.name for key in self._last_look.sources})
        return (*notes, *(f"{name}.toml is not read, because there is no model of that name." for name in unclaimed))

    def _sweep(self) -> None:
        if self._problem is None:
            self._cache.sweep(*references(self._models))
