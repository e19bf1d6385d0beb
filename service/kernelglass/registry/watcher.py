"""Keeps a snapshot in step with the registry folder: for a server in a process apart, for a command in one pass."""

import logging
import math
import os
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from kernelglass.core.settings import Settings
from kernelglass.errors import ModelFileError
from kernelglass.model import Model
from kernelglass.registry.changes import log_changes
from kernelglass.registry.compiling.cache import Cache, CompileOutcome
from kernelglass.registry.compiling.compiled import CompiledModel
from kernelglass.registry.compiling.compiler import Compiler
from kernelglass.registry.holdings import HeldModel, HeldVersion
from kernelglass.registry.outline import Outline
from kernelglass.registry.piece_files import PieceFiles
from kernelglass.registry.protection import Protection
from kernelglass.registry.rollout import Copy
from kernelglass.registry.scan import (
    FolderContents,
    SettingsFile,
    VersionFiles,
    describe_failure,
    files_from,
    passed_over_note,
    scan,
    settle,
)
from kernelglass.registry.sentinel import Sentinel
from kernelglass.registry.snapshot import Snapshot
from kernelglass.registry.stray_settings import Stray, find_strays

logger = logging.getLogger("kernelglass")

POLL_SECONDS = 0.5
_LOOKS_AFTER_CHANGE = 5  # they outlast one tick of the coarsest file system's clock
_LONGEST_REST_SECONDS = 300  # between full looks, in case one met a passing fault
_TIDY_SECONDS = 15
_REOPEN_SECONDS = 5
_MOST_FAILED_OPENS = 3


@dataclass(frozen=True)
class Request:
    """To look at the folder now or, with `lost_digest`, to restore a compiled copy that could not be mapped."""

    name: str | None = None  # the one model to wait for
    lost_digest: str | None = None

    def awaits(self, name: str, held: HeldVersion) -> bool:
        return self.name in (None, name) and self.lost_digest in (None, held.digest)


@dataclass
class Memory:
    """What the folder alone cannot tell. A watcher that replaces a dead one takes it over."""

    snapshot: Snapshot = field(default_factory=Snapshot)
    models: dict[str, HeldModel] = field(default_factory=dict)
    accepted: FolderContents = field(default_factory=FolderContents)
    protection: Protection = field(default_factory=Protection)
    strays: dict[str, list[Stray]] = field(default_factory=dict)
    unread: dict[str, list[str]] = field(default_factory=dict)  # by stamp, the files with a second estimator


class Watcher:
    def __init__(
        self, settings: Settings, cache: Cache, clock: Callable[[], float], memory: Memory | None = None
    ) -> None:
        self.memory = memory or Memory()
        self._root = Path(os.path.abspath(settings.models))  # not resolved: it may be a link that gets swapped
        self._cache, self._clock = cache, clock
        self._compiler = Compiler(cache, settings)
        self._last_look = self.memory.accepted
        self._problem: str | None = None
        self._last_strays: dict[str, list[Stray]] = {}
        self._pending: list[tuple[str, HeldVersion]] = []  # the versions to compile or open, most urgent first
        self._sentinel: Sentinel | None = None
        self._looks_left = 0
        self._poll_at = self._look_at = self._tidy_at = self._published_at = 0.0

    @property
    def snapshot(self) -> Snapshot:
        return self.memory.snapshot

    def fulfil(self, request: Request) -> None:
        """Do all that the request needs, and nothing for other models."""
        try:
            self.begin(request)
            while True:
                # A look takes in the whole folder, so many versions must not mean many looks.
                seconds = POLL_SECONDS * max(len(self._pending), 1)
                self._update(request, [], seconds)
                if self.has_fulfilled(request):
                    break
                self._compile(seconds)
                self._look(settling=False)
        finally:
            self._compiler.stop()
        if request == Request():
            self._sweep()

    def begin(self, request: Request) -> None:
        """Take up a request, which `step` then works on."""
        if request.lost_digest is None:
            self._look(settling=False)
        else:
            self._notice_losses(request.lost_digest)
        self._pending = self._by_urgency(Request(), [request])
        self._poll_at = 0.0

    def has_fulfilled(self, request: Request) -> bool:
        return not any(request.awaits(name, held) for name, held in self._pending)

    def step(self, requests: list[Request]) -> bool:
        """Do what is due, in about one poll's time at most. False if nothing was."""
        has_looked = self._poll()
        is_tidying = self._clock() >= self._tidy_at
        if is_tidying:
            self._tidy_at = self._clock() + _TIDY_SECONDS
        has_losses = is_tidying and self._notice_losses()
        is_active = bool(has_looked or has_losses or requests or self._pending)
        if is_active:
            self._compile(POLL_SECONDS)
            self._update(Request(), requests, POLL_SECONDS)
        if is_tidying:
            self._sweep()
        return is_active

    def rest(self) -> None:
        if self._pending:
            return
        if not self._looks_left:  # until then the child stays, as one change is often followed by another
            self._compiler.stop()
        time.sleep(max(self._poll_at - self._clock(), 0))

    def stop(self) -> None:
        self._compiler.stop()

    def _poll(self) -> bool:
        """Look at the folder if it has changed lately, or a wait has ended."""
        if self._clock() < self._poll_at:
            return False
        is_first = self._sentinel is None
        if self._sentinel is None or self._sentinel.sees_change():
            self._sentinel = Sentinel(self._root)
            self._looks_left = _LOOKS_AFTER_CHANGE
        is_due = bool(self._looks_left or self._problem) or self._clock() >= self._look_at
        if is_due:
            self._looks_left = max(self._looks_left - 1, 0)
            self._look(settling=not is_first)
        self._poll_at = self._clock() + POLL_SECONDS
        return is_due

    def _look(self, *, settling: bool) -> None:
        memory, now = self.memory, self._clock()
        self._look_at = now + _LONGEST_REST_SECONDS
        try:
            found = scan(self._root, memory.accepted)
        except OSError as error:
            if self._problem is None:
                logger.warning("The registry folder %s cannot be read: %s.", self._root, error.strerror)
            self._problem = f"The registry folder cannot be read: {error.strerror}. Check the --models setting."
            return
        self._problem = None
        memory.accepted = settle(memory.accepted, self._last_look, found) if settling else found
        self._last_look = found
        self._look_for_strays(found, settling)
        absent = SettingsFile()
        refused = [name for name, model in memory.models.items() if not model.trusts(found.settings.get(name, absent))]
        memory.protection.follow(found.settings, refused, now)
        # A new server takes what it finds to have been quiet for long.
        self._follow_folder(changed_at=now if self.snapshot.scanned else -math.inf)

    def _look_for_strays(self, found: FolderContents, settling: bool) -> None:
        """One counts for a look longer, as it may have been moved into place just after the settings were read."""
        names = {key.name for key in found.sources | self.memory.accepted.sources}
        latest = find_strays(self._root, names, with_own_file=found.settings.keys())
        self.memory.strays = self._last_strays | latest if settling else latest
        self._last_strays = latest

    def _follow_folder(self, changed_at: float) -> None:
        memory = self.memory
        sources: dict[str, dict[int, VersionFiles]] = defaultdict(dict)
        for key, source in memory.accepted.sources.items():
            sources[key.name][key.version] = source
        memory.models = {name: memory.models.get(name) or HeldModel(name) for name in sources}
        for name, model in memory.models.items():
            model.follow(sources[name], memory.accepted.settings.get(name, SettingsFile()), changed_at)

    def _compile(self, seconds: float) -> None:
        self._compiler.work([held.source for _, held in self._pending], seconds)

    def _update(self, scope: Request, requests: list[Request], seconds: float) -> None:
        """Take in what has been compiled, note what has not, and publish the result."""
        self._pending = []
        deadline = time.monotonic() + seconds  # so that the first versions serve while others are checked
        for name, held in self._by_urgency(scope, requests):
            if time.monotonic() > deadline or not self._conclude(held):
                self._pending.append((name, held))
        self._publish()

    def _by_urgency(self, scope: Request, requests: list[Request]) -> list[tuple[str, HeldVersion]]:
        """The versions in `scope` that are yet to be read: those that a request awaits, then the likely defaults."""
        queue = []
        for name, model in self.memory.models.items():
            for rank, number in enumerate(model.by_urgency()):
                held = model.versions[number]
                is_unread = not (held.latest or held.source.problem) and self._clock() >= held.retry_at
                if is_unread and scope.awaits(name, held):
                    is_awaited = any(request.awaits(name, held) for request in requests)
                    queue.append(((not is_awaited, rank), name, held))
        return [(name, held) for _, name, held in sorted(queue, key=lambda item: item[0])]

    def _conclude(self, held: HeldVersion) -> bool:
        """Bring one version up to date with the cache. False if that leaves work for the compiler."""
        outcome = self._compiler.outcome(held.source.stamp)
        if outcome is None:
            return False
        if outcome.error:
            held.error = describe_failure(outcome.error, held.source.path, self._root)
            held.retry_at = self._clock() + outcome.retry_at - time.time()
            if outcome.is_half_model:
                held.drop_half_copy()
            return not outcome.is_due
        files = PieceFiles.of(held.source.path)
        if files_from([held.source.path], self._root).stamp != held.source.stamp:
            held.retry_at = self._clock() + POLL_SECONDS  # they have changed again, which the next look will find
            return True
        return self._take_in(held, outcome, files)

    def _take_in(self, held: HeldVersion, outcome: CompileOutcome, files: PieceFiles) -> bool:
        try:
            compiled = CompiledModel(outcome.digest, self._cache.folder_of(outcome.digest))
            outline = replace(Outline.of(compiled.model, outcome.digest), checked=compiled.checked)
        except Exception as error:
            logger.warning("The compiled copy of %s cannot be used (%s). It is rebuilt.", held.source.path, error)
            self._compiler.forget(held.source.stamp)
            held.failed_opens += 1
            if held.failed_opens < _MOST_FAILED_OPENS:
                return False
            # Compiling again did not help, so this process is probably short of memory or file descriptors.
            reason = "its compiled copy cannot be opened; the server's log has more."
            held.error = describe_failure(reason, held.source.path, self._root)
            held.retry_at = self._clock() + _REOPEN_SECONDS
            return True
        if outcome.unread:
            self.memory.unread[held.source.stamp] = outcome.unread
        held.latest = Copy(held.number, files, outline)
        held.error, held.failed_opens = None, 0
        return True

    def _open(self, digest: str) -> Model:
        return CompiledModel(digest, self._cache.folder_of(digest)).model

    def _notice_losses(self, suspect: str | None = None) -> bool:
        """Mark the compiled copies as in use, and have those rebuilt that are gone. The `suspect` is checked whole."""
        is_damaged = suspect is not None and not self._is_sound(suspect)
        has_losses = False
        for held in self._versions():
            self._cache.mark_used(held.source.stamp, [copy.digest for copy in held.copies])
            digest = held.latest.digest if held.latest else None
            if digest and ((is_damaged and digest == suspect) or not self._cache.folder_of(digest).exists()):
                logger.warning("The compiled copy of %s is missing or damaged. It is rebuilt.", held.source.path)
                self._compiler.forget(held.source.stamp)
                held.latest, has_losses = None, True
        return has_losses

    def _is_sound(self, digest: str) -> bool:
        try:
            self._open(digest)
        except (OSError, ModelFileError):
            return False
        return True

    def _versions(self) -> list[HeldVersion]:
        return [held for model in self.memory.models.values() for held in model.versions.values()]

    def _publish(self) -> None:
        memory, now = self.memory, self._clock()
        states = {}
        for name, model in memory.models.items():
            hidden = memory.protection.hidden_by(name)
            file = self._last_look.settings.get(name, SettingsFile())
            states[name] = model.decide(hidden, file, memory.strays.get(name, []), now, self._open)
        before = memory.snapshot
        after = Snapshot(
            states, scanned=True, problem=self._problem, was_ready=before.ready, passed_over=self._passed_over()
        )
        if after != before:
            memory.snapshot = after
            log_changes(before, after)
        ends = [moment for held in self._versions() for moment in (held.retry_at, held.waits_until)]
        ends += memory.protection.ends_of_waits()
        self._look_at = min([self._look_at, *(moment for moment in ends if moment > self._published_at)])
        self._published_at = now

    def _passed_over(self) -> tuple[str, ...]:
        accepted = self.memory.accepted
        notes = list(accepted.passed_over)
        reason = "it holds a second estimator. To serve it, give it a folder of its own."
        for source in accepted.sources.values():
            for file in self.memory.unread.get(source.stamp, ()):
                notes.append(passed_over_note(Path(file), reason, self._root))
        for name in sorted(accepted.settings.keys() - {key.name for key in self._last_look.sources}):
            notes.append(f"{name}.toml is not read, because there is no model of that name.")
        return tuple(notes)

    def _sweep(self) -> None:
        if self._problem is None and not self._pending:  # only then is it known what is used
            versions = self._versions()
            digests = {copy.digest for held in versions for copy in held.copies}
            self._cache.sweep({held.source.stamp for held in versions}, digests)
