"""How familiar an instance is."""

from typing import Any

from kernelglass.explain.request import Request
from kernelglass.model.answering import Answer
from kernelglass.model.novelty import NEIGHBORS


def novelty(request: Request, answer: Answer) -> list[Any]:
    scale = request.model.novelty_scale
    if request.model.knows_no_rows:
        request.unavailable("novelty: the model keeps no training rows. Attach the training data.")
        return [None] * len(request.batch)
    if scale is None:
        request.unavailable(
            f"novelty: it needs more than {NEIGHBORS} training rows, and support vectors or resampled rows are no "
            "sample of the data. Attach the training data."
        )
        return [None] * len(request.batch)
    points = answer.spaces[0]
    rows = request.model.input.complete_rows(points)
    entries: list[Any] = [None] * len(request.batch)
    # Such a text lies at the origin, which is nearer to the training texts than they are to each other.
    unread = request.model.unread_rows(request.batch)
    for row, p, distance in zip(rows, *scale.measure(points[rows]), strict=True) if rows.size else ():
        entries[row] = {"p_value": 0.0 if unread[row] else float(p), "distance": float(distance)}
    for row in (row for row, entry in enumerate(entries) if entry is None):
        request.unavailable_for(row, "novelty: an instance with a missing value has no distance to the training rows.")
    return entries
