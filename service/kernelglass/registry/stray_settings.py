"""Files that look meant as a model's settings and are not read, since they are misplaced or nearly named."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path

from kernelglass.errors import SettingsError
from kernelglass.formats.file_names import model_name
from kernelglass.registry.model_settings import LARGEST_FILE_BYTES, ModelSettings, read_table, settings_from
from kernelglass.tables.spelling import loose_name

_TOML = re.compile(r"\.(toml|tml|tom|tmol|toaml)(?![a-z])", re.IGNORECASE)
_OTHER_ENDING = re.compile(r"\.(txt|ya?ml|json|ini|cfg|conf)$", re.IGNORECASE)
_BACKUP = re.compile(r"(~|\.(bak|old|orig|save|example|sample))$", re.IGNORECASE)
_HIDING_KEY = re.compile(rb"""\bredact\w*["']?\s*[=:]|\bexplain["']?\s*[=:]\s*["']?false""", re.IGNORECASE)
_EXPLAIN_OFF = re.compile(rb"""^[\s{]*["']?explain["']?\s*[=:]\s*["']?false""", re.IGNORECASE | re.MULTILINE)
_FOR_ANY_MODEL = {"settings", "config", "kernelglass", "model", "models", "name"}
_LEAST_LIKENESS = 0.8


@dataclass(frozen=True)
class Stray:
    place: str  # within the registry folder
    hides: ModelSettings  # the most that it may be meant to hide


def find_strays(root: Path, names: Collection[str], with_own_file: Collection[str]) -> dict[str, list[Stray]]:
    """For each of the registry's models that has any."""
    loose, found = loose_files(root, names), {}
    for name in names:
        has_own_file = name in with_own_file
        if strays := [*strays_beside(name, loose, names, has_own_file), *strays_inside(root / name, has_own_file)]:
            found[name] = strays
    return found


def loose_files(root: Path, names: Collection[str]) -> list[Path]:
    """The files in the registry folder that may hold settings, less the own file of each model in `names`."""
    files = _candidates(root)
    return [file for file in files if not (file.suffix.lower() == ".toml" and file.stem in names)]


def strays_beside(name: str, loose: list[Path], names: Collection[str], has_own_file: bool) -> Iterator[Stray]:
    """Of the `loose` files, those that are nearly this model's. One that bears another model's name is that one's."""
    for file in loose:
        subject = _subject(file.name)
        if has_own_file and _BACKUP.search(file.name):
            continue
        if subject in names and subject != name:
            continue
        if _plain(subject) == _plain(name):
            yield from _stray(file, file.name, by_name=True)
        elif not has_own_file and _resembles(subject, name):
            yield from _stray(file, file.name, by_name=False)


def strays_inside(folder: Path, has_own_file: bool) -> Iterator[Stray]:
    """Those in a model's folder and in the folders inside it."""
    places = [folder]
    with suppress(OSError), os.scandir(folder) as entries:
        places += sorted(folder / entry.name for entry in entries if entry.is_dir() and entry.name[0] != ".")
    for place in places:
        for file in _candidates(place):
            subject = _subject(file.name)
            by_name = _plain(subject) == _plain(folder.name)
            is_likely = _TOML.search(file.name) or by_name or _resembles(subject, folder.name)
            if is_likely and file.name != "pyproject.toml" and not (has_own_file and _BACKUP.search(file.name)):
                yield from _stray(file, file.relative_to(folder.parent).as_posix(), by_name=by_name)


def _candidates(folder: Path) -> list[Path]:
    try:
        names = [name for name in os.listdir(folder) if _TOML.search(name) or _OTHER_ENDING.search(name)]
    except OSError:
        return []
    return [folder / name for name in sorted(names) if not name.startswith(".")]


@lru_cache(maxsize=8192)
def _subject(file_name: str) -> str:
    """The model that a file is named after: "churn" for churn.toml.txt and for churn.joblib.toml."""
    stem = _OTHER_ENDING.sub("", _TOML.split(file_name)[0])
    return model_name(stem) or stem


@lru_cache(maxsize=8192)
def _plain(name: str) -> str:
    return loose_name(name.replace("-", "_"))


@lru_cache(maxsize=8192)  # the registry asks twice a second
def _resembles(subject: str, name: str) -> bool:
    is_extended = re.match(rf"{re.escape(name)}[\W_]", subject, re.IGNORECASE)  # churn (1), churn_settings
    likeness = SequenceMatcher(None, _plain(subject), _plain(name)).ratio()
    return bool(is_extended) or subject.lower() in _FOR_ANY_MODEL or likeness >= _LEAST_LIKENESS


def _stray(file: Path, place: str, by_name: bool) -> Iterator[Stray]:
    """A TOML file that bears the model's name counts whatever it holds, and any other only if it speaks of hiding."""
    try:
        status = file.stat()
    except OSError:
        hides = None
    else:
        hides = _hiding_in(file, status.st_size, status.st_ctime_ns)
    if hides is None and by_name and _TOML.search(file.name):
        hides = ModelSettings(redact="*")
    if hides is not None:
        yield Stray(place if place.isprintable() else ascii(place), hides)


@lru_cache(maxsize=8192)
def _hiding_in(file: Path, size: int, changed: int) -> ModelSettings | None:
    """What it would hide, remembered for each state of the file. None if nothing in it reads as a setting."""
    if size > LARGEST_FILE_BYTES or not file.is_file():
        return None
    with suppress(SettingsError):
        if table := read_table(file):
            written = settings_from(table)
            return ModelSettings(explain=written.explain, redact=written.redact)
    with suppress(OSError):
        text = file.read_bytes().replace(b"\0", b"")  # Notepad may save as UTF-16
        if _HIDING_KEY.search(text):
            return ModelSettings(explain=not _EXPLAIN_OFF.search(text), redact="*")
    return None
