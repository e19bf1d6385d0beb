"""What a worker that replaces another takes over, since the registry folder may no longer hold it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from kernelglass.errors import ModelFileError
from kernelglass.registry.compiling.compiled import CompiledModel
from kernelglass.registry.holdings import HeldModel, HeldVersion, Loaded
from kernelglass.registry.model_settings import settings_from
from kernelglass.registry.piece_files import PieceFiles
from kernelglass.registry.scan import FolderContents, SettingsFile, VersionFiles, VersionKey


def hand_over(models: dict[str, HeldModel], device: int | None) -> dict[str, Any]:
    serving = {name: _describe(model) for name, model in models.items() if model.serving is not None}
    changed = {held.source.stamp: held.changed_at for model in models.values() for held in model.versions.values()}
    return {"device": device, "models": serving, "changed": changed}


def take_over(
    record: dict[str, Any], mapped: Callable[[str], CompiledModel]
) -> tuple[dict[str, HeldModel], FolderContents]:
    """The last good copies and settings, and a folder that would give them."""
    models, sources, files = {}, {}, {}
    for name, known in record.get("models", {}).items():
        settings = settings_from(known["settings"])
        model = models[name] = HeldModel(name, settings=settings, serving=known["default"])
        files[name] = SettingsFile(settings)
        for number, fields, good in known["versions"]:
            source = sources[VersionKey(name, number)] = replace(VersionFiles(**fields), path=Path(fields["path"]))
            held = HeldVersion(number, source, record["changed"][source.stamp], error=source.problem)
            model.versions[number] = held
            if good:
                with suppress(OSError, ModelFileError):
                    held.good = Loaded.of(mapped(good["digest"]), number, PieceFiles(**good["files"]))
    return models, FolderContents(sources, files, record.get("device"))


def _describe(model: HeldModel) -> dict[str, Any]:
    assert model.settings
    versions = []
    for number, held in model.versions.items():
        good = held.good and {"digest": held.good.compiled.digest, "files": asdict(held.good.copy.files)}
        versions.append((number, asdict(held.source), good))
    return {"default": model.serving, "settings": asdict(model.settings), "versions": versions}
