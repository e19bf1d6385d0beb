"""What the user may settle about a model's pieces, and the refusal that asks for it."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from kernelglass.errors import UnsupportedModelError
from kernelglass.formats.pieces.piece import Piece

GUIDE = "docs/bring-your-own-model.md"


@dataclass(frozen=True)
class Choices:
    """The flags of `kernelglass import`. A piece is given by its label within the model, or by the path of a file."""

    before: tuple[str, ...] = ()
    labels: str | None = None
    target_scaler: str | None = None
    pick: str | None = None
    dummies: tuple[str, ...] = ()
    # These settle doubts, and change nothing in how the pieces are joined.
    threshold: float | None = field(default=None, compare=False)
    positive: Any = field(default=None, compare=False)
    checked: bool = field(default=False, compare=False)  # the answers will be compared with the live estimator's
    other_flags: tuple[str, ...] = field(default=(), compare=False)  # which a suggested command must repeat

    def flags(self) -> list[str]:
        pairs: list[tuple[str, Any]] = [
            ("--pick", self.pick),
            *(("--before", each) for each in self.before),
            ("--labels", self.labels),
            ("--target-scaler", self.target_scaler),
            *(("--dummies", each) for each in self.dummies),
            ("--threshold", self.threshold),
            ("--positive", self.positive),
        ]
        return [str(word) for flag, value in pairs if value is not None for word in (flag, value)]


class DoubtError(Exception):
    """The pieces can be read in several ways, or in none. `settled` has the fields of `Choices` for one way."""

    def __init__(self, reason: str, **settled: Any) -> None:
        self.reason, self.settled = reason, settled

    def refusal(self, path: Path, choices: Choices) -> UnsupportedModelError:
        if not self.settled:
            return UnsupportedModelError(f"{self.reason} See {GUIDE}.")
        flags = replace(choices, **self.settled).flags()
        command = shlex.join(["kernelglass", "import", str(path), "--name", "NAME", *flags, *choices.other_flags])
        return UnsupportedModelError(f"{self.reason} {command}")


def named(pieces: Iterable[Piece]) -> str:
    every = list(pieces)
    return ", ".join(map(str, every[:8])) + (f" and {len(every) - 8} more" if len(every) > 8 else "")
