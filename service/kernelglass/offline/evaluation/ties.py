"""The rows for which a model had to break a tie. Another program, or another order of rows, may break it otherwise."""

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.model import Model
from kernelglass.model.estimator import Outcome, level_at_the_top
from kernelglass.offline.evaluation import Report


def ties_in(model: Model, outcome: Outcome) -> list[list[bool]]:
    """For each row, whether classes were level, and whether training rows were level for the last neighbour's place."""
    distance = outcome.flags.get("tied", np.zeros(len(outcome.answers), bool))
    return list(np.column_stack([_between_classes(model, outcome), distance]).tolist())


def _between_classes(model: Model, outcome: Outcome) -> Vector:
    ranks_classes = len(model.classes) > 1 and (model.traits.scores or model.traits.probabilities)
    # A threshold says which side its own value is on, so it leaves no tie.
    if not ranks_classes or model.threshold is not None:
        return np.zeros(len(outcome.answers), bool)
    if model.rule is None:
        level = model.members[0].estimator.tied_classes(outcome)
    else:
        level = level_at_the_top(outcome.ranking())
    return level & ~outcome.flags.get("no_neighbors", np.False_)


class Ties:
    def __init__(self) -> None:
        self._counts = {"rows": 0, "vote": 0, "distance": 0}

    def add(self, ties: list[list[bool]]) -> None:
        for vote, distance in ties:
            self._counts["rows"] += vote or distance
            self._counts["vote"] += vote
            self._counts["distance"] += distance

    def report(self) -> Report:
        return {"ties": dict(self._counts)}
