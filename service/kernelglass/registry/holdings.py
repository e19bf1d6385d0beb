"""What one process holds of one model, and the rules for what serves: last good copies, settings and the default."""

from dataclasses import dataclass, field

from kernelglass.registry.compiling.compiled import CompiledModel
from kernelglass.registry.feature_names import complaint_about, fitted_to, unmatched
from kernelglass.registry.model_settings import ModelSettings
from kernelglass.registry.protection import tightened, waiting_note
from kernelglass.registry.scan import SettingsFile, VersionFiles
from kernelglass.registry.snapshot import ModelState, VersionState


@dataclass
class HeldVersion:
    source: VersionFiles
    compiled: CompiledModel | None = None  # the last good copy, perhaps made from files that have since changed
    current: bool = False  # whether `compiled` was made from `source` as it is now
    error: str | None = None
    failed_maps: int = 0
    retry_at: float = 0.0  # on the monotonic clock; infinite if only another file can help

    @property
    def undecided(self) -> bool:
        return not self.current and not self.error


@dataclass
class HeldModel:
    name: str
    versions: dict[int, HeldVersion] = field(default_factory=dict)
    written: ModelSettings | str = field(default_factory=ModelSettings)  # the file's settings, or why it was refused
    settings: ModelSettings | None = None  # the last good ones
    serving: int | None = None  # the last default version that was ready

    def follow(self, sources: dict[int, VersionFiles], file: SettingsFile) -> None:
        """Bring the versions and the written settings in line with what the folder holds now."""
        self.written = self.settings if file.no_bytes and self.settings else file.written
        for number, source in sources.items():
            held = self.versions.get(number)
            if held is None or held.source != source:
                self.versions[number] = HeldVersion(source, held.compiled if held else None, error=source.problem)
        # If the serving version was removed as another was added, it goes on serving until that one is compiled.
        compiling = any(self.versions[number].undecided for number in sources)
        for number in self.versions.keys() - sources.keys():
            if not (compiling and number == self.serving):
                del self.versions[number]

    def by_urgency(self) -> list[int]:
        """Version numbers, the likely default first."""
        pinned = self.written.default_version if isinstance(self.written, ModelSettings) else None
        return sorted(self.versions, key=lambda number: (number != pinned, bool(self.versions[number].error), -number))

    def decide(self, hidden: ModelSettings, latest: SettingsFile, misplaced: list[str]) -> ModelState:
        """Choose the settings, which hide at least `hidden`, and the default. Without good settings nothing serves."""
        complaint = self._adopt_settings()
        settings = self.settings or (self.written if isinstance(self.written, ModelSettings) else ModelSettings())
        settings = tightened(settings, hidden)
        states = {number: self._state_of(held, settings, complaint) for number, held in self.versions.items()}
        default = self._highest(states) if settings.default_version is None else settings.default_version
        if default not in states:
            missing = f"{self.name}.toml sets default_version = {default}, which does not exist. Add it or change that."
            states[default] = VersionState(error=missing)
        if states[default].compiled:
            self.serving = default
        return ModelState(states, default, settings, (*misplaced, *filter(None, [self._note_on(latest, hidden)])))

    def _note_on(self, latest: SettingsFile, hidden: ModelSettings) -> str | None:
        """Why the settings in force are not those in the file, unless it was refused."""
        if latest.written == self.settings:
            return waiting_note(self.name, latest, hidden)
        if latest.no_bytes and self.settings:
            return f"{self.name}.toml is empty, so its last settings stay in force. To drop them, delete it."
        return None

    def _state_of(self, held: HeldVersion, settings: ModelSettings, complaint: str | None) -> VersionState:
        error = " ".join(filter(None, [held.error, complaint])) or None
        if not (held.compiled and self.settings):
            return VersionState(error=error)
        model = held.compiled.model
        warnings = tuple(unmatched(self.name, self.settings, model))
        return VersionState(held.compiled, error, fitted_to(model, settings), warnings)

    def _adopt_settings(self) -> str | None:
        """Make the written settings the last good ones, or else say what is wrong with them, if that is known."""
        if isinstance(self.written, str):
            return self.written
        models = [held.compiled.model for held in self.versions.values() if held.compiled]
        complaint = complaint_about(self.name, self.written, models)
        if complaint is None:
            self.settings = self.written
        # A version that is still loading may have the feature.
        return complaint if models and not any(held.undecided for held in self.versions.values()) else None

    def _highest(self, states: dict[int, VersionState]) -> int:
        """The highest version that has not failed, leaving out those above the serving one until they are ready."""
        alive = sorted((number for number in states if states[number].state != "failed"), reverse=True)
        for number in alive:
            if states[number].compiled or self.serving is None or number <= self.serving:
                return number
        return max(alive or states)
