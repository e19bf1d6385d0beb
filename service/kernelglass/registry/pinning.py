"""Making a version the default for every server: one line of `NAME.toml`, whose other lines stay as they are."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import tomlkit

from kernelglass.errors import NotPromotableError
from kernelglass.registry.locating import Location
from kernelglass.registry.publication import PUBLICATION_FILE, read_publication
from kernelglass.registry.scan import read_settings_file
from kernelglass.registry.snapshot import ModelState
from kernelglass.registry.writing import replace_file


def pin(folder: Path, version: int, state: ModelState) -> None:
    """`folder` is the model's, whether or not it has one. The caller is its `sole_writer`."""
    path = Location(folder, folder.parent, folder.name, None).settings_file
    file = read_settings_file(path)
    if isinstance(file.written, str):
        raise NotPromotableError(f"Nothing was changed. {file.written}")
    if file.no_bytes:
        raise NotPromotableError(f"{path.name} is empty, as if its copy had stalled. Write its settings or delete it.")
    if file.written.default_version != version:
        if file.unfinished:  # a line after it would make it look whole
            raise NotPromotableError(f"{path.name} may be cut off at {file.unfinished}. End it with a line break.")
        document = tomlkit.parse(path.read_bytes().decode("utf-8-sig") if file.stamp else "")
        if state.doubts and (file.empty or not file.stamp):
            # A file that sets a key would end the doubt, and so show what the model hides.
            document["explain"] = state.settings.explain
            document["redact"] = "*"
        document["default_version"] = version
        replace_file(path, tomlkit.dumps(document).encode())
    _unstage(folder / str(version))


def _unstage(version_folder: Path) -> None:
    """So that it stays the default if the pin is removed. The pin is in force, so this must not fail the promotion."""
    with suppress(OSError):
        publication = read_publication(version_folder)
        if publication and publication.staged:
            replace_file(version_folder / PUBLICATION_FILE, replace(publication, staged=False).as_bytes())
