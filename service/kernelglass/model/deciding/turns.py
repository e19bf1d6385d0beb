"""The values at which a label turns, where one value goes through a threshold or a calibration.

They are found by asking the road to answers itself, so they hold for every link and calibrator.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.model.answering import decide
from kernelglass.model.model import Model

_SIZES = np.concatenate([np.geomspace(1e-4, 1e3, 4000), np.geomspace(2e3, 1e300, 300)])
_GRID = np.concatenate([-_SIZES[::-1], [0], _SIZES])
_ROUNDS, _STEPS = 10, 129  # together more than a float has bits
_ROUNDING = 1e-12


class Turns(NamedTuple):
    """LIBSVM's probabilities do not rise quite steadily, so there may be several close together."""

    values: list[float]
    rising: bool  # whether the later class lies above them

    def bounding(self, value: float, answer: int) -> float | None:
        """The nearest one that this value has passed to get this class."""
        side = 1 if bool(answer) == self.rising else -1
        passed = [turn for turn in self.values if side * (value - turn) >= -_ROUNDING]
        return min(passed, key=lambda turn: abs(value - turn), default=None)

    def distances(self, values: Vector) -> Vector:
        """From each value to the nearest turn."""
        nearest = np.abs(values[:, None] - np.array(self.values)).min(axis=1, initial=np.inf)
        return np.maximum(nearest - _ROUNDING, 0)


_TURNS = WeakKeyDictionary[Model, Turns]()


def turns_of(model: Model) -> Turns | None:
    """None unless one value decides between two classes, by way of a threshold or a calibration."""
    if not model.has_one_value or (model.threshold is None and model.calibration is None):
        return None
    if model not in _TURNS:
        _TURNS[model] = _search(model)
    return _TURNS[model]


@np.errstate(all="ignore")
def _search(model: Model) -> Turns:
    def answers(values: Vector) -> Vector:
        return decide(model, [model.members[0].estimator.outcome_at(values)]).answers

    # The class that the turn itself gets. A tie of probabilities goes to the earlier.
    own = 0 if model.threshold is None else model.threshold.positive
    coarse, found = answers(_GRID), []
    below, above = coarse[0], coarse[-1]
    for at in np.flatnonzero((coarse[:-1] == below) & (coarse[1:] != below)).tolist():
        low, high = _GRID[at : at + 2]
        for _ in range(_ROUNDS):
            values = np.linspace(low, high, _STEPS)
            first = int((answers(values) != below).argmax())
            low, high = values[first - 1 : first + 1]
        turn = float(low if own == below else high)
        found.append(turn if abs(turn) > _ROUNDING else 0.0)
    return Turns(found, rising=bool(above > below))
