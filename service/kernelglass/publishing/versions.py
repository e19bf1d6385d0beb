"""Writing a model's next version. It is built under a hidden name and appears, whole, by one rename."""

import errno
import os
import re
import secrets
import shutil
import stat
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from kernelglass import __version__
from kernelglass.core.drafts import draft_at
from kernelglass.errors import SettingsError
from kernelglass.formats.file_names import model_name, model_name_of
from kernelglass.formats.native import read_native, write_native
from kernelglass.inputs.notes import quoted
from kernelglass.model import Model
from kernelglass.registry.scan import is_version, versions_in

_NAME = re.compile(r"[^\W_]([\w.-]{0,58}\w)?")
_DRAFT = ".publishing-"
_GIVEN = ".versions"  # holds an empty file NAME/NUMBER for each version published, which outlives the version
_ABANDONED_AFTER_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Published:
    """The version that `publish` wrote. `path` is its folder."""

    name: str
    version: int
    path: Path


def check_name(name: object) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise SettingsError(
            f"{quoted(name)} cannot name a model. Use up to 60 letters and digits, with -, _ or . between them."
        )
    if model_name(name) or name.lower().endswith(".toml"):
        raise SettingsError(f"{quoted(name)} cannot name a model, since it ends like a file. Leave the ending out.")


def write_version(model: Model, name: str, models: Path) -> Published:
    """Safe against other publishers, and against being killed at any point."""
    check_name(name)
    folder = models.expanduser() / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_drafts(folder)
        with draft_at(folder / f"{_DRAFT}{secrets.token_hex(8)}") as draft:
            draft.mkdir()
            write_native(replace(model, provenance=model.provenance | {"kernelglass_version": __version__}), draft)
            read_native(draft)  # what would not load must not become a version
            for path in (*draft.iterdir(), draft):
                _flush(path)
            version = _rename_to_next_version(draft, folder)
        _remember(folder, version)
        _flush(folder)
    except OSError as error:
        reason = error.strerror or "the disk may be full"
        raise SettingsError(f'Cannot write to "{folder}": {reason}. Name another models folder, or fix it.') from error
    return Published(name, version, folder / str(version))


def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(f"{_DRAFT}*"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                # Moved first, so that a publisher that was only asleep fails instead of publishing the remains.
                shutil.rmtree(draft.rename(draft.with_name(f"{draft.name}-abandoned")))


def _rename_to_next_version(draft: Path, folder: Path) -> int:
    taken = [version for version, _ in versions_in(folder)]
    with suppress(FileNotFoundError, NotADirectoryError):
        taken += [int(number) for number in os.listdir(folder.parent / _GIVEN / folder.name) if is_version(number)]
    if any(model_name_of(path) == folder.name and not path.is_dir() for path in folder.parent.iterdir()):
        taken.append(1)
    version = max(taken, default=0) + 1
    while True:
        try:
            # A rename never replaces a folder that holds files, so of two publishers only one gets a number.
            draft.rename(folder / str(version))
            return version
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOTDIR):
                raise
            version += 1


def _remember(folder: Path, version: int) -> None:
    """The version is already in place, so a failure here must not look like a failure to publish."""
    given = folder.parent / _GIVEN / folder.name
    try:
        registry_mode = folder.parent.stat().st_mode
        for each in (given.parent, given):
            with suppress(FileExistsError):
                each.mkdir()
                if registry_mode & (stat.S_IWGRP | stat.S_IWOTH):
                    each.chmod(registry_mode)  # whoever may add a model may add to these, which hold only numbers
        (given / str(version)).touch()
        for each in (given, given.parent, folder.parent):
            _flush(each)
    except OSError as error:
        warnings.warn(
            f'Version {version} is published, but cannot be noted in "{given}": {error.strerror}. '
            "If it is deleted, its number may be given again. Make that folder writable.",
            stacklevel=1,
        )


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network file systems cannot flush a folder
            raise
    finally:
        os.close(descriptor)
