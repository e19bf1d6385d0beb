"""Which registry folder, model and version a path stands for, when it comes without a registry."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kernelglass.errors import ModelFileError
from kernelglass.formats import files_read, holds_estimator, read_model
from kernelglass.formats.file_names import model_name, model_name_of, version_number
from kernelglass.registry.scan import VersionFiles, files_from, is_version, versions_in
from kernelglass.registry.stray_settings import Stray, loose_files, strays_beside, strays_inside


@dataclass(frozen=True)
class Location:
    place: Path
    root: Path
    name: str
    version: int | None  # None for the default version

    @property
    def settings_file(self) -> Path:
        return _settings_file(self.root, self.name)

    def sources(self) -> dict[int, VersionFiles]:
        """The files of each of the model's versions."""
        claims = defaultdict(list)
        with suppress(OSError):  # a model may be readable in a folder that is not
            for path in sorted(self.root.iterdir()):
                if path.name.startswith(self.name) and model_name_of(path) == self.name and not path.is_dir():
                    claims[1].append(path)
        if (self.root / self.name).is_dir():
            for version, path in versions_in(self.root / self.name):
                claims[version].append(path)
        if self.version is not None:
            claims[self.version] = [self.place]
        return {number: files_from(paths, self.root) for number, paths in claims.items()}

    def strays(self) -> list[Stray]:
        """The files that may be meant as the model's settings, and are not read."""
        root, has_own_file = self.root, self.settings_file.exists()
        strays = [*_strays_beside(root, self.name), *strays_inside(root / self.name, has_own_file)]
        if self.place.is_file() and root == self.place.parent and not has_own_file:
            # The folder was taken for a registry, and may instead be one model's.
            names = _names_in(root)
            strays += _strays_beside(root.parent, root.name)
            strays += strays_beside(root.name, loose_files(root, names), names, has_own_file=True)
        return list({stray.place: stray for stray in strays}.values())


def locate(place: Path) -> Location:
    root, name, version = _identify(place)
    if root != place.parent and place.is_file() and _is_joined(place):
        place = place.parent
    return Location(place, root, name, version)


def _identify(place: Path) -> tuple[Path, str, int | None]:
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
                root, name, version = _identify(folder)
                return root, name, 1 if version is None else version
    return folder, name, 1


def _is_joined(file: Path) -> bool:
    """Whether it holds the estimator of a model whose other pieces lie beside it."""
    with suppress(ModelFileError):
        files = files_read(file.parent)
        return len(files) > 1 and holds_estimator(file) and "pieces" in read_model(file.parent).provenance
    return False


def _settings_file(root: Path, name: str) -> Path:
    """Its ending may be in any case."""
    with suppress(OSError):
        found = [entry for entry in os.listdir(root) if entry[:-5] == name and entry.lower().endswith(".toml")]
        return root / max(found, default=f"{name}.toml")
    return root / f"{name}.toml"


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
