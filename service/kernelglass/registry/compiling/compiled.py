"""One compiled model in the cache: array files, and a record of the tree of parts and the files' checksums."""

import os
import weakref
import zlib
from pathlib import Path

import numpy as np

from kernelglass.core.parts.store import SMALLEST_MAPPED_BYTES, Save, read_parts, write_parts
from kernelglass.errors import ModelFileError
from kernelglass.model import Model
from kernelglass.registry.compiling.records import read_record, write_record

_RECORD = "entry"

# Large files that had their checksums, each by a stamp that any write to it changes.
Checked = frozenset[tuple[int, ...]]


def write_compiled(model: Model, digest: str, folder: Path, save: Save = np.save) -> None:
    tree = write_parts(model, folder, with_derived=True, save=save)
    checksums = {file.name: _checksum(file) for file in folder.iterdir()}
    write_record(folder / _RECORD, {"digest": digest, "checksums": checksums, "tree": tree})


class CompiledModel:
    """A compiled model, checked and mapped. It outlives the deletion of its folder.

    The files that another process has `checked` are not read through again, unless they have changed since.
    """

    def __init__(self, digest: str, folder: Path, checked: Checked = frozenset()) -> None:
        record = read_record(folder / _RECORD)
        if record is None or record["digest"] != digest:
            raise ModelFileError("its compiled copy is missing or damaged")
        self.digest = digest
        self._mapped_files: list[tuple[int, tuple[int, int]]] = []
        self.checked: Checked = frozenset()
        for name, checksum in record["checksums"].items():
            if (folder / name).stat().st_size >= SMALLEST_MAPPED_BYTES:
                descriptor = os.open(folder / name, os.O_RDONLY)
                weakref.finalize(self, os.close, descriptor).atexit = False
                self._mapped_files.append((descriptor, _last_write(descriptor)))
                status = os.fstat(descriptor)
                stamp = checksum, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
                self.checked |= {stamp}
                if stamp in checked:
                    continue
            if _checksum(folder / name) != checksum:
                raise ModelFileError("its compiled copy is damaged")
        self.model: Model = read_parts(record["tree"], folder, mapped=True)

    def warm_up(self) -> None:
        self.model.warm_up()

    def intact(self) -> bool:
        """False once a mapped file has been written to, which changes the arrays under us. Cheap enough per request."""
        try:
            return all(_last_write(descriptor) == seen for descriptor, seen in self._mapped_files)
        except OSError:
            return False


def _last_write(descriptor: int) -> tuple[int, int]:
    status = os.fstat(descriptor)
    return status.st_size, status.st_mtime_ns


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum
