"""The public Python face: the service's answers, in process."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from kernelglass import inference
from kernelglass.decoding import typed
from kernelglass.registry import Served, open_path
from kernelglass.results import ExplainResult, PredictResult


class LoadedModel:
    """What `load` returns. It is safe to share between threads.

    Instances are as in a request: objects by feature name or arrays in the card's order, in a list or alone.
    A NumPy array or a data frame will do too. The service's limits on size do not apply.
    """

    def __init__(self, served: Served) -> None:
        self._served = served

    def __repr__(self) -> str:
        return f"<kernelglass model {self._served.name!r}, version {self._served.version}>"

    @property
    def card(self) -> dict[str, Any]:
        return inference.card(self._served)

    def predict(self, instances: Any, *, include: Sequence[str] | None = None) -> PredictResult:
        return typed(PredictResult, inference.predict(self._served, instances, include))

    def explain(
        self,
        instances: Any,
        *,
        include: Sequence[str] = ("features",),
        top: int | Literal["all"] = 5,
        rivals: int | Literal["all"] = 3,
    ) -> ExplainResult:
        options = inference.ExplainOptions(include=include, top=top, rivals=rivals)
        return typed(ExplainResult, inference.explain(self._served, instances, options))


def load(path: str | os.PathLike[str]) -> LoadedModel:
    """Open a model file, a version's folder, or a model's folder (its default version). No code in it is run."""
    return LoadedModel(open_path(Path(path)))
