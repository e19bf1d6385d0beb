"""What a caller may ask of an explanation."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from kernelglass.errors import Fault, InvalidInputError
from kernelglass.features.notes import listed, quoted

INCLUDES = ("features", "vectors", "attributions", "counterfactual", "robustness", "novelty")


def check_include(include: Any, known: Collection[str]) -> None:
    if not isinstance(include, list | tuple | set | frozenset):
        raise InvalidInputError([Fault(None, "include", f"expected a list of names, got {quoted(include)}.")])
    for name in include:
        if not isinstance(name, str) or name not in known:
            raise InvalidInputError(
                [Fault(None, "include", f"{quoted(name)} is unknown. Choose from {listed(known)}.")]
            )


@dataclass(frozen=True, kw_only=True)
class ExplainOptions:
    include: Sequence[str] = ("features",)
    top: int | str = 5
    rivals: int | str = 3
    baseline: Any = None  # instances
    counterfactual: Any = None

    def wants(self, name: str) -> bool:
        """Giving an addition's own option asks for it."""
        option = {"attributions": self.baseline, "counterfactual": self.counterfactual}.get(name)
        return name in self.include or option is not None

    def __post_init__(self) -> None:
        check_include(self.include, INCLUDES)
        for name, least in (("top", 0), ("rivals", 1)):
            value = getattr(self, name)
            if value != "all" and (type(value) is not int or value < least):
                message = f'expected a whole number from {least} up, or "all", got {quoted(value)}.'
                raise InvalidInputError([Fault(None, name, message)])


def at_most(option: int | str, available: int) -> int:
    return available if isinstance(option, str) else min(option, available)
