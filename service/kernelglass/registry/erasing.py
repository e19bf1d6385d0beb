"""Deleting a model's versions and drafts for good, and the marks that tell an erased version from an unknown one."""

import os
import secrets
import shutil
from pathlib import Path

from kernelglass.formats.layout import own_files
from kernelglass.registry.writing import DRAFT, GIVEN, flush, given_folder

_MARK = "erased-{}"


def was_erased(folder: Path, version: int) -> bool:
    """`folder` is the model's, here and below."""
    return os.path.exists(folder.parent / GIVEN / folder.name / _MARK.format(version))


def erased_digests(folder: Path) -> set[str]:
    return {mark.read_text() for mark in (folder.parent / GIVEN / folder.name).glob(_MARK.format("*"))}


def is_linked(path: Path, root: Path) -> bool:
    """Whether some of a version's files are reached by a link, so that deleting them would leave their content."""
    real_root = root.resolve()
    return any(file.resolve() != real_root / file.relative_to(root) for file in own_files(path))


def delete_version(folder: Path, version: int, path: Path, digest: str) -> None:
    """It vanishes by a rename, and what a killed process leaves of it is a draft. The caller is the `sole_writer`."""
    given = given_folder(folder)
    (given / str(version)).touch()  # so that its number is never given again
    (given / _MARK.format(version)).write_text(digest)
    flush(given)
    if path.parent == folder and path.is_dir():
        delete_draft(path)
        return
    # It has no folder of its own. The file that makes it a version goes last, so that a second run reports the rest.
    for file in reversed(own_files(path)):
        file.unlink()


def drafts_of(folder: Path) -> list[Path]:
    """What pushes, edits and erasures of this model are writing, or left behind when they were killed."""
    inside = [] if folder.is_symlink() else list(folder.glob(f"{DRAFT}*"))
    beside = [draft for draft in folder.parent.glob(f"{DRAFT}*") if (draft / folder.name).is_dir()]
    return [draft for draft in inside + beside if not draft.is_symlink()]


def delete_draft(path: Path) -> None:
    """Moved first, so that a writer that is still alive fails instead of publishing the remains."""
    moved = path.rename(path.with_name(f"{DRAFT}{secrets.token_hex(8)}"))
    if moved.is_dir():
        shutil.rmtree(moved)
    else:
        moved.unlink()
    flush(moved.parent)
