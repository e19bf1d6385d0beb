"""One model read in this process, without the cache, under the name, version and settings the service would give it."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from kernelglass.errors import ModelFileError, ModelNotFoundError, SettingsError, VersionNotFoundError
from kernelglass.formats import files_read, holds_estimator, read_model
from kernelglass.formats.file_names import model_name, model_name_of, version_number
from kernelglass.model import Model
from kernelglass.registry.doubts import absent_from, despite_files, for_version, idle_files
from kernelglass.registry.feature_names import complaint_about, unmatched
from kernelglass.registry.identity import steady_digest
from kernelglass.registry.makeup import Makeup
from kernelglass.registry.model_settings import ModelSettings, read_settings, read_table, settings_from
from kernelglass.registry.piece_files import PieceFiles
from kernelglass.registry.rollout import Copy, is_compared, missing_pieces
from kernelglass.registry.scan import VersionFiles, files_from, is_version, rank, versions_in
from kernelglass.registry.snapshot import Served
from kernelglass.registry.stray_settings import Stray, loose_files, strays_beside, strays_inside


class _Read(NamedTuple):
    model: Model
    digest: str
    copy: Copy


def open_path(path: str | os.PathLike[str]) -> Served:
    """Open a model file, a version's folder, or the default version in a model's folder."""
    place = Path(os.path.abspath(os.path.expanduser(path)))
    if not place.exists():
        raise ModelNotFoundError(f"{path} does not exist. Give the path of a model file or of a model's folder.")
    try:
        return _open(place)
    except OSError as error:
        raise ModelFileError(f"{path} cannot be read: {error.strerror}.") from error


def _open(place: Path) -> Served:
    root, name, version = _locate(place)
    if root != place.parent and place.is_file() and _is_joined(place):
        place = place.parent
    settings = read_settings(_settings_file(root, name))
    claims = _claims(root, name)
    if version is not None:
        claims[version] = [place]
    elif not claims:
        raise ModelFileError(f"{place} holds no model file and no numbered version. Give the path of one model.")
    elif (version := settings.default_version) is not None and version not in claims:
        raise VersionNotFoundError(f"{name}.toml sets default_version = {version}, which does not exist.")
    sources = {number: files_from(paths, root) for number, paths in claims.items()}
    chosen = _default(name, sources) if version is None else _read(version, sources[version])

    model = chosen.model
    if complaint_about(name, settings, [model]):
        versions = [each.model for each in _loadable(sources)]
        if complaint := complaint_about(name, settings, versions):
            raise SettingsError(complaint)
    settings, doubts = _hiding(root, name, model)
    if place.is_file() and root == place.parent and not _settings_file(root, name).exists():
        settings, more = despite_files(root.name, settings, _strays_of_folder(root), None)
        doubts += more
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=4)
    return Served(name, chosen.copy.version, chosen.digest, model, settings, doubts=tuple(doubts))


def settings_warnings(folder: Path, model: Model) -> list[str]:
    """Where the settings of the model in `folder` miss this version of it, and why it hides more than they say."""
    root, name = folder.parent, folder.name
    try:
        written = read_settings(_settings_file(root, name))
        _, doubts = _hiding(root, name, model)
        return doubts + idle_files(name, written, _strays(root, name)) + unmatched(name, written, model)
    except (OSError, SettingsError) as error:
        return [str(error)]


def _hiding(root: Path, name: str, model: Model) -> tuple[ModelSettings, list[str]]:
    """The settings of one version, which hide everything when in doubt, and the reasons."""
    file = _settings_file(root, name)
    table = read_table(file)
    is_empty = file.exists() and not table
    settings, notes = despite_files(name, settings_from(table), _strays(root, name), "empty" if is_empty else None)
    versions = [model]
    if absent_from(model, settings):
        sources = {number: files_from(paths, root) for number, paths in _claims(root, name).items()}
        versions += [each.model for each in _loadable(sources)]
    settings, doubts = for_version(name, settings, model, versions)
    return settings, notes + doubts


def _settings_file(root: Path, name: str) -> Path:
    """Its ending may be in any case."""
    with suppress(OSError):
        found = [entry for entry in os.listdir(root) if entry[:-5] == name and entry.lower().endswith(".toml")]
        return root / max(found, default=f"{name}.toml")
    return root / f"{name}.toml"


def _strays(root: Path, name: str) -> list[Stray]:
    return [*_strays_beside(root, name), *strays_inside(root / name, _settings_file(root, name).exists())]


def _strays_of_folder(folder: Path) -> list[Stray]:
    """Those named after a folder that was taken for a registry, and may instead be one model's."""
    names = _names_in(folder)
    inside = strays_beside(folder.name, loose_files(folder, names), names, has_own_file=True)
    return [*_strays_beside(folder.parent, folder.name), *inside]


def _strays_beside(root: Path, name: str) -> list[Stray]:
    names = _names_in(root) | {name}
    return list(strays_beside(name, loose_files(root, names), names, _settings_file(root, name).exists()))


def _names_in(root: Path) -> set[str]:
    """Those that may be models', judged without opening a file."""
    try:
        entries = os.listdir(root)
    except OSError:
        return set()
    return {model_name(entry) or entry.removesuffix(".sav").removesuffix(".p") for entry in entries}


def _locate(place: Path) -> tuple[Path, str, int | None]:
    """The registry folder, the name and the version that a path stands for; None for the default version."""
    if place.is_dir():
        # A model may be called v2 as well, so such a name is a version's only if the folder above has settings.
        is_below_model = is_version(place.name) or (place.parent.parent / f"{place.parent.name}.toml").exists()
        version = version_number(place.name) if is_below_model else None
        if version is not None and all(path == place for _, path in versions_in(place)):
            return place.parent.parent, place.parent.name, version
        return place.parent, place.name, None
    name, folder = model_name(place.name) or place.stem, place.parent
    # A path alone does not say whether its folder is a registry or one model's, so judge by the names around it.
    in_model_folder = name == "model" or is_version(folder.name) or (folder.parent / f"{folder.name}.toml").exists()
    if in_model_folder and not (folder / f"{name}.toml").exists():
        with suppress(ModelFileError):
            alone = [file for file in folder.iterdir() if model_name(file.name) and file != place] == []
            if place in files_read(folder) and (alone or _is_joined(place)):
                root, name, version = _locate(folder)
                return root, name, 1 if version is None else version
    return folder, name, 1


def _is_joined(file: Path) -> bool:
    """Whether it holds the estimator of a model whose other pieces lie beside it."""
    with suppress(ModelFileError):
        files = files_read(file.parent)
        return len(files) > 1 and holds_estimator(file) and "pieces" in read_model(file.parent).provenance
    return False


def _claims(root: Path, name: str) -> dict[int, list[Path]]:
    """The paths that stand for each version of a model."""
    claims = defaultdict(list)
    with suppress(OSError):  # a model may be readable in a folder that is not
        for path in sorted(root.iterdir()):
            if path.name.startswith(name) and model_name_of(path) == name and not path.is_dir():
                claims[1].append(path)
    if (root / name).is_dir():
        for version, path in versions_in(root / name):
            claims[version].append(path)
    return dict(claims)


def _default(name: str, sources: dict[int, VersionFiles]) -> _Read:
    """The highest version that loads and is whole. If none loads, the highest one's error is raised."""
    order = _in_order(sources)
    highest = next(_loadable(sources, highest_first=True), None) or _read(order[-1], sources[order[-1]])
    below = {number: sources[number] for number in order[: order.index(highest.copy.version)]}
    if not any(is_compared(highest.copy, PieceFiles.of(source.path)) for source in below.values()):
        return highest
    whole, waiting = None, []
    for each in chain(_loadable(below), [highest]):
        if reason := missing_pieces(name, each.copy, whole.copy if whole else None):
            waiting.append(f'Version {each.copy.version} of model "{name}" is waiting: {reason}')
        else:
            whole, waiting = each, []
    for note in waiting:
        warnings.warn(note, stacklevel=5)
    return whole or highest


def _in_order(sources: dict[int, VersionFiles]) -> list[int]:
    return sorted(sources, key=lambda number: rank(number, sources[number]))


def _loadable(sources: dict[int, VersionFiles], highest_first: bool = False) -> Iterator[_Read]:
    order = _in_order(sources)
    for version in reversed(order) if highest_first else order:
        with suppress(ModelFileError):
            yield _read(version, sources[version])


def _read(version: int, source: VersionFiles) -> _Read:
    if source.problem:
        raise ModelFileError(source.problem)
    with steady_digest(source.path, source.stamp) as digest:
        model = read_model(source.path)
    return _Read(model, digest, Copy(version, PieceFiles.of(source.path), Makeup.of(model)))
