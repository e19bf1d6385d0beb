"""Adding an upload to the registry folder, once the limited child has read it as a model."""

import os
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from kernelglass.core.settings import Settings
from kernelglass.errors import ModelFileError
from kernelglass.registry.compiling.cache import Cache
from kernelglass.registry.compiling.compiler import Compiler
from kernelglass.registry.locating import Location
from kernelglass.registry.publication import Publication
from kernelglass.registry.scan import VersionFiles, describe_failure, files_from
from kernelglass.registry.stray_settings import strays_inside
from kernelglass.registry.uploads import unpack
from kernelglass.registry.writing import add_version, sole_upload_reader, sole_writer, version_draft_in

_REFUSED = "Nothing was published: "


@dataclass(frozen=True)
class Pushed:
    version: int
    digest: str
    is_new: bool


def push(settings: Settings, name: str, chunks: Iterable[bytes], filename: str | None, key: str | None) -> Pushed:
    root = Path(os.path.abspath(settings.models))
    folder = root / name
    root.mkdir(parents=True, exist_ok=True)
    compiler = Compiler(Cache.for_registry(settings.models, settings.cache_dir), settings)
    with ExitStack() as stack:
        # A model's folder may be a volume of its own, and no rename leaves a volume.
        trial_root = stack.enter_context(version_draft_in(folder if folder.is_dir() else root))
        draft = trial_root / name / "1"
        draft.mkdir(parents=True)
        unpack(chunks, filename, draft, settings.max_upload_bytes)
        stack.enter_context(sole_upload_reader(root))  # only now, so that a slow sender holds up nobody
        stack.callback(compiler.stop)
        digest = _digest_of_sound(draft, trial_root, compiler)
        with sole_writer(folder):
            versions = Location(folder, root, name, None).sources()
            if (same := _version_with(digest, versions, compiler)) is not None:
                return Pushed(same, digest, is_new=False)
            publication = Publication.now(key, digest, staged=bool(versions))
            return Pushed(_add(draft, folder, publication, compiler), digest, is_new=True)


def _add(draft: Path, folder: Path, publication: Publication, compiler: Compiler) -> int:
    """A version that loads alone may yet be refused in its place, for a scaler that lies beside it."""
    folder.mkdir(exist_ok=True)
    try:
        version = add_version(draft, folder, publication)
        source = files_from([folder / str(version)], folder.parent)
        outcome = None if source.problem else compiler.finish([source])[0]
        if outcome and outcome.error and not outcome.is_temporary:
            source.path.rename(draft)
            raise ModelFileError(_REFUSED + describe_failure(outcome.error, source.path, folder.parent))
        return version
    finally:
        with suppress(OSError):
            folder.rmdir()  # only if it is empty


def _digest_of_sound(draft: Path, root: Path, compiler: Compiler) -> str:
    """`draft` lies in a registry of its own, so it is read just as it will be."""
    for stray in strays_inside(draft.parent, has_own_file=False):
        raise ModelFileError(
            f"{_REFUSED}{Path(stray.place).name} looks like a model's settings, which cannot be pushed. "
            f"Leave it out, and put them in {draft.parent.name}.toml in the registry folder."
        )
    source = files_from([draft], root)
    problem = source.problem
    if problem is None:
        outcome = compiler.finish([source])[0]
        if not outcome.error:
            return outcome.digest
        problem = describe_failure(outcome.error, draft, root)
    place = draft.relative_to(root).as_posix()
    raise ModelFileError(_REFUSED + problem.removeprefix(f"{place}: ").replace(f"{place}/", ""))


def _version_with(digest: str, versions: dict[int, VersionFiles], compiler: Compiler) -> int | None:
    """The highest that loads and has this content. Files beside it may have changed the digest that it came with."""
    readable = {number: source for number, source in sorted(versions.items(), reverse=True) if not source.problem}
    outcomes = compiler.finish(list(readable.values()))
    for (number, source), outcome in zip(readable.items(), outcomes, strict=True):
        came_with = source.publication.digest if source.publication else None
        if not outcome.error and digest in (outcome.digest, came_with):
            return number
    return None
