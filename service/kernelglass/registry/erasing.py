"""Deleting a model's versions and drafts for good, and the marks that tell an erased version from an unknown one."""

import mmap
import os
import secrets
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from kernelglass.formats.layout import own_files
from kernelglass.registry.writing import DRAFT, GIVEN, flush, given_folder, is_being_written

_MARK = "erased-{}"
_REMAINS = f"{DRAFT}erased-"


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


def dead_drafts(folder: Path, words: Collection[bytes] | None) -> list[Path]:
    """What killed pushes, edits and erasures of this model left behind. With `words`, only what may hold one."""
    inside = [] if folder.is_symlink() else list(folder.glob(f"{DRAFT}*"))
    beside = [draft for draft in folder.parent.glob(f"{DRAFT}*") if (draft / folder.name).is_dir()]
    dead = []
    for draft in inside + beside:
        with suppress(FileNotFoundError):  # its writer has ended meanwhile
            if not draft.is_symlink() and _is_to_go(draft, words):
                dead.append(draft)
    return dead


def _is_to_go(draft: Path, words: Collection[bytes] | None) -> bool:
    if draft.name.startswith(_REMAINS):
        return True
    # Files are listed first, since a writer locks its draft before it puts one there.
    files = [file for file in (draft, *draft.rglob("*")) if file.is_file() and not file.is_symlink()]
    if not files or is_being_written(draft):
        return False
    return words is None or any(_has_any(file, words) for file in files)


def _has_any(file: Path, words: Collection[bytes]) -> bool:
    """A draft may break off anywhere, so it is searched and not read as a model."""
    if not file.stat().st_size:
        return False
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return any(content.find(word) >= 0 for word in words)


def delete_draft(path: Path) -> None:
    """Moved first, so that the next erasure knows the remains if this one is killed."""
    moved = path.rename(path.with_name(f"{_REMAINS}{secrets.token_hex(8)}"))
    if moved.is_dir():
        shutil.rmtree(moved)
    else:
        moved.unlink()
    flush(moved.parent)
