"""What is known of one model, and the rules for what serves: last good copies, settings and the default."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from kernelglass.model import Model
from kernelglass.registry.doubts import absent_from, despite_files, for_version, idle_files
from kernelglass.registry.feature_names import complaint_about, unmatched
from kernelglass.registry.model_settings import ModelSettings
from kernelglass.registry.outline import Outline
from kernelglass.registry.piece_files import PieceFiles
from kernelglass.registry.protection import tightened, waiting_note
from kernelglass.registry.publication import Publication
from kernelglass.registry.rollout import (
    Copy,
    is_compared,
    missing_pieces,
    wait_to_appear,
    wait_to_replace,
    why_not_default,
)
from kernelglass.registry.scan import SettingsFile, VersionFiles, rank
from kernelglass.registry.snapshot import ModelState, VersionState
from kernelglass.registry.stray_settings import Stray


@dataclass
class HeldVersion:
    number: int
    source: VersionFiles
    changed_at: float  # when `source` was first seen as it is
    good: Copy | None = None  # the last good copy, perhaps made from files that have since changed
    latest: Copy | None = None  # made from `source` as it is now; it becomes `good` once it has nothing to wait for
    error: str | None = None
    waiting: str | None = None  # why `latest` is not `good` yet
    lacking: str | None = None  # the missing pieces, for which it is not to be the default
    publication: Publication | None = None  # as last read, so that no fault of its folder promotes it
    waits_until: float = 0.0  # when `waiting` ends, unless the files change
    failed_opens: int = 0
    retry_at: float = 0.0  # infinite if only another file can help

    @property
    def digest(self) -> str | None:
        return self.good.digest if self.good else None

    @property
    def copies(self) -> list[Copy]:
        return [copy for copy in (self.good, self.latest) if copy]

    @property
    def undecided(self) -> bool:
        return not self.error and (self.latest is None or self.latest is not self.good)

    def drop_half_copy(self) -> None:
        """The files have turned out to lack a step. So does the last good copy, if it was made from the same ones."""
        if self.good is None:
            return
        used, present = self.good.used, PieceFiles.of(self.source.path).stamps
        if used.items() <= present.items() and (used or self.good.makeup.is_bare):
            self.good = None


@dataclass
class HeldModel:
    name: str
    versions: dict[int, HeldVersion] = field(default_factory=dict)
    written: ModelSettings | str = field(default_factory=ModelSettings)  # the file's settings, or why it was refused
    settings: ModelSettings | None = None  # the last good ones
    serving: int | None = None  # the last default version that was ready
    removed: set[int] = field(default_factory=set)  # the versions that the folder no longer holds

    def follow(self, sources: dict[int, VersionFiles], file: SettingsFile, changed_at: float) -> None:
        """Bring the versions and the written settings in line with what the folder holds now."""
        self.written = self.settings if file.no_bytes and self.settings else file.written
        for number, source in sources.items():
            held = self.versions.get(number)
            if held is None or held.source != source:
                good = held.good if held else None
                publication = held.publication if held and source.problem else source.publication
                self.versions[number] = HeldVersion(
                    number, source, changed_at, good, error=source.problem, publication=publication
                )
        self.removed = self.versions.keys() - sources.keys()
        self._drop_removed()

    def _drop_removed(self) -> None:
        """If the serving version was removed as another was added, it goes on serving until that one can."""
        has_successor = any(held.undecided for held in self._candidates() if held.number not in self.removed)
        for number in self.removed & self.versions.keys():
            if not (has_successor and number == self.serving):
                del self.versions[number]

    def trusts(self, file: SettingsFile) -> bool:
        """Whether the file is in force, with no name in `redact` that may be misspelt. Only then may it show more."""
        if self.settings is None or self.settings != file.written:
            return False
        absent = [set(absent_from(outline, self.settings)) for outline in self._outlines]
        return not (absent and set.intersection(*absent))

    def by_urgency(self) -> list[int]:
        """Version numbers, the likely default first."""
        pinned = self._pinned

        def place(held: HeldVersion) -> tuple[bool, bool, bool, int]:
            return held.number != pinned, self._is_staged(held), bool(held.error), -held.number

        return [held.number for held in sorted(self.versions.values(), key=place)]

    def decide(
        self,
        hidden: ModelSettings,
        latest: SettingsFile,
        strays: list[Stray],
        now: float,
        open_model: Callable[[str], Model],
    ) -> ModelState:
        """Choose the settings, which hide at least `hidden`, and the default. Without good settings nothing serves."""
        self._admit(now)
        self._drop_removed()
        self._admit(now)  # a version lacks nothing of one that is gone
        complaint = self._adopt_settings(open_model)
        settings = self.settings or (self.written if isinstance(self.written, ModelSettings) else ModelSettings())
        settings = tightened(settings, hidden)
        fault = self._fault_of(latest, settings)
        notes = idle_files(self.name, settings, strays)
        settings, doubts = despite_files(self.name, settings, strays, fault)
        if not fault and (note := self._note_on(latest, hidden)):
            notes.append(note)
        outlines = self._outlines
        states = {number: self._state_of(held, settings, complaint, outlines) for number, held in self.versions.items()}
        default = self._highest(states) if settings.default_version is None else settings.default_version
        if default is None:
            default = 0  # the number of no pushed version
            states[default] = VersionState(error="Each of its versions was pushed, and none promoted. Promote one.")
        if default not in states:
            missing = f"{self.name}.toml sets default_version = {default}, which does not exist. Add it or change that."
            states[default] = VersionState(error=missing)
        if states[default].digest:
            self.serving = default
        return ModelState(states, default, settings, tuple(notes), tuple(doubts))

    def _admit(self, now: float) -> None:
        """Let the copies that have nothing to wait for serve, and note which versions lack a piece."""
        before: Copy | None = None
        unread: list[VersionFiles] = []
        for held in self._in_order():
            held.waiting = None
            if held.latest and held.latest is not held.good:
                self._admit_latest(held, held.latest, before, unread, now)
            shown = held.good or held.latest
            held.lacking = self._lacking(shown, before) if shown else None
            if self._is_staged(held):
                continue
            if held.good and not held.lacking:
                before = held.good
            elif not held.good and held.undecided:
                unread.append(held.source)

    def _admit_latest(
        self, held: HeldVersion, latest: Copy, before: Copy | None, unread: list[VersionFiles], now: float
    ) -> None:
        if held.good is None and any(is_compared(latest, PieceFiles.of(source.path)) for source in unread):
            return
        if held.good and not self._lacking(held.good, before):
            wait = wait_to_replace(latest, held.good)
        elif held.good or (before and held.number == self._pinned):
            wait = None
        else:
            wait = wait_to_appear(latest, before)
        held.waits_until = held.changed_at + wait.seconds if wait else now
        if wait is None or now >= held.waits_until:
            held.good = latest
        elif latest.digest != held.digest:  # a piece that was written again as it was is no news
            held.waiting = wait.reason

    def _lacking(self, copy: Copy, before: Copy | None) -> str | None:
        return None if copy.version == self._pinned else missing_pieces(copy, before)

    def _is_staged(self, held: HeldVersion) -> bool:
        return held.publication is not None and held.publication.staged and held.number != self._pinned

    def _candidates(self) -> list[HeldVersion]:
        """Those that may become the default without being promoted."""
        return [held for held in self._in_order() if not self._is_staged(held)]

    @property
    def _pinned(self) -> int | None:
        settings = self.written if isinstance(self.written, ModelSettings) else self.settings
        return settings.default_version if settings else None

    @property
    def _outlines(self) -> list[Outline]:
        return [held.good.outline for held in self.versions.values() if held.good]

    def _fault_of(self, latest: SettingsFile, in_force: ModelSettings) -> Literal["empty", "refused"] | None:
        """What is wrong with the settings file, if that leaves open what it is to hide."""
        if isinstance(latest.written, str):
            return "refused" if self.settings else None  # with none, nothing serves
        return "empty" if latest.empty and in_force == ModelSettings() else None

    def _note_on(self, latest: SettingsFile, hidden: ModelSettings) -> str | None:
        """Why the settings in force are not those in the file, unless it was refused."""
        if latest.written == self.settings:
            return waiting_note(self.name, latest, hidden)
        if latest.no_bytes and self.settings:
            return f"{self.name}.toml is empty, so its last settings stay in force. To drop them, delete it."
        return None

    def _state_of(
        self, held: HeldVersion, settings: ModelSettings, complaint: str | None, outlines: list[Outline]
    ) -> VersionState:
        error = " ".join(filter(None, [held.error, complaint])) or None
        waiting = why_not_default(self.name, held.number, held.lacking) if held.lacking else held.waiting
        state = VersionState(
            error=error,
            waiting=waiting,
            publication=held.publication,
            staged=self._is_staged(held),
            lacking=held.lacking,
        )
        if not (held.good and self.settings):
            return state
        outline = held.good.outline
        own, doubts = for_version(self.name, settings, outline, outlines)
        warnings = unmatched(self.name, self.settings, outline)
        return replace(
            state,
            digest=outline.digest,
            settings=own,
            warnings=tuple(warnings),
            doubts=tuple(doubts),
            release=outline.release,
            checked=outline.checked,
        )

    def _adopt_settings(self, open_model: Callable[[str], Model]) -> str | None:
        """Make the written settings the last good ones, or else say what is wrong with them, if that is known."""
        if isinstance(self.written, str):
            return self.written
        outlines = self._outlines
        complaint = complaint_about(self.name, self.written, outlines, open_model)
        if complaint is None:
            self.settings = self.written
        # A version that is still loading may have the feature.
        return complaint if outlines and not any(held.undecided for held in self.versions.values()) else None

    def _highest(self, states: dict[int, VersionState]) -> int | None:
        """The highest version that is whole, leaving out those above the serving one until they are ready."""
        candidates = self._candidates()
        if not candidates:
            return None
        whole = [held.number for held in reversed(candidates) if not held.lacking]
        alive = [number for number in whole if states[number].state != "failed"]
        for number in alive:
            if states[number].digest or not self._is_above_serving(number):
                return number
        return alive[0] if alive else candidates[-1].number

    def _is_above_serving(self, number: int) -> bool:
        if self.serving not in self.versions:
            return self.serving is not None and number > self.serving
        return rank(number, self.versions[number].source) > rank(self.serving, self.versions[self.serving].source)

    def _in_order(self) -> list[HeldVersion]:
        return sorted(self.versions.values(), key=lambda held: rank(held.number, held.source))
