"""Deleting a model's old versions, if its settings ask for that."""

import logging
from pathlib import Path

from kernelglass.registry.scan import versions_in
from kernelglass.registry.snapshot import ModelState
from kernelglass.registry.writing import draft_in

logger = logging.getLogger("kernelglass")


def prune(folder: Path, state: ModelState) -> bool:
    """True if a version went. The caller is the folder's `sole_writer`.

    The default stays, and so do a version that waits to be promoted and one without a folder of its own.
    """
    if state.settings.keep_versions is None:
        return False
    others = [
        number for number, found in state.versions.items() if number != state.default_version and not found.staged
    ]
    old = sorted(others, reverse=True)[state.settings.keep_versions - 1 :]
    doomed = [(number, path) for number, path in versions_in(folder) if number in old and path != folder]
    for number, path in doomed:
        try:
            remove_version(path)
        except OSError as error:  # what was published stands
            logger.warning('Version %d of model "%s" cannot be deleted: %s.', number, folder.name, error.strerror)
    return bool(doomed)


def remove_version(path: Path) -> None:
    """It goes whole, by one rename."""
    with draft_in(path.parent) as hidden:
        path.rename(hidden)
