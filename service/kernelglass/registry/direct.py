"""One model read in this process, without the cache. The watcher's own rules choose its version and settings."""

import math
import os
import warnings
from functools import lru_cache
from pathlib import Path

from kernelglass.errors import ModelFileError, ModelNotFoundError, SettingsError, VersionNotFoundError
from kernelglass.formats import read_model
from kernelglass.model import Model
from kernelglass.registry.doubts import absent_from
from kernelglass.registry.holdings import HeldModel, HeldVersion
from kernelglass.registry.identity import steady_digest
from kernelglass.registry.locating import Location, locate
from kernelglass.registry.model_settings import ModelSettings
from kernelglass.registry.outline import Outline
from kernelglass.registry.piece_files import PieceFiles
from kernelglass.registry.rollout import Copy
from kernelglass.registry.scan import VersionFiles, read_settings_file
from kernelglass.registry.snapshot import ModelState, Served, Snapshot


def open_path(path: str | os.PathLike[str]) -> Served:
    """Open a model file, a version's folder, or the default version in a model's folder."""
    place = Path(os.path.abspath(os.path.expanduser(path)))
    if not place.exists():
        raise ModelNotFoundError(f"{path} does not exist. Give the path of a model file or of a model's folder.")
    try:
        served, notes = _Reader(locate(place)).open()
    except OSError as error:
        raise ModelFileError(f"{path} cannot be read: {error.strerror}.") from error
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return served


def state_at(location: Location) -> ModelState:
    """It has the default version, and may lack others."""
    return _Reader(location).decide()[0]


def settings_warnings(version_folder: Path, model: Model) -> list[str]:
    """Where the settings miss the version that was just published, and why it hides more than they say."""
    try:
        state, number = _Reader(locate(version_folder.absolute()), model).decide()
    except (OSError, SettingsError) as error:
        return [str(error)]
    version = state.versions[number]
    return [*state.notes, *version.notes, *filter(None, [version.error])]


def rollout_note(version_folder: Path) -> str:
    """Whether the version that was just published will answer the requests that give no number."""
    location = locate(version_folder.absolute())
    try:
        state, number = _Reader(location).decide()
    except (OSError, SettingsError):
        return f"It will not serve from a new server until {location.name}.toml is corrected."
    pinned = state.settings.default_version
    if not state.versions[number].digest:
        return f"It will not serve from a new server. {state.versions[number].error}"
    if pinned not in (None, number):
        return (
            f"It will serve only requests that ask for version {number}, because {location.name}.toml sets "
            f"default_version = {pinned}. To roll it out, run kernelglass promote {location.name} {number}."
        )
    return "It will serve as the default version."


class _Reader:
    """Reads no more of a model's versions than it takes to decide."""

    def __init__(self, location: Location, known: Model | None = None) -> None:
        """`known` is the model at the location, if the caller has it."""
        self._location, self._known = location, known
        self._file = read_settings_file(location.settings_file)
        if isinstance(self._file.written, str):
            raise SettingsError(self._file.written)
        self._wanted = self._file.written.default_version if location.version is None else location.version
        self._sources, self._strays = location.sources(), location.strays()
        self._copies: dict[int, Copy] = {}
        self._failures: dict[int, ModelFileError] = {}
        self._read = lru_cache(maxsize=2)(self._read_files)

    def open(self) -> tuple[Served, list[str]]:
        """The version, and what its caller should be warned of."""
        state, number = self.decide()
        if number in self._failures:
            raise self._failures[number]
        if error := state.versions[number].error:
            raise SettingsError(error)
        name = self._location.name
        choice = Snapshot({name: state}, scanned=True).choose(name, number)
        waiting = [
            f'Version {other} of model "{name}" is waiting: {version.waiting}'
            for other, version in sorted(state.versions.items())
            if version.waiting and other > number and self._wanted is None
        ]
        return choice.served_by(self._open(choice.digest)), [*waiting, *choice.doubts]

    def decide(self) -> tuple[ModelState, int]:
        """The model's state, and the number of the version that the location stands for."""
        name, wanted = self._location.name, self._wanted
        if not self._sources:
            place = self._location.place
            raise ModelFileError(f"{place} holds no model file and no numbered version. Give the path of one model.")
        if wanted is not None:
            if wanted not in self._sources:
                raise VersionNotFoundError(f"{name}.toml sets default_version = {wanted}, which does not exist.")
            state, is_final = self._decide_among({wanted: self._sources[wanted]})
            if is_final or wanted in self._failures:
                return state, wanted
        state, _ = self._decide_among(self._sources)
        return state, state.default_version if wanted is None else wanted

    def _decide_among(self, sources: dict[int, VersionFiles]) -> tuple[ModelState, bool]:
        """The state, and whether it would be the same if there were more versions to read."""
        model = HeldModel(self._location.name)
        model.follow(sources, self._file, changed_at=-math.inf)
        for number in model.by_urgency():
            self._take_in(model.versions[number])
            state = model.decide(ModelSettings(), self._file, self._strays, 0.0, self._open)
            chosen = state.default_version if self._wanted is None else self._wanted
            if state.versions[chosen].digest and not absent_from(self._copies[chosen].outline, state.settings):
                return state, True
        return state, False

    def _take_in(self, held: HeldVersion) -> None:
        number = held.number
        if number not in self._copies and number not in self._failures:
            try:
                model, digest = self._read(number)
                self._copies[number] = Copy(number, PieceFiles.of(held.source.path), Outline.of(model, digest))
            except ModelFileError as error:
                self._failures[number] = error
        held.latest = self._copies.get(number)
        held.error = None if held.latest else str(self._failures[number])

    def _open(self, digest: str) -> Model:
        number = next(number for number, copy in self._copies.items() if copy.digest == digest)
        return self._read(number)[0]

    def _read_files(self, number: int) -> tuple[Model, str]:
        source = self._sources[number]
        if source.problem:
            raise ModelFileError(source.problem)
        if self._known and number == self._location.version:
            return self._known, source.stamp  # nothing is served, so any name will do for a digest
        with steady_digest(source.path, source.stamp) as digest:
            return read_model(source.path), digest
