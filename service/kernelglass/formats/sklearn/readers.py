"""The estimators that can be read. Each family lists its own in `READERS`, in its `read` module."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from kernelglass.core.arrays import Vector
from kernelglass.core.discovery import family_modules
from kernelglass.formats.sklearn.columns import Column, Tracer
from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.inputs.steps.compose import Chain
from kernelglass.inputs.steps.step import Step
from kernelglass.model.estimator import Estimator


def _no_step(fitted: Fitted, columns: list[Column], tracer: Tracer) -> tuple[Step, list[Column]]:
    return Chain(), columns


def _no_label(fitted: Fitted) -> None:
    return None


@dataclass(frozen=True)
class Reader:
    """How one fitted class becomes an estimator."""

    # It also gives the training row of each of the estimator's examples, where the file can say.
    estimator: Callable[[Fitted], tuple[Estimator, Vector | None]]
    # One more step before it, for a class that encodes its own input.
    entry_step: Callable[[Fitted, list[Column], Tracer], tuple[Step, list[Column]]] = _no_step
    classes: Callable[[Fitted], tuple[Any, ...]] = Fitted.classes
    outlier_label: Callable[[Fitted], Any] = _no_label


@cache
def readers() -> dict[str, Reader]:
    """By the class's full name."""
    return {name: reader for module in family_modules("read").values() for name, reader in module.READERS.items()}
