"""The task `search`: how many neighbours a request gets, what they cost, and what was kept with them."""

from collections.abc import Collection
from typing import Any

import numpy as np

from kernelglass.core.checkpoints import checked
from kernelglass.core.quoting import quoted
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.cells import plain
from kernelglass.inputs.metadata import Value
from kernelglass.model.model import Model
from kernelglass.model.view import View

K_OPTION = "Search: how many neighbours to find. Default: the card's k."


def chosen_k(model: Model, k: Any) -> int | None:
    """The caller's k, checked, or else the model's own. None unless the model is a search."""
    if not model.task_type.answers_with_rows:
        if k is not None:
            message = f"applies only to the task search, and this model's task is {model.task}. Leave it out."
            raise InvalidInputError([Fault(None, "k", message)])
        return None
    member = model.members[0]
    if k is None:
        return member.estimator.usual_count
    count = plain(k)
    if isinstance(model, View) and type(count) is int:  # Nobody knows beforehand how many rows will match.
        count = min(count, member.examples.shape[0])
    if type(count) is not int or not 1 <= count <= member.examples.shape[0]:
        message = f"expected a whole number from 1 to {member.examples.shape[0]}, the model's rows, got {quoted(k)}."
        raise InvalidInputError([Fault(None, "k", message)])
    return count


def metadata_found(model: Model, neighbors: np.ndarray, names: Collection[str]) -> list[list[dict[str, Value]]]:
    """For each instance's neighbours, these kept columns. A long text is unpacked once, however often it is found."""
    training, own_rows = model.training, model.members[0].training_rows
    assert training is not None
    assert training.metadata is not None
    assert own_rows is not None
    rows, k = own_rows[neighbors.ravel()], neighbors.shape[1]
    found: list[dict[str, Value]] = [{} for _ in range(len(rows))]
    for column in checked(training.metadata.columns):
        if column.name in names:
            for kept, value in zip(found, column.at_each(rows), strict=True):
                kept[column.name] = value
    return [found[start : start + k] for start in range(0, len(found), k)]


def work_of_k(model: Model, k: int | None) -> int:
    """The multiply-adds of measuring each neighbour directly, which no index saves."""
    member = model.members[0]
    return 0 if k is None else member.estimator.rows_measured(k) * member.scan_work // member.examples.shape[0]
