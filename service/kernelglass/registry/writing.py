"""All writing to the registry folder. What is new is built under a hidden name and appears, whole, by one rename."""

import errno
import fcntl
import os
import re
import secrets
import shutil
import stat
import time
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from kernelglass.core.drafts import draft_at
from kernelglass.core.quoting import quoted
from kernelglass.errors import SettingsError
from kernelglass.formats.file_names import model_name, model_name_of
from kernelglass.registry.publication import PUBLICATION_FILE, Publication
from kernelglass.registry.scan import is_version, versions_in

_NAME = re.compile(r"[^\W_]([\w.-]{0,58}\w)?")
DRAFT = ".publishing-"
GIVEN = ".versions"  # holds an empty file NAME/NUMBER for each version published, which outlives the version
_UPLOADS = ".uploads"  # a lock's name, which no model can have
_ABANDONED_AFTER_SECONDS = 24 * 3600


def check_name(name: object) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise SettingsError(
            f"{quoted(name)} cannot name a model. Use up to 60 letters and digits, with -, _ or . between them."
        )
    if model_name(name) or name.lower().endswith(".toml"):
        raise SettingsError(f"{quoted(name)} cannot name a model, since it ends like a file. Leave the ending out.")


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A hidden name for a file or folder, which is removed at the end unless it has been renamed."""
    _remove_abandoned_drafts(folder)
    with draft_at(folder / f"{DRAFT}{secrets.token_hex(8)}") as draft:
        yield draft


@contextmanager
def version_draft_in(folder: Path) -> Iterator[Path]:
    """An empty hidden folder, locked for as long as its writer lives."""
    with draft_in(folder) as draft:
        draft.mkdir()
        with _opened(draft) as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield draft


def is_being_written(draft: Path) -> bool:
    with _opened(draft) as descriptor:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(f"{DRAFT}*"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                # Moved first, so that a publisher that was only asleep fails instead of publishing the remains.
                shutil.rmtree(draft.rename(draft.with_name(f"{draft.name}-abandoned")))


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Wait for every other push and promotion of this model, in any process. A holder that dies lets go."""
    lock = given_folder(folder) / "lock"
    with lock.open("ab") as file:
        with suppress(PermissionError):  # it is another user's, who has done this
            lock.chmod(folder.parent.stat().st_mode & 0o666)
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def sole_upload_reader(root: Path) -> AbstractContextManager[None]:
    """Wait until no other push is being read, since each takes a child process with all the memory that it may."""
    return sole_writer(root / _UPLOADS)


def add_version(draft: Path, folder: Path, publication: Publication) -> int:
    """Make `draft` the next version in a model's `folder`. Safe against other writers, and against being killed."""
    for path in draft.rglob("*"):
        flush(path)
    version = next_version(folder)
    while not _rename_to(draft, folder, replace(publication, version=version)):
        version += 1
    _remember(folder, version)
    flush(folder)
    return version


def replace_file(file: Path, content: bytes) -> None:
    """A reader gets the old content or the new. A link stays a link, and the file keeps its permissions."""
    file = file.resolve()
    with draft_in(file.parent) as draft:
        draft.write_bytes(content)
        if file.exists():
            shutil.copymode(file, draft)
            with suppress(PermissionError):  # only a member may give a file to a group
                os.chown(draft, -1, file.stat().st_gid)
        flush(draft)
        draft.replace(file)
    flush(file.parent)


def next_version(folder: Path) -> int:
    taken = [version for version, _ in versions_in(folder)] if folder.is_dir() else []
    with suppress(FileNotFoundError, NotADirectoryError):
        taken += [int(number) for number in os.listdir(folder.parent / GIVEN / folder.name) if is_version(number)]
    if any(model_name_of(path) == folder.name and not path.is_dir() for path in folder.parent.iterdir()):
        taken.append(1)
    return max(taken, default=0) + 1


def _rename_to(draft: Path, folder: Path, publication: Publication) -> bool:
    """False if the number is taken. A rename never replaces a folder that holds files, so only one writer gets it."""
    (draft / PUBLICATION_FILE).write_bytes(publication.as_bytes())
    flush(draft / PUBLICATION_FILE)
    flush(draft)
    try:
        draft.rename(folder / str(publication.version))
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOTDIR):
            raise
        return False
    return True


def given_folder(folder: Path) -> Path:
    given = folder.parent / GIVEN / folder.name
    registry_mode = folder.parent.stat().st_mode
    for each in (given.parent, given):
        with suppress(FileExistsError):
            each.mkdir()
            if registry_mode & (stat.S_IWGRP | stat.S_IWOTH):
                each.chmod(registry_mode)  # whoever may add a model may add to these, which hold only numbers
    return given


def _remember(folder: Path, version: int) -> None:
    """The version is already in place, so a failure here must not look like a failure to publish."""
    given = folder.parent / GIVEN / folder.name
    try:
        (given_folder(folder) / str(version)).touch()
        for each in (given, given.parent, folder.parent):
            flush(each)
    except OSError as error:
        warnings.warn(
            f'Version {version} is published, but cannot be noted in "{given}": {error.strerror}. '
            "If it is deleted, its number may be given again. Make that folder writable.",
            stacklevel=1,
        )


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network file systems cannot flush a folder
            raise
    finally:
        os.close(descriptor)
