"""What a caller may ask of an explanation."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.notes import listed, quoted
from kernelglass.model.lookup import K_OPTION

INCLUDES = ("features", "vectors", "attributions", "counterfactual", "robustness", "novelty", "std", "words")


def check_include(include: Any, known: Collection[str]) -> None:
    if not isinstance(include, list | tuple | set | frozenset):
        raise InvalidInputError([Fault(None, "include", f"expected a list of names, got {quoted(include)}.")])
    for name in include:
        if not isinstance(name, str) or name not in known:
            raise InvalidInputError(
                [Fault(None, "include", f"{quoted(name)} is unknown. Choose from {listed(known)}.")]
            )


def _option(default: Any, description: str) -> Any:
    return field(default=default, metadata={"description": description})


@dataclass(frozen=True, kw_only=True)
class ExplainOptions:
    """The HTTP protocols and the OpenAPI document take their options from these fields."""

    include: Sequence[str] = _option(("features",), f"Any of {', '.join(INCLUDES)}. Default: features.")
    top: int | str = _option(
        5, 'How many of the largest terms of each sign, or of the weightiest rows, to list, or "all". Default: 5.'
    )
    rivals: int | str = _option(3, 'For how many other classes to show the working, or "all". Default: 3.')
    baseline: Any = _option(None, "Attributions: the instances to compare with.")
    counterfactual: Any = _option(None, "What a counterfactual must reach, and what it may change.")
    k: int | None = _option(None, K_OPTION)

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
