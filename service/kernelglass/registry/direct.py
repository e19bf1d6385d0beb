"""One model read in this process, without the cache, under the name, version and settings the service would give it."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from kernelglass.errors import ModelFileError, ModelNotFoundError, SettingsError, VersionNotFoundError
from kernelglass.formats import files_read, holds_estimator, read_model
from kernelglass.formats.file_names import model_name, model_name_of
from kernelglass.registry.feature_names import complaint_about, fitted_to
from kernelglass.registry.identity import steady_digest
from kernelglass.registry.model_settings import ModelSettings, read_settings
from kernelglass.registry.scan import files_from, is_version, versions_in
from kernelglass.registry.snapshot import Served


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
    settings = read_settings(root / f"{name}.toml")
    claims = _claims(root, name)
    if version is not None:
        claims[version] = [place]
    elif not claims:
        raise ModelFileError(f"{place} holds no model file and no numbered version. Give the path of one model.")
    elif (version := settings.default_version) is not None and version not in claims:
        raise VersionNotFoundError(f"{name}.toml sets default_version = {version}, which does not exist.")
    candidates = claims if version is None else {version: claims[version]}
    served = next(_loadable(root, name, candidates, settings))

    models = [served.model]
    if complaint_about(name, settings, models):
        models = [other.model for other in _loadable(root, name, claims, settings)]
    if complaint := complaint_about(name, settings, models):
        raise SettingsError(complaint)
    return served


def _locate(place: Path) -> tuple[Path, str, int | None]:
    """The registry folder, the name and the version that a path stands for; None for the default version."""
    if place.is_dir():
        if is_version(place.name) and all(path == place for _, path in versions_in(place)):
            return place.parent.parent, place.parent.name, int(place.name)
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


def _loadable(root: Path, name: str, claims: dict[int, list[Path]], settings: ModelSettings) -> Iterator[Served]:
    """The versions that load, highest first. If none does, the highest one's error is raised."""
    errors = []
    for version in sorted(claims, reverse=True):
        source = files_from(claims[version], root)
        try:
            if source.problem:
                raise ModelFileError(source.problem)
            with steady_digest(source.path, source.stamp) as digest:
                model = read_model(source.path)
        except ModelFileError as error:
            errors.append(error)
        else:
            yield Served(name, version, digest, model, fitted_to(model, settings))
    if len(errors) == len(claims):
        raise errors[0]
