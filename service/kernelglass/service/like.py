"""Stored rows as instances. Each is answered by a view of the model that lacks that row."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.core.caller import Caller
from kernelglass.core.checkpoints import checked
from kernelglass.core.quoting import quoted
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.explain.options import INCLUDES, ExplainOptions
from kernelglass.inputs.batch import MOST_FAULTS, Batch
from kernelglass.model import Model
from kernelglass.model.view import Filterable, view_of, why_no_filter
from kernelglass.registry import Served
from kernelglass.service.filtering import allowed_rows, redacts_all
from kernelglass.service.merging import Reply, merged

_ROW_OF_ID: WeakKeyDictionary[Model, dict[str, int]] = WeakKeyDictionary()
_OF_NEIGHBORS_ALONE = ("features", "vectors")  # of `include`. The others look at further rows.
_OF_RESULTS_ALONE = (*_OF_NEIGHBORS_ALONE, "attributions", "reasons")  # A search has no other class to look at.


@dataclass(slots=True, kw_only=True)
class StoredRows(Batch):
    numbers: Vector  # in the whole model's training data


def why_not(served: Served) -> str | None:
    model = served.model
    if reason := why_no_filter(model):
        return f"this model cannot leave a row out, since {reason}."
    if model.training is None or model.training.ids is None:
        return "this model's rows have no ids. Give them with --id, or with ids= in publish."
    if redacts_all(served) and not model.task_type.answers_with_rows:
        return "this model's ids are redacted, with all its features."
    return None


def stored_rows(served: Served, caller: Caller, ids: Sequence[Any]) -> StoredRows:
    """`served` is the whole model. A row must pass the key's filter, but need not pass the request's."""
    caller.require("examples")
    model, training = served.model, served.model.training
    if reason := why_not(served):
        raise _refusal(reason)
    assert training is not None
    if not ids:
        raise _refusal("there are none. Send at least one id.")
    if model not in _ROW_OF_ID:
        known = training.ids_of(np.arange(len(training.values)))
        _ROW_OF_ID[model] = {_spelt(own): row for row, own in enumerate(known)}
    rows = np.array([_ROW_OF_ID[model].get(_spelt(own), -1) for own in ids])
    if (allowed := allowed_rows(served, caller)) is not None:
        rows[~allowed[rows]] = -1
    if unknown := np.flatnonzero(rows < 0)[:MOST_FAULTS].tolist():
        raise InvalidInputError([Fault(at, "like", f"no training row has the id {quoted(ids[at])}.") for at in unknown])
    if (structures := model.members[0].estimator.traits.structures) is not None:
        items = structures.kernel.read_all([training.texts[int(code)] for code in training.values[rows, 0]])
        return StoredRows(np.arange(len(rows), dtype=float)[:, None], items, numbers=rows)
    batch = training.batch(rows, model.features)
    return StoredRows(batch.values, batch.texts, numbers=rows)


def values_of(model: Model, rows: StoredRows, hidden: Collection[str]) -> list[dict[str, Any]]:
    """As the user knows them. `model` is the whole model."""
    assert model.training is not None
    return [
        {
            feature.name: None if feature.name in hidden else model.decode(feature, code)
            for feature, code in zip(model.features, codes, strict=True)
        }
        for codes in model.training.values[rows.numbers].tolist()
    ]


def _spelt(own: Any) -> str:
    """4711, 4711.0 and "4711" are one id."""
    return str(int(own) if isinstance(own, float) and own.is_integer() else own)


def _refusal(message: str) -> InvalidInputError:
    return InvalidInputError([Fault(None, "like", message)])


def each_left_out(
    served: Served,
    rows: StoredRows,
    ask: Callable[[Served, Batch], Reply],
    k: int | None,
    hidden: Collection[str],
    options: ExplainOptions | None = None,
) -> Reply:
    """`options` are those of an explanation. An explanation shows its instance, which here may be `hidden`."""
    model, member = served.model, served.model.members[0]
    assert isinstance(member.estimator, Filterable)
    assert member.training_rows is not None
    wanted = {name for name in INCLUDES if options is not None and options.wants(name)}
    if hidden and options is not None and (wanted.difference(_OF_NEIGHBORS_ALONE) or not model.input.has_columns):
        raise _refusal("this explanation would show the row's redacted values. Ask for less, or ask /predict.")
    wants_more = wanted.difference(_OF_RESULTS_ALONE if model.task_type.answers_with_rows else _OF_NEIGHBORS_ALONE)
    numbers, parts = model.row_numbers(member.training_rows), []
    for at, own in checked(enumerate(rows.numbers.tolist())):
        try:
            near = None
            if not wants_more:  # Then no copy of all the other rows is needed.
                with np.errstate(all="ignore"):
                    near = member.estimator.deciding(model.pipeline.points(_alone(rows, at))[0], k)
            others = np.flatnonzero(numbers != own) if near is None else np.sort(near[numbers[near] != own])
            if not others.size:
                raise _refusal("no other training row may be used, so there is nothing to answer from.")
            reply = ask(replace(served, model=view_of(model, others)), _alone(rows, at))
        except InvalidInputError as refusal:
            raise InvalidInputError([replace(fault, row=at) for fault in refusal.errors]) from None
        reply["warnings"] = [each for each in reply["warnings"] if each.get("feature") not in hidden]
        parts.append(([at], reply))
    return merged(parts, len(rows))


def _alone(rows: StoredRows, at: int) -> Batch:
    return Batch(rows.values[at : at + 1].copy(), list(rows.texts))
