"""The use case that edits a model's examples, and publishes the result as its next version."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from kernelglass import __version__
from kernelglass.core.context import CONTEXT
from kernelglass.core.quoting import quoted
from kernelglass.core.settings import Settings
from kernelglass.errors import InvalidInputError, KernelglassError, NotPromotableError, StaleError
from kernelglass.examples.edit import Edit
from kernelglass.examples.editing import edited, hand_on, has_same_rows, rows_open_to
from kernelglass.formats.native import write_native
from kernelglass.model import Model
from kernelglass.registry import Registry
from kernelglass.registry.compiling.ahead import announce, compile_ahead, is_well_within_limits
from kernelglass.registry.compiling.cache import Cache
from kernelglass.registry.pinning import pin
from kernelglass.registry.pruning import prune, remove_version
from kernelglass.registry.publication import Publication
from kernelglass.registry.snapshot import ModelState, Served
from kernelglass.registry.writing import add_version, sole_writer, version_draft_in
from kernelglass.service.inference import hidden_features
from kernelglass.service.rollout import Reply, writing


class Edits:
    """When an edit returns, every worker of this server answers by it."""

    def __init__(self, registry: Registry, settings: Settings) -> None:
        self._registry, self._settings = registry, settings

    def edit(self, name: str, edit: Edit, base: int | None = None) -> tuple[Reply, bool]:
        """True if the version is new. With a `base`, the edit is refused unless that is the default version."""
        CONTEXT.get().caller.require("manage")
        if not (edit.add or edit.relabel or edit.remove):
            raise InvalidInputError("The edit is empty. Give it rows to add, relabel or remove.")
        return CONTEXT.get().connection.run_in_thread(lambda: self._edit(name, edit, base))

    @contextmanager
    def holding(self, name: str) -> Iterator[Served]:
        """The default version as the last writer left it. Other edits, pushes and promotions wait meanwhile."""
        if name not in self._registry.visible.models:
            self._registry.refresh(name).resolve(name)  # so that no name but a model's becomes a path
        with writing(), sole_writer(self._folder(name)):
            default = self._registry.refresh(name).resolve(name)
            if fault := self._state(name).default.error:  # what serves is not what its files or settings say
                raise NotPromotableError(f"Nothing was changed. The default of {quoted(name)} has a fault. {fault}")
            yield default

    def publish(self, base: Served, model: Model, request: str | None = None, prunes: bool = True) -> int:
        """Make `model` the default in place of `base`, which the caller is `holding`. Gives its number."""
        name, folder = base.name, self._folder(base.name)
        is_pinned = self._state(name).settings.default_version is not None
        origin = {"kernelglass_version": __version__, "edited_from": base.version}
        stored = replace(model, provenance=model.provenance | origin)
        cache, digest = Cache.for_registry(self._settings.models, self._settings.cache_dir), None
        folder.mkdir(exist_ok=True)
        with version_draft_in(folder) as draft:
            write_native(stored, draft, folder / str(base.version))
            if same_rows := has_same_rows(model, base.model):
                hand_on(base.model, stored)
            if same_rows or is_well_within_limits(stored, draft, self._settings.compile_memory_bytes):
                digest = compile_ahead(stored, draft, cache, base.digest)
            base.require_intact()
            if self._state(name, refresh=True).default_version != base.version:  # a copy takes no lock
                raise StaleError(f"Another version of {quoted(name)} has become the default. Send the edit again.")
            version = add_version(draft, folder, Publication.now(CONTEXT.get().caller.name, request, staged=is_pinned))
        if digest:
            announce(folder / str(version), digest, cache)
        try:
            state = self._state(name, refresh=True)
            self._registry.resolve(name, version)
            if is_pinned:
                pin(folder, version, state)
        except (KernelglassError, OSError) as error:
            remove_version(folder / str(version))
            self._registry.refresh(name)
            if isinstance(error, OSError):
                raise
            raise NotPromotableError(f"The edit was taken back. {error}") from None
        state = self._state(name, refresh=is_pinned)
        if prunes and prune(folder, state):
            self._registry.refresh(name)
        return version

    def _edit(self, name: str, edit: Edit, base: int | None) -> tuple[Reply, bool]:
        request = _fingerprint(edit, base)
        with self.holding(name) as default:
            earlier = _version_made_by(request, self._state(name))
            if earlier == default.version:
                return self._reply(name, earlier), False
            try:
                model = _applied(edit, base, default)
            except (InvalidInputError, StaleError):
                if earlier is None:
                    raise
                return self._reply(name, earlier), False  # it fails because it has been done
            if model is default.model:
                return self._reply(name, default.version), False
            return self._reply(name, self.publish(default, model, request)), True

    def _reply(self, name: str, version: int) -> Reply:
        state = self._state(name)
        is_default = state.default_version == version
        return {"name": name, "version": version, "digest": state.versions[version].digest, "default": is_default}

    def _state(self, name: str, refresh: bool = False) -> ModelState:
        snapshot = (self._registry.refresh(name) if refresh else self._registry).snapshot
        snapshot.choose(name)
        return snapshot.models[name]

    def _folder(self, name: str) -> Path:
        return self._settings.models.absolute() / name


def _applied(edit: Edit, base: int | None, default: Served) -> Model:
    if base not in (None, default.version):
        raise StaleError(
            f"The edit is based on version {base} of {quoted(default.name)}, and the default is version "
            f"{default.version}. Check the edit against that, and send it again."
        )
    model, caller = default.model, CONTEXT.get().caller
    return edited(model, edit, rows_open_to(caller.where, model, edit), hidden_features(default, caller))


def _fingerprint(edit: Edit, base: int | None) -> str:
    """The same for a request that the same key sends again."""
    text = json.dumps([CONTEXT.get().caller.name, base, edit], sort_keys=True, default=vars)
    return f"edit:{hashlib.sha256(text.encode()).hexdigest()}"


def _version_made_by(request: str, state: ModelState) -> int | None:
    """Leaving out those above the default, which were rolled back or never served."""
    made = [
        number
        for number, found in state.versions.items()
        if found.digest and found.publication and found.publication.digest == request
    ]
    return max((number for number in made if number <= state.default_version), default=None)
