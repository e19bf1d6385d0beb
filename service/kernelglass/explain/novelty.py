"""How familiar an instance is."""

from typing import Any

from kernelglass.explain.request import Request
from kernelglass.model.answering import Answer
from kernelglass.model.novelty import NEIGHBORS


def novelty(request: Request, answer: Answer) -> list[Any]:
    scale = request.model.novelty_scale
    if scale is None:
        request.unavailable(
            f"novelty: it needs more than {NEIGHBORS} training rows, and support vectors or resampled rows are no "
            "sample of the data. Attach the training data."
        )
        return [None] * len(request.batch)
    p_values, distances = (column.tolist() for column in scale.measure(answer.spaces[0]))
    return [{"p_value": p, "distance": distance} for p, distance in zip(p_values, distances, strict=True)]
