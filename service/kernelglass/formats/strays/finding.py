"""Where strays may lie, and whose they are. The registry asks twice a second, so no file is read through."""

import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from pathlib import Path

from kernelglass.formats.file_names import is_version_folder, model_name, model_name_of
from kernelglass.formats.strays.step_files import Kind, StepFile, may_be_step_file, name_words, names_a_step, steps_in

_DEEPEST = 2
_MOST_LOOKED_INTO = 50  # in a folder of more such files, which are data, only names count
_PUT_ASIDE = re.compile(r"(?i)v?[\d.]+|(.*[\W_])?(old|backups?|bak|archived?|previous|unused|folds?|venv)([\W_\d].*)?")


class Tie(Enum):
    INSIDE = auto()  # in the version's folder, or in a subfolder
    NAMED = auto()  # outside it, but named after the model or in the folder of its versions
    NEARBY = auto()  # beside a lone file, and nothing says whose it is


@dataclass(frozen=True)
class Stray:
    path: Path
    kind: Kind
    tie: Tie
    loose: bool = False  # it lies among several models, so its folder does not say whose it is


@dataclass(frozen=True)
class _Listing:
    files: tuple[Path, ...] = ()  # those that may be preprocessing
    folders: tuple[Path, ...] = ()
    step_folders: tuple[Path, ...] = ()
    models: frozenset[frozenset[str]] = frozenset()  # the words of each name that may be a model's


def strays_near(path: Path) -> list[Stray]:
    """The strays around a model file or a version's folder, whether or not the model needs them."""
    if not path.is_dir():
        return list(_around_file(path))
    path = Path(os.path.abspath(path)) if path.name in ("", "..") else path
    home = path.parent if is_version_folder(path) else path
    words = name_words(home.name)
    found = [Stray(file.path, file.kind, Tie.INSIDE) for file in _within(path, words)]
    if home != path:
        found += [Stray(file.path, file.kind, Tie.NAMED) for file in _within(home, words)]
    return found + [stray for stray in _loose(home.parent, words) if stray.tie is Tie.NAMED]


def is_only_model(path: Path) -> bool:
    """Whether no other file in its folder may be a model. One in a folder of its own takes no unnamed loose file."""
    names = (model_name_of(file) for file in path.parent.iterdir() if file != path and file.is_file())
    return all(names_a_step(name) for name in names if name and not name.startswith("."))


def _around_file(path: Path) -> Iterator[Stray]:
    words = name_words(model_name(path.name) or path.stem)
    yield from (stray for stray in _loose(path.parent, words) if stray.path != path)
    for folder in _listing(path.parent).step_folders:
        yield from (Stray(file.path, file.kind, Tie.NEARBY) for file in _within(folder, words, among_steps=True))


def _loose(folder: Path, words: frozenset[str]) -> Iterator[Stray]:
    """The files of `folder` that may belong to the model whose name has these words, among the models there."""
    listing = _listing(folder)
    for file in _step_files(listing):
        if file.owner == words:
            yield Stray(file.path, file.kind, Tie.NAMED, loose=True)
        elif file.owner and file.owner in listing.models:
            continue
        elif file.owner and any(file.owner < other for other in listing.models):
            if file.owner < words:
                yield Stray(file.path, file.kind, Tie.NEARBY, loose=True)
        elif not (file.hinted and file.owner):
            yield Stray(file.path, file.kind, Tie.NEARBY, loose=True)


def _within(folder: Path, words: frozenset[str], depth: int = 0, *, among_steps: bool = False) -> Iterator[StepFile]:
    listing = _listing(folder, every_file=among_steps)
    yield from (file for file in _step_files(listing, among_steps) if not file.hinted or file.owner <= words)
    for inner in listing.folders if depth < _DEEPEST else ():
        if not _PUT_ASIDE.fullmatch(inner.name):
            yield from _within(inner, words, depth + 1, among_steps=among_steps or inner in listing.step_folders)


def _is_for_steps(folder_name: str) -> bool:
    """True of preprocessing/ and encoders/, but not of preprocessed/, which holds data."""
    return names_a_step(folder_name) and not name_words(folder_name) and not folder_name.lower().endswith("ed")


def _step_files(listing: _Listing, among_steps: bool = False) -> Iterator[StepFile]:
    return (step for path in listing.files for step in steps_in(path, among_steps=among_steps))


def _listing(folder: Path, *, every_file: bool = False) -> _Listing:
    """Each lone model asks about the same folder twice a second, so a folder at rest is listed once."""
    try:
        status = folder.stat()
        # A second change within one tick of the file system's clock would leave the folder's time as it is.
        tick = 2.0 if status.st_ctime_ns % 10**9 == 0 else 0.02
        if abs(time.time() - status.st_ctime) < tick:
            return _list(folder, every_file)
        return _list_once(folder, every_file, status.st_ino, status.st_ctime_ns)
    except OSError:
        return _Listing()  # a model may be readable in a folder that is not


@lru_cache(maxsize=8192)
def _list_once(folder: Path, every_file: bool, *version: int) -> _Listing:
    return _list(folder, every_file)


def _list(folder: Path, every_file: bool) -> _Listing:
    with os.scandir(folder) as entries:
        is_folder = {entry.name: os.path.isdir(entry) for entry in entries if not entry.name.startswith(".")}
    folders = sorted(name for name in is_folder if is_folder[name])
    files = sorted(name for name in is_folder if not is_folder[name])
    models = [name for name in (model_name_of(folder / file) for file in files) if name and not names_a_step(name)]
    suspects = [name for name in files if every_file or may_be_step_file(name)]
    if len(suspects) > _MOST_LOOKED_INTO:
        suspects = list(filter(names_a_step, suspects))
    return _Listing(
        tuple(folder / name for name in suspects),
        tuple(folder / name for name in folders),
        tuple(folder / name for name in folders if _is_for_steps(name)),
        frozenset(map(name_words, [*models, *folders])),
    )
