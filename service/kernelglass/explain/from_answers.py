"""Attributions made of nothing but the model's answers, for where a family's own would give training rows away."""

from dataclasses import replace

import numpy as np

from kernelglass.core.arrays import Dense, Vector, blocks
from kernelglass.core.checkpoints import checked
from kernelglass.errors import InvalidInputError
from kernelglass.explain.baseline import Baseline, average_row
from kernelglass.explain.examples import Entry
from kernelglass.explain.request import Request
from kernelglass.inputs.batch import Batch
from kernelglass.model import Model, answering
from kernelglass.numerics.shapley import coalitions

_MOST_EXACT = 10  # features
_ROWS = 2**_MOST_EXACT


def work(model: Model) -> int:
    count = len(model.features)
    rows = 2**count if count <= _MOST_EXACT else max(_ROWS, 2 * count + 2)
    return rows * (model.work(explaining=False) + count)


def without_attributions(request: Request) -> Request:
    include = [name for name in request.options.include if name != "attributions"]
    return replace(request, options=replace(request.options, include=include))


def attributions(request: Request, answers: Vector) -> list[Entry | None]:
    """Shapley values of a regression's result, or of the predicted class's probability."""
    if (average := average_row(request.model)) is None:
        request.unavailable("attributions: the model knows no rows whose average the instance could be compared with.")
        return [None] * len(answers)
    found: list[Entry | None] = []
    for row, answer in checked(enumerate(answers.tolist())):
        try:
            found.append(_of_row(request.model, request.batch[row : row + 1], answer, average))
        except InvalidInputError:
            request.unavailable_for(row, "attributions: the model refuses a mixture of the instance and the average.")
            found.append(None)
    return found


def _of_row(model: Model, row: Batch, answer: float, average: Batch) -> Entry:
    is_text = np.array([feature.is_text for feature in model.features])
    own, other, texts = row.values[0], np.where(is_text, len(row.texts), average.values[0]), [*row.texts, ""]

    def worths(present: Dense) -> Vector:
        found = []
        for block in blocks(len(present), model.pipeline.values_each):
            mixed = Batch(np.where(present[block], own, other), texts)
            outcome = answering.answer(model, mixed, with_working=False).outcome
            found.append(outcome.answers if outcome.probabilities is None else outcome.probabilities[:, int(answer)])
        return np.concatenate(found)

    count = len(own)
    if count <= _MOST_EXACT:
        members, weights = coalitions(count)
        values = weights @ worths(members > 0)
    else:
        # Each feature's gain as it joins, in some orders and their reverses. They add up in every order.
        random = np.random.RandomState(0)
        places = [random.permutation(count) for _ in range(max(_ROWS // (2 * count + 2), 1))]
        places += [count - 1 - each for each in places]
        joined = np.arange(count + 1)[:, None]
        values = np.mean([np.diff(worths(each < joined))[each] for each in checked(places)], axis=0)
    return {
        "method": "shapley",
        "exact": count <= _MOST_EXACT,
        "space": "input",
        "baseline": Baseline("average", other[None]).entry(worths(np.zeros((1, count), dtype=bool))[0]),
        "values": dict(zip(model.feature_names, values.tolist(), strict=True)),
    }
