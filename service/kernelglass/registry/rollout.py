"""What a version waits for, so that pieces which are copied one at a time never answer as half a model.

These are the rules alone. The caller keeps the time, and the copy that serves meanwhile.
"""

from dataclasses import dataclass

from kernelglass.registry.makeup import Makeup
from kernelglass.registry.outline import Outline
from kernelglass.registry.piece_files import PieceFiles

ARRIVAL_SECONDS = 10  # for pieces that may never come
REWRITE_SECONDS = 60  # for pieces that are known to belong


@dataclass(frozen=True)
class Copy:
    """A version as it was read at one time."""

    version: int
    files: PieceFiles
    outline: Outline

    @property
    def digest(self) -> str:
        return self.outline.digest

    @property
    def makeup(self) -> Makeup:
        return self.outline.makeup

    @property
    def pieces(self) -> dict[str, str]:
        """The stamps of the files that it was joined from, which leaves out scores and notes."""
        stamps = self.files.stamps.items()
        return {name: stamp for name, stamp in stamps if name in self.makeup.files or self.makeup.has_range_file}

    @property
    def used(self) -> dict[str, str]:
        """The stamps of its pieces or, if it was not joined, of all its files."""
        return self.pieces or self.files.stamps


@dataclass(frozen=True)
class Wait:
    reason: str
    seconds: float  # for which the version's files must stay as they are


def is_compared(copy: Copy, earlier: PieceFiles) -> bool:
    """Whether `copy` may lack a piece of that version. If not, it can serve before that one has been read."""
    return not copy.files.native and (copy.makeup.is_bare or len(earlier.stamps) > 1)


def missing_pieces(copy: Copy, before: Copy | None) -> str | None:
    """What `copy` lacks of `before`, the last whole version below it."""
    if not (kinds := _lacking(copy, before)):
        return None
    assert before
    return f"it has no {' and no '.join(kinds)}, which version {before.version} has"


def why_not_default(name: str, version: int, missing: str) -> str:
    return (
        f"{missing}, so it does not become the default. Copy in what is missing. If it is whole as it is, "
        f"set default_version = {version} in {name}.toml, or publish it with kernelglass import."
    )


def wait_to_appear(copy: Copy, before: Copy | None) -> Wait | None:
    """For a version that has not served. A bare estimator is taken to be whole only if it follows another."""
    if not (copy.makeup.is_bare and copy.files.may_grow) or (before and before.makeup.is_bare):
        return None
    return Wait(
        "its folder holds an estimator with no step before it, so a scaler or another piece may be on its way. "
        f"It loads once such a piece arrives, or the folder has been quiet for {ARRIVAL_SECONDS} seconds.",
        ARRIVAL_SECONDS,
    )


def wait_to_replace(copy: Copy, whole: Copy) -> Wait | None:
    """For a version whose files have changed since its last `whole` copy."""
    if not copy.files.stamps:
        return None
    new = copy.pieces
    untouched = [name for name in new if new[name] == whole.files.stamps.get(name)]
    if kinds := _lacking(copy, whole):
        return _rewrite(f"it no longer has its {' and its '.join(kinds)}", "that is back", REWRITE_SECONDS)
    if not untouched:
        return wait_to_appear(copy, whole)
    if changed := [name for name in new if name not in untouched]:
        # A piece that is only added has most likely come late, and the model needs it.
        only_added = whole.pieces.keys() <= set(untouched)
        cause = f"{', '.join(changed)} changed and {', '.join(untouched)} did not"
        return _rewrite(cause, "the rest is written too", ARRIVAL_SECONDS if only_added else REWRITE_SECONDS)
    return None


def _lacking(copy: Copy, earlier: Copy | None) -> list[str]:
    return copy.makeup.lacks(earlier.makeup) if earlier and is_compared(copy, earlier.files) else []


def _rewrite(cause: str, end: str, seconds: int) -> Wait:
    return Wait(
        f"{cause}, so its last whole copy serves until {end}, or its files have been quiet for {seconds} seconds.",
        seconds,
    )
