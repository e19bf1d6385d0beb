"""One look at the registry folder: which versions and settings it holds. No model file is read through."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from kernelglass.errors import ModelFileError, SettingsError
from kernelglass.formats.file_names import model_name_of, version_number, why_not_read
from kernelglass.formats.layout import deciding_files, holds_model, holds_only_pieces, is_named_as_piece
from kernelglass.registry.identity import stamp_of
from kernelglass.registry.model_settings import ModelSettings, read_table, settings_from, unfinished_key
from kernelglass.registry.piece_files import stamp_from
from kernelglass.registry.publication import Publication, read_publication

K = TypeVar("K")
V = TypeVar("V")


class VersionKey(NamedTuple):
    name: str
    version: int


@dataclass(frozen=True)
class VersionFiles:
    """The file or folder of one version. It has either a stamp or a problem."""

    path: Path
    stamp: str = ""
    problem: str | None = None
    publication: Publication | None = None


def rank(number: int, source: VersionFiles) -> tuple[bool, int]:
    """The order of versions. A release such as v0.1.0 has a large number, but comes before all numbered ones."""
    name = source.path.name
    return is_version(name) or version_number(name) != number, number


@dataclass(frozen=True)
class SettingsFile:
    """As made with no arguments, it stands for a file that is not there."""

    written: ModelSettings | str = field(default_factory=ModelSettings)  # or why the file was refused
    stamp: str = ""
    empty: bool = False  # it sets no key, as when a copy has stalled
    no_bytes: bool = False  # not even comments, which may be keys that somebody switched off
    unfinished: str | None = None  # the key that was left out, since its number may be cut off


@dataclass(frozen=True)
class FolderContents:
    sources: dict[VersionKey, VersionFiles] = field(default_factory=dict)
    settings: dict[str, SettingsFile] = field(default_factory=dict)
    device: int | None = None
    passed_over: tuple[str, ...] = ()  # each file that looks like a model and is not read, with the reason


def scan(root: Path, earlier: FolderContents) -> FolderContents:
    """Raises OSError if `root` cannot be read. If one model's folder cannot, its `earlier` versions get a problem."""
    device, entries = root.stat().st_dev, _visible(root)
    if not entries and earlier.sources and device != earlier.device:
        raise OSError(0, "It is no longer mounted")
    claims: dict[VersionKey, list[Path]] = defaultdict(list)
    sources: dict[VersionKey, VersionFiles] = {}
    settings: dict[str, SettingsFile] = {}
    for entry in entries:
        path = root / entry.name
        try:
            if entry.is_dir():
                for version, place in versions_in(path):
                    claims[VersionKey(_printable(entry.name), version)].append(place)
            elif entry.name.lower().endswith(".toml"):
                settings[_printable(path.stem)] = read_settings_file(path)
            elif name := model_name_of(path):
                claims[VersionKey(_printable(name), 1)].append(path)
        except OSError as error:
            name = _printable(entry.name)
            unreadable = VersionFiles(path, problem=describe_failure(error, path, root))
            for key in [key for key in earlier.sources if key.name == name] or [VersionKey(name, 1)]:
                sources[key] = unreadable
    sources.update({key: files_from(paths, root) for key, paths in claims.items()})
    return FolderContents(sources, settings, device, tuple(_passed_over(root, claims)))


def _passed_over(root: Path, claims: dict[VersionKey, list[Path]]) -> Iterator[str]:
    reasons: dict[Path, str | None] = {}
    places = {path for paths in claims.values() for path in paths}
    folders, read = [root], set[str]()
    for folder in folders:
        with suppress(OSError, ModelFileError):
            read.update(map(str, deciding_files(folder) if folder in places else ()))
            for entry in _visible(folder):
                if entry.path in read:
                    continue
                path = folder / entry.name
                if entry.is_dir():
                    folders += [path] if len(path.relative_to(root).parts) <= 2 else []
                elif path in places:
                    continue
                elif folder not in places and folder.parent == root and is_named_as_piece(path):
                    reasons[path] = "a piece is joined only inside a version's own folder."
                elif folder not in places and model_name_of(path):
                    reasons[path] = "a model lies in NAME/ or in NAME/NUMBER/, and no deeper. Move it there."
                else:
                    reasons[path] = why_not_read(path)
    return (passed_over_note(path, reason, root) for path, reason in sorted(reasons.items()) if reason)


def passed_over_note(path: Path, reason: str, root: Path) -> str:
    return _printable(f"{path.relative_to(root).as_posix()} was passed over: {reason}")


def versions_in(folder: Path) -> Iterator[tuple[int, Path]]:
    numbers = set()
    for entry in _visible(folder):
        if (number := version_number(entry.name)) is not None and entry.is_dir():
            numbers.add(number)
            yield number, folder / entry.name
    # A scaler beside 1/ is no second version 1. The versions that lack it fail by its name.
    if holds_model(folder) and not (1 in numbers and holds_only_pieces(folder)):
        yield 1, folder


def is_version(name: str) -> bool:
    """Whether it is a plain number, as opposed to a release such as v1.2."""
    return name.isdigit() and version_number(name) is not None


def files_from(claimants: list[Path], root: Path) -> VersionFiles:
    """`claimants` are all the paths that stand for one name and version. There should be only one."""
    path = claimants[0]
    if len(claimants) > 1:
        names = " and ".join(_printable(claimant.relative_to(root).as_posix()) for claimant in claimants)
        return VersionFiles(path, problem=f"{names} claim the same name and version. Remove or rename all but one.")
    try:
        return VersionFiles(path, stamp_of(path), publication=read_publication(path))
    except (OSError, ModelFileError) as error:
        return VersionFiles(path, problem=describe_failure(error, path, root))


def settle(accepted: FolderContents, previous: FolderContents, current: FolderContents) -> FolderContents:
    """Accept a change only once two scans in a row agree on it, so that a copy in progress changes nothing."""
    # A new settings file cannot wait: its model must not be served before its `redact` is.
    settings = current.settings | _agreed(accepted.settings, previous.settings, current.settings)
    sources = _agreed(accepted.sources, previous.sources, current.sources)
    passed_over = (current if previous.passed_over == current.passed_over else accepted).passed_over
    return FolderContents(sources, settings, current.device, passed_over)


def describe_failure(reason: Exception | str, path: Path, root: Path) -> str:
    """Why `path` does not load, fit to show to clients: it names places within the registry only."""
    text = f"it cannot be read: {reason.strerror}." if isinstance(reason, OSError) else str(reason)
    for prefix in sorted({str(root), os.path.realpath(root)} - {os.sep}, key=len, reverse=True):
        text = text.replace(prefix + os.sep, "")
    place = path.relative_to(root).as_posix()
    return _printable(text if text.startswith(place + ":") else f"{place}: {text}")


def _agreed(accepted: dict[K, V], previous: dict[K, V], current: dict[K, V]) -> dict[K, V]:
    agreed = {}
    for key in accepted | current:
        chosen = current if previous.get(key) == current.get(key) else accepted
        if key in chosen:
            agreed[key] = chosen[key]
    return agreed


def read_settings_file(path: Path) -> SettingsFile:
    if not os.path.lexists(path):
        return SettingsFile()
    try:
        table = read_table(path)
        unfinished = unfinished_key(path.read_bytes())
        status = path.stat()  # after reading, so that new content never has an old stamp
    except OSError as error:
        return SettingsFile(describe_failure(error, path, path.parent), "refused")
    except SettingsError as error:
        return SettingsFile(_printable(str(error)), "refused")
    written = settings_from({key: value for key, value in table.items() if key != unfinished})
    return SettingsFile(written, stamp_from(status), not table, status.st_size == 0, unfinished)


def _visible(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        # lost+found sits, unreadable, at the top of most volumes.
        shown = [entry for entry in entries if not entry.name.startswith(".") and entry.name != "lost+found"]
    return sorted(shown, key=lambda entry: entry.name)


def _printable(text: str) -> str:
    """A file name may hold line breaks, or bytes that JSON cannot carry."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
