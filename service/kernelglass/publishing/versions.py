"""Writing a model as its next version, a native artifact."""

from dataclasses import dataclass, replace
from pathlib import Path

from kernelglass import __version__
from kernelglass.errors import SettingsError
from kernelglass.formats.native import read_native, write_native
from kernelglass.model import Model
from kernelglass.registry.pruning import prune_unserved
from kernelglass.registry.publication import Publication
from kernelglass.registry.writing import add_version, check_name, version_draft_in


@dataclass(frozen=True)
class Published:
    """The version that `publish` wrote.

    Args:
        name: The model's name.
        version: The version's number.
        path: The version's folder, which `load` opens.
    """

    name: str
    version: int
    path: Path


def write_version(model: Model, name: str, models: Path) -> Published:
    """Safe against other publishers, and against being killed at any point."""
    check_name(name)
    folder = models.expanduser() / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with version_draft_in(folder) as draft:
            stamped = replace(model, provenance=model.provenance | {"kernelglass_version": __version__})
            read_native(draft, write_native(stamped, draft))  # what would not load must not become a version
            version = add_version(draft, folder, Publication.now())
    except OSError as error:
        reason = error.strerror or "the disk may be full"
        raise SettingsError(f'Cannot write to "{folder}": {reason}. Name another models folder, or fix it.') from error
    prune_unserved(folder.absolute())
    return Published(name, version, folder / str(version))
