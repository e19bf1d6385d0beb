"""How far an answer is past the boundary that decides it."""

import numpy as np

from kernelglass.core.arrays import Vector, blocks
from kernelglass.inputs.batch import Batch
from kernelglass.model import Model
from kernelglass.model.estimator import Outcome


def is_in_probability(model: Model) -> bool:
    return model.traits.probabilities if model.threshold is None else model.threshold.on == "probability"


def past_boundary(model: Model, batch: Batch, outcome: Outcome) -> Vector:
    """For each row, in probability or else in score. It is negative where another class is more probable."""
    if outcome.lead is not None:
        return np.abs(outcome.lead)
    if model.rule is None:
        estimator, pieces = model.members[0].estimator, blocks(len(batch), model.pipeline.values_each)
        own = [estimator.past_boundary(model.pipeline.points(batch[block])[0]) for block in pieces]
        if known := [each for each in own if each is not None]:
            return np.concatenate(known)
    return outcome.past_boundary()
