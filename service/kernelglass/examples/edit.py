"""An edit as its author states it, and the same edit checked against a model."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.core.quoting import quoted
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.batch import MOST_FAULTS
from kernelglass.inputs.schema import is_plain
from kernelglass.inputs.strings import Strings

Id = str | int
T = TypeVar("T")
Entry = TypeVar("Entry", "Addition", "Relabel")


@dataclass(frozen=True)
class Addition:
    id: Id
    instance: Any  # as in a request
    label: Any = None
    metadata: dict[str, Any] | None = None


@dataclass(frozen=True)
class Relabel:
    id: Id
    label: Any


@dataclass(frozen=True)
class Edit:
    """Rows are removed before any is added, so one edit can replace a row."""

    add: Sequence[Addition] = ()
    relabel: Sequence[Relabel] = ()
    remove: Sequence[Id] = ()


def read_edit(sent: Mapping[str, Any]) -> Edit:
    """From a request's JSON."""
    return Edit(
        _entries(sent, "add", '{"id": 7, "instance": ..., "label": ...}, perhaps with "metadata": {...}', _addition),
        _entries(sent, "relabel", '{"id": 7, "label": ...}', lambda entry: _identified(Relabel(**entry))),
        _entries(sent, "remove", "an id", _id),
    )


def _entries(sent: Mapping[str, Any], action: str, form: str, read: Callable[[Any], T]) -> list[T]:
    listed, entries = sent.get(action, []), []
    if not isinstance(listed, list):
        raise InvalidInputError([Fault(None, action, f"expected a list, in which each entry is {form}.")])
    for place, entry in enumerate(listed):
        try:
            entries.append(read(entry))
        except TypeError:
            message = f"expected {form}. An id is a text or a whole number."
            raise InvalidInputError([Fault(place, action, message)]) from None
    return entries


def _addition(entry: Any) -> Addition:
    addition = _identified(Addition(**entry))
    if not isinstance(addition.metadata, dict | None):
        raise TypeError
    return addition


def _identified(entry: Entry) -> Entry:
    _id(entry.id)
    return entry


def _id(value: Any) -> Id:
    if type(value) not in (str, int) or value == "" or not is_plain(value):
        raise TypeError
    return value


@dataclass(frozen=True)
class Located:
    """The training rows that an edit means. An id that several rows share means them all."""

    kept: Vector  # a mask
    relabelled: list[list[int]]  # for each entry of `relabel`


def locate(edit: Edit, ids: Strings | Vector, visible: Vector | None) -> Located:
    """Ids are compared as text, so 7 is "7". Rows outside the mask `visible` are unknown, and their ids unusable."""
    named = {
        "remove": [str(each) for each in edit.remove],
        "relabel": [str(each.id) for each in edit.relabel],
        "add": [str(each.id) for each in edit.add],
    }
    wanted, holders = set().union(*named.values()), defaultdict(list)
    for row, stored in enumerate(ids if isinstance(ids, Strings) else map(str, ids.tolist())):
        if stored in wanted:
            holders[stored].append(row)
    rows = {name: [row for row in holders[name] if visible is None or visible[row]] for name in wanted}
    kept = np.ones(len(ids), dtype=bool)
    kept[[row for name in named["remove"] for row in rows[name]]] = False

    def complaint(action: str, name: str) -> str | None:
        if action == "add":
            if len(holders[name]) > len(rows[name]):
                return "cannot be used. Choose another."
            return "is taken. To replace its row, remove it in the same edit." if kept[holders[name]].any() else None
        if not rows[name]:
            return "names no row of the model. Check it against the model's examples."
        return "is also removed. Leave one out." if action == "relabel" and not kept[rows[name]].all() else None

    faults = []
    for action, names in named.items():
        seen = set()
        for place, name in enumerate(names):
            if message := "comes twice. Give it once." if name in seen else complaint(action, name):
                faults.append(Fault(place, action, f"the id {quoted(name)} {message}"))
            seen.add(name)
    if faults:
        raise InvalidInputError(faults[:MOST_FAULTS])
    return Located(kept, [rows[name] for name in named["relabel"]])
