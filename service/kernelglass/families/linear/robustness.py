"""A linear classifier's certified radius: the distance to the nearest plane where another class draws level."""

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.explain.examples import Entry
from kernelglass.explain.request import Request
from kernelglass.explain.robustness import ALLOWANCE, certified
from kernelglass.families.linear.model import LinearModel
from kernelglass.model.answering import Answer
from kernelglass.model.deciding.turns import turns_of


def radii(request: Request, answer: Answer) -> list[Entry] | None:
    (linear,) = request.model.estimators(LinearModel)
    answers = answer.outcome.answers.tolist()
    lengths = {own: _lengths(linear.coefficients, own) for own in set(answers)}
    values = answer.traces[0].working
    if (turns := turns_of(request.model)) is not None:
        values = turns.distances(values[:, 0])[:, None]
    rows = zip(values, answers, strict=True)
    return [certified(_radius(values, own, lengths[own]), "l2", "linear_margin") for values, own in rows]


def _lengths(coefficients: Dense, own: int) -> Vector:
    """How fast the lead over each rival can change."""
    return np.array(
        [np.linalg.norm(each - coefficients[own] if len(coefficients) > 1 else each) for each in coefficients]
    )


def _radius(values: Vector, own: int, lengths: Vector) -> float:
    leads, moving = (values[own] - values if len(values) > 1 else np.abs(values)), lengths > 0
    return float((leads[moving] / lengths[moving]).min(initial=np.inf)) * (1 - ALLOWANCE)
