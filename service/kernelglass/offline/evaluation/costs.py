"""What a wrong answer costs for a row of each class: as it was asked, or as a version was trained."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.core.quoting import listed, quoted
from kernelglass.inputs.cells import CellError
from kernelglass.model import Model
from kernelglass.offline.evaluation import Report
from kernelglass.offline.scoring import BatchError
from kernelglass.tables.labels import LabelReader, classes_of

_MOST = 1e100  # so that its square is a number


class Costs:
    """`models` are the one evaluated and perhaps another. Both pay alike, and a class that is not named costs 1."""

    def __init__(self, by_class: Mapping[Any, float], source: str, models: Sequence[Model]) -> None:
        if not models[0].task_type.has_boundary:
            raise BatchError(f"--cost is for a model with classes, and this one is for {models[0].task}. Leave it out.")
        if not isinstance(by_class, Mapping) or not all(map(_is_cost, by_class.values())):
            raise BatchError(f"--cost needs a number above 0 and below {_MOST:g} for each class, such as bad=5.")
        self.source = source
        self.by_class: dict[str, float] = {}
        self._prices = [np.full(len(classes_of(model)), np.nan) for model in models]
        for name, cost in by_class.items():
            self._name(name, float(cost), models)

    def _name(self, name: Any, cost: float, models: Sequence[Model]) -> None:
        spellings = []
        for model, prices in zip(models, self._prices, strict=True):
            if (position := _position(model, name)) is not None:
                if not np.isnan(prices[position]):
                    raise BatchError(f"--cost names the class {quoted(str(name))} twice. Give it one cost.")
                prices[position] = cost
                spellings.append(str(classes_of(model)[position]))
        if not spellings:
            known = listed(classes_of(models[0]))
            raise BatchError(f"--cost names {quoted(str(name))}, which is no class of the model. Give one of {known}.")
        self.by_class[spellings[0]] = cost

    def stakes(self, labels: Sequence[Vector]) -> Vector:
        """What a wrong answer would cost for each row, given its label as each model reads it."""
        stakes = np.full(len(labels[0]), np.nan)
        for positions, prices in zip(labels, self._prices, strict=True):
            still_open = np.isnan(stakes) & (positions < len(prices))
            stakes[still_open] = prices[positions[still_open].astype(int)]
        return np.nan_to_num(stakes, nan=1)

    def costlier(self, model: int) -> int | None:
        """The position of that class, if the model has two and they differ in cost."""
        prices = np.nan_to_num(self._prices[model], nan=1)
        return int(prices.argmax()) if len(prices) == 2 and prices[0] != prices[1] else None

    def levels(self) -> set[float]:
        return set(np.nan_to_num(np.concatenate(self._prices), nan=1).tolist())

    def unusual(self) -> dict[str, float]:
        return {name: cost for name, cost in self.by_class.items() if cost != 1}

    def report(self) -> Report:
        return {"by_class": self.by_class, "source": self.source}


def choose_costs(given: Mapping[Any, float] | None, models: Sequence[Model]) -> tuple[Costs | None, list[str]]:
    """Those given, or else the evaluated model's own, or else the other's; and a remark if the two disagree."""
    if given:
        return Costs(given, "given", models), []
    remembered = []
    for model, source in zip(models, ("model", "against"), strict=False):
        with suppress(KeyError, TypeError, BatchError):  # provenance may hold anything, and seldom costs
            remembered.append(Costs(model.provenance["training"]["threshold"]["costs"], source, models))
    if len(remembered) == 2 and remembered[0].unusual() != remembered[1].unusual():
        others = " and ".join(f"{cost:g} for {quoted(name)}" for name, cost in remembered[1].by_class.items())
        return remembered[0], [
            "Warning: the two models were trained with different costs. Both are judged by those of the model "
            f"evaluated, which favours it. The other's are {others}, which you can give with --cost."
        ]
    return next(iter(remembered), None), []


def _is_cost(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) < _MOST


def _position(model: Model, name: Any) -> int | None:
    """A class may be spelled as in the column of labels."""
    try:
        position = LabelReader(model, ".").read(str(name))
    except CellError:
        return None
    return int(position) if position < len(classes_of(model)) else None
