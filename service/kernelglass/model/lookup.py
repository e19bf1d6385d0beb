"""The task `search`: how many neighbours a request gets, and what they cost."""

from typing import Any

from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.cells import plain
from kernelglass.inputs.notes import quoted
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


def work_of_k(model: Model, k: int | None) -> int:
    """The multiply-adds of measuring each neighbour directly, which no index saves."""
    member = model.members[0]
    return 0 if k is None else member.estimator.rows_measured(k) * member.scan_work // member.examples.shape[0]
