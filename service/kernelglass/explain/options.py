"""What a caller may ask of an explanation. `schemas.py` makes these from what the caller sent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

INCLUDES = ("features", "vectors", "attributions", "counterfactual", "robustness", "novelty", "std", "words", "reasons")


@dataclass(frozen=True, kw_only=True)
class CounterfactualOptions:
    """Names and values are as the caller wrote them, and are yet to be found in the model."""

    target: Any = None
    immutable: Sequence[str] = ()
    bounds: Mapping[str, Sequence[float | None]] = field(default_factory=dict)
    directions: Mapping[str, Any] = field(default_factory=dict)
    allowed: Mapping[str, Any] = field(default_factory=dict)
    margin: float = 0.0


@dataclass(frozen=True, kw_only=True)
class ExplainOptions:
    include: Sequence[str] = ("features",)
    top: int | str | None = None
    rivals: int | str = 3
    baseline: Any = None
    counterfactual: CounterfactualOptions | None = None
    k: int | None = None

    @property
    def top_or_default(self) -> int | str:
        return 5 if self.top is None else self.top

    @property
    def needs_attributions(self) -> bool:
        """Whether they are computed, to be shown or to make reasons from."""
        return self.wants("attributions") or self.wants("reasons")

    def wants(self, name: str) -> bool:
        """Giving an addition's own option asks for it. A baseline serves reasons just as well."""
        if name == "attributions" and self.baseline is not None and "reasons" not in self.include:
            return True
        if name == "counterfactual" and self.counterfactual is not None:
            return True
        return name in self.include


def at_most(option: int | str, available: int) -> int:
    return available if isinstance(option, str) else min(option, available)
