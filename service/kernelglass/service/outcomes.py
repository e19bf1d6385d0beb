"""Outcomes as they are sent, checked and spelled as the model spells its answers."""

import math
from collections.abc import Sequence
from typing import Any

from kernelglass.core.checkpoints import checked
from kernelglass.core.quoting import listed, quoted
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.batch import MOST_FAULTS
from kernelglass.inputs.cells import CellError
from kernelglass.inputs.schema import is_plain
from kernelglass.model import Model
from kernelglass.records import Outcome
from kernelglass.tables.labels import LabelReader, classes_of

_FORM = 'expected "outcome" with either "id" or "record", as in {"id": 4711, "outcome": "bad"}.'


def read_outcomes(sent: Sequence[Any], model: Model) -> list[Outcome]:
    """Refuses them all if one is bad. A word for no value, such as NA, is passed over; only null takes one back."""
    if model.task_type.answers_with_rows:
        raise InvalidInputError("A search has no right answers, so its records take no outcomes.")
    reader, outcomes, faults = LabelReader(model, "."), [], []
    for row, each in enumerate(checked(sent)):
        try:
            key = _key_of(each)
            label = None if each["outcome"] is None else _label(each["outcome"], reader, model)
        except CellError as error:
            faults.append(Fault(row, None, str(error)))
            if len(faults) == MOST_FAULTS:
                break
            continue
        if label is not None or each["outcome"] is None:
            outcomes.append(Outcome(outcome=label, **{key: each[key]}))
    if faults:
        raise InvalidInputError(faults)
    return outcomes


def _key_of(sent: Any) -> str:
    if not isinstance(sent, dict) or sent.keys() not in ({"id", "outcome"}, {"record", "outcome"}):
        raise CellError(_FORM)
    if "record" in sent and not (isinstance(sent["record"], str) and is_plain(sent["record"])):
        raise CellError(f'"record" must be a string from a reply\'s "records", not {quoted(sent["record"])}.')
    if "id" in sent and not (type(sent["id"]) in (int, str) and is_plain(sent["id"])):
        raise CellError(f'"id" must be a string or a whole number, not {quoted(sent["id"])}.')
    return "record" if "record" in sent else "id"


def _label(outcome: Any, reader: LabelReader, model: Model) -> Any:
    if not isinstance(outcome, str | int | float):
        raise CellError(f"an outcome is one label or number, not {quoted(outcome)}.")
    found = reader.read(str(outcome))
    if math.isnan(found):
        return None
    if model.task == "regression":
        return float(found)
    if found == reader.unknown:
        raise CellError(f"the outcome {quoted(outcome)} is none of the model's classes, {listed(classes_of(model))}.")
    return classes_of(model)[int(found)]
