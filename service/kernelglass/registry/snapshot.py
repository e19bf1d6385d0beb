"""What the registry holds at one moment. Nothing here changes, so a request keeps the version it started with."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from kernelglass.errors import (
    InvalidInputError,
    ModelFailedError,
    ModelNotFoundError,
    NotReadyError,
    VersionNotFoundError,
)
from kernelglass.model import Model
from kernelglass.registry.compiling.compiled import Checked, CompiledModel
from kernelglass.registry.model_settings import ModelSettings
from kernelglass.registry.publication import Publication

_MOST_LISTED = 50
_ASK = "Ask the server's owner for the reason, which a key that is limited to some models is not told."
_ALL_HIDDEN = f"The model's settings are in doubt, so all training values are hidden. {_ASK}"


@dataclass(frozen=True)
class Served:
    name: str
    version: int
    digest: str
    model: Model
    settings: ModelSettings
    compiled: CompiledModel | None = None  # the copy in the cache that its arrays are mapped from, if any
    doubts: tuple[str, ...] = ()  # why all its training values are hidden, if its settings do not say so
    publication: Publication | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle holds its own copy of the arrays.
        fields = self.name, self.version, self.digest, self.model, self.settings, None, self.doubts, self.publication
        return Served, fields

    def require_intact(self) -> None:
        """Call it after computing too: a mapped file that was written to meanwhile may have spoiled the answer."""
        if self.compiled and not self.compiled.intact():
            raise NotReadyError(
                f'Version {self.version} of model "{self.name}" is loading again. Try again in a moment.'
            )


class Choice(NamedTuple):
    """The version that a request means, before its model has been opened."""

    name: str
    version: int
    digest: str
    settings: ModelSettings
    doubts: tuple[str, ...]
    publication: Publication | None
    checked: Checked

    def served_by(self, model: Model, compiled: CompiledModel | None = None) -> Served:
        return Served(
            self.name, self.version, self.digest, model, self.settings, compiled, self.doubts, self.publication
        )


@dataclass(frozen=True)
class VersionState:
    """With both a digest and an error, the last good copy serves while its file or settings are broken."""

    digest: str | None = None  # of the copy that serves
    error: str | None = None
    settings: ModelSettings = field(default_factory=ModelSettings)  # in this version's own names
    warnings: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()  # why this version hides all its training values
    waiting: str | None = None  # why its files do not serve yet, or why it is not the default
    release: str = ""  # what MLServer's settings call it, if anything
    publication: Publication | None = None
    staged: bool = False  # it was pushed, and answers only by its number until it is promoted
    lacking: str | None = None  # the pieces that it lacks and an earlier version has
    checked: Checked = frozenset()  # of its compiled copy

    @property
    def notes(self) -> tuple[str, ...]:
        return self.doubts + self.warnings

    @property
    def state(self) -> Literal["loading", "ready", "failed"]:
        return "ready" if self.digest else "failed" if self.error else "loading"

    def without_reasons(self) -> "VersionState":
        doubts = (_ALL_HIDDEN,) if self.doubts else ()
        return replace(self, error=self.error and _ASK, warnings=(), doubts=doubts)


@dataclass(frozen=True)
class ModelState:
    versions: Mapping[int, VersionState]
    default_version: int
    settings: ModelSettings
    warnings: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()  # why every version hides all its training values

    @property
    def notes(self) -> tuple[str, ...]:
        return self.doubts + self.warnings

    @property
    def default(self) -> VersionState:
        return self.versions[self.default_version]

    @cached_property
    def without_reasons(self) -> "ModelState":
        """Errors and warnings name files that lie near the model, and those may be another model's."""
        versions = {number: version.without_reasons() for number, version in self.versions.items()}
        return replace(self, versions=versions, warnings=(), doubts=(_ALL_HIDDEN,) if self.doubts else ())


@dataclass(frozen=True)
class Snapshot:
    models: Mapping[str, ModelState] = field(default_factory=dict)
    scanned: bool = False
    problem: str | None = None  # why the registry folder cannot be read just now
    was_ready: bool = False
    passed_over: tuple[str, ...] = ()  # each file that looks like a model and is not read, with the reason

    @property
    def names(self) -> list[str]:
        return sorted(self.models)

    @cached_property
    def digests(self) -> set[str | None]:
        return {version.digest for model in self.models.values() for version in model.versions.values()}

    @cached_property
    def default_digests(self) -> set[str | None]:
        return {model.default.digest for model in self.models.values()}

    @cached_property
    def ready(self) -> bool:
        """Every default version is ready or failed, and one serves."""
        states = {model.default.state for model in self.models.values()}
        # Adding a model must not take every replica out of service while it compiles.
        return "ready" in states and (self.was_ready or "loading" not in states)

    def choose(self, name: str | None, version: int | None = None) -> Choice:
        """The one way from a name and a number to a version, for the server, the commands and `load`."""
        if not self.scanned:
            raise NotReadyError("The server is starting. Try again in a moment.")
        name = self._known(name)
        model = self.models[name]
        number = model.default_version if version is None else version
        if number not in model.versions:
            versions = _listed(map(str, sorted(model.versions)))
            raise VersionNotFoundError(f'Model "{name}" has no version {number}. Its versions: {versions}.')
        found = model.versions[number]
        if found.state == "failed":
            raise ModelFailedError(f'Version {number} of model "{name}" failed to load. {found.error}')
        if found.waiting and not found.digest:
            raise NotReadyError(f'Version {number} of model "{name}" is waiting: {found.waiting}')
        if not found.digest:
            raise NotReadyError(f'Version {number} of model "{name}" is loading. Try again in a moment.')
        doubts = model.doubts + found.doubts
        return Choice(name, number, found.digest, found.settings, doubts, found.publication, found.checked)

    def listing(self) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "default_version": model.default_version,
                "versions": [
                    {"version": number, "state": found.state}
                    | ({"digest": found.digest} if found.digest else {})
                    | ({"error": found.error} if found.error else {})
                    | ({"staged": True} if found.staged else {})
                    | ({"waiting": found.waiting} if found.waiting else {})
                    | ({"warnings": [*notes]} if (notes := model.notes + found.notes) else {})
                    for number, found in sorted(model.versions.items())
                ],
            }
            for name, model in sorted(self.models.items())
        ]

    def _known(self, name: str | None) -> str:
        if name is not None and name in self.models:
            return name
        if not self.models:
            raise ModelNotFoundError(self.problem or "There are no models. Copy a model file into the registry folder.")
        if name is None and len(self.models) == 1:
            return self.names[0]
        existing = _listed(f'"{known}"' for known in self.names)
        if name is None:
            raise InvalidInputError(f'Say which model to use with "model". The models: {existing}.')
        raise ModelNotFoundError(f'There is no model "{name[:200]}". The models: {existing}.')


def _listed(items: Iterable[str]) -> str:
    every = list(items)
    others = len(every) - _MOST_LISTED
    return ", ".join(every[:_MOST_LISTED]) + (f" and {others} more" if others > 0 else "")
