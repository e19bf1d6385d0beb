"""The use cases that change the registry, behind both routes and commands: push a version, and promote one."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from kernelglass.core.context import CONTEXT
from kernelglass.core.quoting import listed, quoted
from kernelglass.core.settings import Settings
from kernelglass.errors import (
    ForbiddenError,
    IncompatibleError,
    InvalidInputError,
    ModelNotFoundError,
    NotPromotableError,
    NotReadyError,
    ReadOnlyError,
    SettingsError,
    StorageError,
)
from kernelglass.model import Model
from kernelglass.registry import Registry, pushing
from kernelglass.registry.pinning import pin
from kernelglass.registry.pruning import prune
from kernelglass.registry.snapshot import ModelState
from kernelglass.registry.writing import check_name, sole_writer

Reply = dict[str, Any]


class Rollout:
    """Both use cases are safe to repeat. When one returns, every worker of this server answers by it."""

    def __init__(self, registry: Registry, settings: Settings) -> None:
        self._registry, self._settings = registry, settings

    def push(self, name: str, chunks: Iterable[bytes], filename: str | None = None) -> tuple[Reply, bool]:
        """`chunks` make up a model file, or a zip of a version's folder. True if the version is new."""
        caller = CONTEXT.get().caller
        caller.require("manage")
        if not caller.can_see(name):  # the same answer whether or not it exists
            raise ForbiddenError(f'The key "{caller.name}" is limited to some models, and {quoted(name)} is not one.')
        try:
            check_name(name)
        except SettingsError as error:
            raise InvalidInputError(str(error)) from None
        return CONTEXT.get().connection.run_in_thread(lambda: self._push(name, chunks, filename))

    def promote(self, name: str, version: int, force: bool = False) -> Reply:
        CONTEXT.get().caller.require("manage")
        return CONTEXT.get().connection.run_in_thread(lambda: self._promote(name, version, force))

    def _push(self, name: str, chunks: Iterable[bytes], filename: str | None) -> tuple[Reply, bool]:
        with writing():
            pushed = pushing.push(self._settings, name, chunks, filename, CONTEXT.get().caller.name)
        state = self._registry.refresh(name).snapshot.models.get(name)
        if pushed.is_new and state and state.settings.keep_versions:
            with writing(), sole_writer(self._settings.models.absolute() / name):
                self._prune(name)
        is_default = state is not None and state.default_version == pushed.version
        found = state.versions.get(pushed.version) if state else None
        digest = found.digest if found and found.digest else pushed.digest
        return {"name": name, "version": pushed.version, "digest": digest, "default": is_default}, pushed.is_new

    def _promote(self, name: str, version: int, force: bool) -> Reply:
        self._ready_state(name, version)  # so that no name but a model's becomes a path
        folder = self._settings.models.absolute() / name
        with writing(), sole_writer(folder):
            state = self._ready_state(name, version)  # as the last writer left it
            if not force and state.default_version != version:
                self._require_compatible(name, version, state)
            pin(folder, version, state)
            serving = self._registry.refresh(name).snapshot.choose(name).version
            if serving == version and state.settings.keep_versions:
                self._prune(name)
        if serving != version:
            raise NotReadyError(f"{name}.toml names version {version}, but version {serving} still serves. Try again.")
        return {"name": name, "default_version": version, "previous": state.default_version}

    def _prune(self, name: str) -> None:
        state = self._registry.refresh(name).snapshot.models.get(name)
        if state and prune(self._settings.models.absolute() / name, state):
            self._registry.refresh(name)

    def _ready_state(self, name: str, version: int) -> ModelState:
        snapshot = self._registry.refresh(name).snapshot
        if snapshot.scanned and not (name in snapshot.models and CONTEXT.get().caller.can_see(name)):
            raise ModelNotFoundError(f"There is no model {quoted(name)}. Check its name, or push its first version.")
        try:
            snapshot.choose(name, version)
        except NotReadyError as error:
            raise NotPromotableError(f"Nothing was changed. {error}") from None
        state = snapshot.models[name]
        if fault := state.versions[version].error:  # its last good copy would not outlast a restart
            raise NotPromotableError(f"Nothing was changed. Version {version} of {quoted(name)} has a fault. {fault}")
        return state

    def _require_compatible(self, name: str, version: int, state: ModelState) -> None:
        """Whether what asks the default today can ask this version, and understand its answers."""
        found: list[str] = []
        if state.default.digest:
            old, new = (self._registry.resolve(name, number).model for number in (state.default_version, version))
            found += _differences(old, new)
        if lacking := state.versions[version].lacking:
            found.append(lacking)
        if found:
            raise IncompatibleError(
                f"Version {version} of {quoted(name)} cannot take the place of version {state.default_version}: "
                f'{"; ".join(found)}. If that is meant, promote it with --force, or "force": true.'
            )


def _differences(old: Model, new: Model) -> Iterator[str]:
    if old.task != new.task:
        yield f"its task is {new.task}, not {old.task}"
    else:
        yield from _changes("classes", old.classes, new.classes)
    yield from _changes("features", old.feature_names, new.feature_names)
    types = {feature.name: feature.type for feature in old.features}
    for feature in new.features:
        before = types.get(feature.name, feature.type)
        if before != feature.type and "unused" not in (before, feature.type):
            yield f"{quoted(feature.name)} is a {feature.type}, not a {before}"


def _changes(what: str, old: tuple[Any, ...], new: tuple[Any, ...]) -> Iterator[str]:
    """Order counts, since rows may be sent as arrays and probabilities come as arrays."""
    before, after = set(old), set(new)
    if dropped := [each for each in old if each not in after]:
        yield f"it lacks the {what} {listed(dropped)}"
    if added := [each for each in new if each not in before]:
        yield f"it adds the {what} {listed(added)}"
    if before == after and old != new:
        yield f"its {what} come in another order, {listed(new)}"


@contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM, errno.EBUSY):  # busy: a file mounted by itself
            raise ReadOnlyError(
                f"The registry folder cannot be written: {error.strerror}. Let the server's user write to it."
            ) from error
        raise StorageError(
            f"Writing to the registry folder failed: {error.strerror}. Check its disk and free space, and try again."
        ) from error
