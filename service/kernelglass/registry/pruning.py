"""Deleting a model's old versions, if its settings ask for that."""

import logging
from pathlib import Path

from kernelglass.errors import KernelglassError, ModelFileError
from kernelglass.registry.direct import state_at
from kernelglass.registry.locating import Location
from kernelglass.registry.publication import read_publication
from kernelglass.registry.scan import read_settings_file, versions_in
from kernelglass.registry.snapshot import ModelState
from kernelglass.registry.writing import draft_in, sole_writer

logger = logging.getLogger("kernelglass")


def prune(folder: Path, state: ModelState) -> bool:
    """True if a version went. The caller is the folder's `sole_writer`.

    The default stays, and so do a version that waits to be promoted and one without a folder of its own.
    """
    keep, default = state.settings.keep_versions, state.default_version
    if keep is None or state.default.error or not state.default.digest or not folder.is_dir():
        return False
    others = [(number, path) for number, path in versions_in(folder) if number != default and not _is_staged(path)]
    others.sort(reverse=True)
    is_ahead = bool(others) and others[0][0] > default  # it was published behind a pin, and waits too
    doomed = [(number, path) for number, path in others[max(keep - 1, is_ahead) :] if path != folder]
    for number, path in doomed:
        try:
            remove_version(path)
        except OSError as error:  # what was published stands
            logger.warning('Version %d of model "%s" cannot be deleted: %s.', number, folder.name, error.strerror)
    return bool(doomed)


def prune_unserved(folder: Path) -> None:
    """`prune` for a process that has no registry to ask for the model's state."""
    location = Location(folder, folder.parent, folder.name, None)
    written = read_settings_file(location.settings_file).written
    if isinstance(written, str) or written.keep_versions is None:
        return
    try:
        with sole_writer(folder):
            prune(folder, state_at(location))
    except (OSError, KernelglassError) as error:  # what was published stands
        logger.warning('The old versions of model "%s" cannot be deleted: %s', folder.name, error)


def _is_staged(path: Path) -> bool:
    try:
        publication = read_publication(path)
    except (OSError, ModelFileError):
        return True  # for all that is known
    return publication is not None and publication.staged


def remove_version(path: Path) -> None:
    """It goes whole, by one rename."""
    with draft_in(path.parent) as hidden:
        path.rename(hidden)
