"""What versions answer, as counts by class and in the buckets of one number, so that drift shows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from weakref import WeakKeyDictionary

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.errors import InvalidInputError
from kernelglass.model import Model
from kernelglass.model.answering import evaluate
from kernelglass.model.estimator import Outcome
from kernelglass.registry import Served
from kernelglass.service.inference import gives_distances
from kernelglass.web.monitoring.record import as_utf8

_FIELDS = {
    "value": "answers",
    "score": "scores",
    "lead": "scores",
    "probability": "probabilities",
    "distance": "distances",
}
_MOST_CLASSES = 100
_LONGEST_LABEL = 200
_ROWS_FOR_A_SCALE = 32
_PROBABILITIES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_LEADS = (0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 3.0, 5.0, 10.0)
_SIZES = tuple(float(f"{digit}e{power}") for power in range(-2, 7) for digit in (1, 2, 5))


def _either_sign(bounds: tuple[float, ...]) -> tuple[float, ...]:
    return (*(-bound for bound in reversed(bounds)), 0.0, *bounds)


@dataclass(frozen=True)
class _Scale:
    quantity: str
    bounds: tuple[float, ...]


def _class_labels(model: Model) -> list[str]:
    """The last is empty, and stands for all further classes and an outlier label."""
    classes = (-1, 1) if model.task == "novelty" else model.classes[:_MOST_CLASSES]
    return [*(as_utf8(str(label))[:_LONGEST_LABEL] for label in classes), ""] if classes else []


def class_counts(model: Model, outcomes: list[Outcome]) -> Iterator[tuple[str, int]]:
    """Also those of 0, since Prometheus sees no rise in a series that has only just begun."""
    if labels := _class_labels(model):
        answers, other = np.concatenate([outcome.answers for outcome in outcomes]), len(labels) - 1
        positions = answers > 0 if model.task == "novelty" else np.where(answers < 0, other, np.minimum(answers, other))
        counts = np.bincount(positions.astype(np.intp), minlength=len(labels)).tolist()
        yield from zip(labels, counts if counts[-1] else counts[:-1], strict=False)


class Histograms:
    def __init__(self) -> None:
        self._value_bounds = WeakKeyDictionary[Model, tuple[float, ...] | None]()

    def of(self, served: Served, outcomes: list[Outcome]) -> tuple[str, tuple[float, ...], list[float]] | None:
        """The quantity, its buckets' bounds, and then their counts, that of +Inf and the sum."""
        if (scale := self._scale(served)) is None:
            return None
        # A request for labels alone may have needed no such number.
        found = [each for each in map(attrgetter(_FIELDS[scale.quantity]), outcomes) if each is not None]
        if scale.quantity == "distance":  # each request has its own number of neighbours
            found = [each[:, 0] for each in found]
        numbers = _one_each(scale.quantity, np.concatenate(found)) if found else np.zeros(0)
        numbers = numbers[np.abs(numbers) < 1e200]  # so that the sum stays a number
        counts = np.bincount(np.searchsorted(scale.bounds, numbers), minlength=len(scale.bounds) + 1)
        return scale.quantity, scale.bounds, [*counts.tolist(), float(numbers.sum())]

    def _scale(self, served: Served) -> _Scale | None:
        model = served.model
        if model.task_type.answers_with_rows:
            return _Scale("distance", _SIZES) if gives_distances(served) else None
        if model.task == "novelty":
            return _Scale("score", _either_sign(_SIZES))
        if model.classes and not model.traits.scores:
            return _Scale("probability", _PROBABILITIES)
        if model.classes:
            return _Scale("score", _either_sign(_LEADS)) if len(model.classes) == 2 else _Scale("lead", _LEADS)
        if served.settings.redact or not served.settings.explain:  # fitted bounds would show the targets' range
            return _Scale("value", _either_sign(_SIZES))
        if model not in self._value_bounds:
            self._value_bounds[model] = _round_bounds(_usual_values(model))
        return _Scale("value", self._value_bounds[model] or _either_sign(_SIZES))


def _one_each(quantity: str, numbers: Dense) -> Vector:
    if quantity == "probability":
        return numbers[:, 1] if numbers.shape[1] == 2 else numbers.max(axis=1)
    if quantity == "lead":
        ranked = np.sort(numbers)
        return ranked[:, -1] - ranked[:, -2]
    return numbers


@np.errstate(all="ignore")
def _usual_values(model: Model) -> Vector:
    """A regression's answers for some rows that it knows."""
    if (training := model.training) is not None and training.targets is not None:
        return training.targets
    if not model.input.has_columns:
        return np.zeros(0)
    if training is not None:
        rows = np.linspace(0, len(training.values) - 1, _ROWS_FOR_A_SCALE).astype(np.intp)
        try:
            return evaluate(model, training.batch(rows, model.features), details=False).answers
        except InvalidInputError:
            return np.zeros(0)
    if not model.sample[0].shape[0]:
        return np.zeros(0)
    values = model.members[0].estimator.evaluate(model.sample[0], details=False).answers
    return values if model.target is None else model.target.way_back(values)[-1]


def _round_bounds(values: Vector) -> tuple[float, ...] | None:
    """Up to 22 in even steps, over all but the most extreme of the values. Round ones are alike on every replica."""
    values = values[np.abs(values) < 1e100]
    low, high = np.percentile(values, [2, 98]).tolist() if values.size else (0, 0)
    if high - low <= 1e-9 * max(abs(low), abs(high), 1e-100):
        return None
    unit = 10.0 ** math.floor(math.log10((high - low) / 20))
    step = next(digit * unit for digit in (1, 2, 5, 10, 20) if 20 * digit * unit >= high - low)
    return tuple(float(f"{place * step:.12g}") for place in range(math.floor(low / step), math.ceil(high / step) + 1))
