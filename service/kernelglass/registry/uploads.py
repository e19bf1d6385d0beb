"""From the bytes of a push to a version's folder. They are a model file, or a zip of that folder."""

import errno
import io
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from kernelglass.core.quoting import quoted
from kernelglass.core.settings import variable_of
from kernelglass.errors import ModelFileError, TooLargeError
from kernelglass.formats.contents import is_libsvm_file
from kernelglass.formats.file_names import model_name
from kernelglass.formats.skops import ZIP_SIGNATURE

_MOST_FILES = 10_000
_DEEPEST = 8
_LONGEST_NAME_BYTES = 255
_LARGEST_INDEX_BYTES = 2**22
_ENCRYPTED = 0x1  # among an entry's flags


def too_large(limit: int, subject: str = "The upload") -> TooLargeError:
    return TooLargeError(
        f"{subject} is larger than {limit:,} bytes. If it is a sound model, raise {variable_of('max_upload_bytes')}."
    )


def unpack(chunks: Iterable[bytes], filename: str | None, folder: Path, limit: int) -> None:
    """Fill the empty `folder`. Neither the upload nor what it expands to may pass `limit`."""
    upload = folder / ".upload"
    with upload.open("xb") as file:
        for chunk in chunks:
            if file.tell() + len(chunk) > limit:
                raise too_large(limit)
            file.write(chunk)
    with upload.open("rb") as file:
        start = file.read(len(ZIP_SIGNATURE))
    if not start:
        raise ModelFileError("The upload is empty. Send a model file as the body (curl: --data-binary @FILE).")
    if start != ZIP_SIGNATURE:
        upload.rename(folder / _file_name(filename, "model.libsvm" if is_libsvm_file(upload) else "model.pkl"))
    elif _extract_unless_skops(upload, folder, limit):
        upload.unlink()
    else:
        upload.rename(folder / _file_name(filename, "model.skops"))


def _file_name(given: str | None, usual: str) -> str:
    """The content decides how a file is read, so a name that the registry would pass over is simply not kept."""
    name = _path_of(given or "").name
    return name if model_name(name) and _is_fit(name) else usual


def _path_of(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))  # as Windows writes it


def _is_fit(name: str) -> bool:
    return name.isprintable() and len(name.encode()) <= _LONGEST_NAME_BYTES


class _SmallReads(io.BufferedReader):
    """zipfile reads a zip's index in one piece, and then takes ten times its size in memory."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > _LARGEST_INDEX_BYTES:
            raise _too_many_files()
        return super().read(size)


def _too_many_files() -> ModelFileError:
    return ModelFileError(f"The zip holds more than {_MOST_FILES:,} files. Zip only the folder of one version.")


def _extract_unless_skops(upload: Path, folder: Path, limit: int) -> bool:
    try:
        with _SmallReads(io.FileIO(upload)) as file, zipfile.ZipFile(file) as archive:
            names = archive.namelist()
            if "schema.json" in names and not any(model_name(name) or name == "manifest.json" for name in names):
                return False
            for path, entry in _files_in(archive, limit):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(entry) as source, (folder / path).open("xb") as target:
                    shutil.copyfileobj(source, target)  # zipfile gives no more than the size that the entry declares
    except (FileExistsError, NotADirectoryError):
        raise ModelFileError("The zip holds two entries under one name. Zip the version's folder again.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError, OSError) as error:
        if isinstance(error, OSError) and error.errno != errno.EINVAL:  # which is a seek to a damaged offset
            raise
        raise ModelFileError("The zip is damaged or cut short. Send it again.") from None
    return True


def _files_in(archive: zipfile.ZipFile, limit: int) -> list[tuple[PurePosixPath, zipfile.ZipInfo]]:
    """Each with its place in the version's folder. Hidden ones are left out, since the registry never reads them."""
    entries = archive.infolist()
    if len(entries) > _MOST_FILES:
        raise _too_many_files()
    for entry in entries:
        if fault := _fault_of(entry):
            raise ModelFileError(f"The zip's entry {quoted(entry.filename)} {fault}")
    if sum(entry.file_size for entry in entries) > limit:
        raise too_large(limit, "What the zip expands to")
    files = [(_path_of(entry.filename), entry) for entry in entries if not entry.filename.endswith(("/", "\\"))]
    files = [(path, entry) for path, entry in files if path.parts and not any(map(_is_hidden, path.parts))]
    # A zip of the folder itself has every file under the folder's name.
    while len({path.parts[0] for path, _ in files}) == 1 and all(len(path.parts) > 1 for path, _ in files):
        files = [(PurePosixPath(*path.parts[1:]), entry) for path, entry in files]
    return files


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _fault_of(entry: zipfile.ZipInfo) -> str | None:
    path = _path_of(entry.filename)
    if path.is_absolute() or ".." in path.parts or entry.filename[1:2] == ":":
        return "lies outside its folder. Zip only what is in the version's folder."
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        return "is a link or a device. Zip the file itself."
    if len(path.parts) > _DEEPEST or not all(map(_is_fit, path.parts)):
        return "lies too deep, or its name is too long or unprintable. Rename it or leave it out."
    # zipfile unpacks the other methods with no bound on memory.
    if entry.flag_bits & _ENCRYPTED or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is encrypted, or compressed by another method than deflate. Make an ordinary zip."
    return None
