"""The native artifact: a folder with `manifest.json` and plain array files (CONTRIBUTING.md)."""

import hashlib
import json
import os
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from kernelglass.core.parts import require, verify
from kernelglass.core.parts.store import ARRAY_FILE_NAME, read_parts, write_parts
from kernelglass.errors import KernelglassError, ModelFileError
from kernelglass.formats.limits import MAX_BYTES, MAX_DEPTH, MAX_OBJECTS, past_limit
from kernelglass.formats.native_trial import try_out
from kernelglass.inputs.schema import is_plain
from kernelglass.model import Model

MANIFEST = "manifest.json"
FORMAT = 1
MAX_MANIFEST_BYTES = 256 * 2**20
_LARGE_BYTES = 2**24

_KEYS = {
    "format": int,
    "kind": str,
    "task": str,
    "checksums": dict,
    "features": list,
    "classes": list,
    "provenance": dict,
    "model": dict,
}


def native_files(folder: Path) -> list[Path]:
    """The manifest and the array files. No file is opened, so a folder that is half copied gives what it has."""
    try:
        arrays = sorted(filter(ARRAY_FILE_NAME.fullmatch, os.listdir(folder)))
    except OSError as error:
        raise ModelFileError(f"the folder cannot be read: {error.strerror}.") from error
    return [folder / name for name in (MANIFEST, *arrays)]


class _ArraySaver:
    """Notes each array's checksum. One that the artifact `beside` has too becomes a hard link to its file."""

    def __init__(self, beside: Path | None) -> None:
        self.checksums: dict[str, str] = {}
        self._files: dict[str, Path] = {}  # by checksum
        self.large: dict[str, np.ndarray] = {}
        self._links = beside is not None
        if beside is not None and (beside / MANIFEST).is_file():
            listed = _read_manifest(beside / MANIFEST)["checksums"]
            self._files = {listed[file.name]: file for file in native_files(beside)[1:] if file.name in listed}

    def __call__(self, path: Path, array: np.ndarray) -> None:
        digest = hashlib.sha256()
        np.save(SimpleNamespace(write=digest.update), array)
        checksum = self.checksums[path.name] = f"sha256:{digest.hexdigest()}"
        if array.nbytes >= _LARGE_BYTES and array.flags.c_contiguous:
            self.large[path.name] = array
        try:
            os.link(self._files[checksum], path)
        except (KeyError, OSError):  # not every file system links, nor lets one user link another's file
            np.save(path, array)
            if self._links:
                self._files[checksum] = path


def write_native(model: Model, folder: Path, beside: Path | None = None) -> dict[str, np.ndarray]:
    """Fill an empty folder. The same model always gives the same bytes, and shares what it can with `beside`.

    It returns the large arrays by their files' names, with which `read_native` needs no second copy of them.
    """
    saver = _ArraySaver(beside)
    fields = write_parts(replace(model, provenance={}), folder, with_derived=False, save=saver)["fields"]
    del fields["provenance"]
    manifest = {
        "format": FORMAT,
        "kind": model.kind,
        "task": model.task,
        "checksums": dict(sorted(saver.checksums.items())),
        "features": [feature["fields"] for feature in fields.pop("features")],
        "classes": fields.pop("classes"),
        "provenance": model.provenance,
        "model": fields,
    }
    manifest["checksums"][MANIFEST] = manifest_checksum(manifest)
    (folder / MANIFEST).write_bytes(json.dumps(manifest, indent=2, ensure_ascii=False).encode() + b"\n")
    return saver.large


def listed_sums(folder: Path) -> dict[Path, str]:
    """Each array file's SHA-256, as the manifest gives it."""
    listed = _read_manifest(folder / MANIFEST)["checksums"]
    return {folder / name: checksum.removeprefix("sha256:") for name, checksum in listed.items() if name != MANIFEST}


def manifest_checksum(manifest: dict[str, Any]) -> str:
    """A checksum of the content and not the bytes, so that it outlives a change of line endings or indentation."""
    others = {name: checksum for name, checksum in manifest["checksums"].items() if name != MANIFEST}
    text = json.dumps(manifest | {"checksums": others}, sort_keys=True, separators=(",", ":"))
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def read_native(folder: Path, written: dict[str, np.ndarray] | None = None) -> Model:
    manifest = _read_manifest(folder / MANIFEST)
    arrays = {name: checksum for name, checksum in manifest["checksums"].items() if name != MANIFEST}
    _check_arrays(folder, arrays)
    features = [{"part": "feature", "fields": fields} for fields in manifest["features"]]
    tree = {"part": "model", "fields": manifest["model"] | {"features": features, "classes": manifest["classes"]}}
    try:
        # Read and not mapped: the user may overwrite these files while the model is in use.
        model = read_parts(tree, folder, mapped=False, checked_files=arrays, at_hand=written)
        model = replace(model, provenance=manifest["provenance"])
        with np.errstate(all="ignore"):
            verify(model)
            require((model.kind, model.task) == (manifest["kind"], manifest["task"]), "it is of another kind or task")
            try_out(model)
    except (KernelglassError, MemoryError):
        raise
    except Exception as error:  # parts that are sound alone can fail to fit together in any way
        raise _damaged(f"its parts do not fit together ({error!r:.120})") from error
    return model


def _read_manifest(path: Path) -> dict[str, Any]:
    if _size_of(path) > MAX_MANIFEST_BYTES:
        raise past_limit(f"bytes in {MANIFEST}", MAX_MANIFEST_BYTES)
    try:
        content = path.read_bytes()
        if content.count(b"{") + content.count(b"[") > MAX_OBJECTS:
            raise past_limit(f"objects in {MANIFEST}", MAX_OBJECTS)
        manifest = json.loads(content)
    except OSError as error:
        raise _unreadable(path, error) from error
    except RecursionError:
        raise past_limit("levels of nesting", MAX_DEPTH) from None
    except ValueError as error:
        raise _damaged(f"{MANIFEST} is cut short or is not JSON ({error!s:.120})") from error
    number = manifest.get("format") if isinstance(manifest, dict) else None
    if type(number) is not int or not 1 <= number < 10**9:
        raise ModelFileError(f"{MANIFEST} has no format number, so kernelglass did not write it. Remove or replace it.")
    if number > FORMAT:
        raise ModelFileError(
            f"the artifact has format {number}, and this kernelglass reads up to format {FORMAT}. Upgrade kernelglass."
        )
    for key, kind in _KEYS.items():
        if not isinstance(manifest.get(key), kind):
            raise _damaged(f'"{key}" in {MANIFEST} is missing or of the wrong type')
    _check_plain(manifest)
    if manifest["checksums"].get(MANIFEST) != manifest_checksum(manifest):
        raise _damaged(f"{MANIFEST} does not have its checksum, so it was changed after it was written")
    return manifest


def _check_plain(manifest: dict[str, Any]) -> None:
    """Much of a manifest ends up in replies, which are strict JSON."""
    level: list[Any] = [manifest]
    for _ in range(MAX_DEPTH):
        below: list[Any] = []
        for value in level:
            if isinstance(value, dict):
                below += (*value, *value.values())
            elif isinstance(value, list):
                below += value
            elif value is not None and not is_plain(value):
                raise _damaged(f"{MANIFEST} holds a number or a text that strict JSON cannot")
        level = below
    if level:
        raise past_limit("levels of nesting", MAX_DEPTH)


def _check_arrays(folder: Path, checksums: dict[str, Any]) -> None:
    for name in checksums:
        if not ARRAY_FILE_NAME.fullmatch(name):
            raise _damaged(f"{name!r:.80} is not the name of an array file in the model's folder")
    if sum(_size_of(folder / name) for name in checksums) > MAX_BYTES:
        raise past_limit("bytes", MAX_BYTES)
    for name, checksum in checksums.items():
        try:
            if _file_checksum(folder / name) != checksum:
                raise _damaged(f"{name} does not have its checksum, so it is cut short or was changed")
        except OSError as error:
            raise _unreadable(folder / name, error) from error


def _size_of(path: Path) -> int:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise _unreadable(path, error) from error
    if not path.is_file():  # reading a pipe or a device might never end
        raise _damaged(f"{path.name} is not a regular file")
    return size


def _file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()


def _unreadable(path: Path, error: OSError) -> ModelFileError:
    return ModelFileError(f"{path.name:.120} cannot be read: {error.strerror}. Copy the artifact's whole folder.")


def _damaged(complaint: str) -> ModelFileError:
    return ModelFileError(f"the artifact is damaged: {complaint}. Copy or publish it again.")
