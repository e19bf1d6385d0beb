"""Which training rows a key's and a request's `where` allow, and the model that has those rows alone."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from weakref import WeakKeyDictionary

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.core.caller import OWNER, Caller
from kernelglass.core.quoting import listed, quoted
from kernelglass.core.where import Where
from kernelglass.errors import Fault, ForbiddenError, InvalidInputError
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.training import metadata_names
from kernelglass.model import Model
from kernelglass.model.view import View, view_of, why_no_filter
from kernelglass.registry import Served

_MOST_VIEWS = 1024
_MOST_ROWS = 1.5  # in all the views of a model, as a share of its own
_MOST_BYTES = 2**30  # in the views of all models
_uses = count()


@dataclass
class _Kept:
    view: View
    size: int  # in bytes
    last_use: int


_KEPT: WeakKeyDictionary[Model, dict[str, _Kept]] = WeakKeyDictionary()  # by their filters, the last used last
_keeping = threading.Lock()


def allowed_rows(served: Served, caller: Caller = OWNER, where: Where | None = None) -> Vector | None:
    """A mask over the training rows, which may be all False. None if neither the key nor the request has a filter."""
    require_open(served, caller)
    if where:
        _require_visible(served, caller, where)
    filters = [each for each in (caller.where, where) if each]
    return _mask(served.model, filters) if filters else None


def filtered(served: Served, caller: Caller = OWNER, where: Where | None = None) -> Served:
    """To answer with, and never to store or to edit."""
    return under(served, filters_of(served, caller, where))


def filters_of(served: Served, caller: Caller, where: Where | None, recorded: Sequence[Where] = ()) -> list[Where]:
    """All that a row must pass, once checked. The caller cannot choose `recorded` ones, so those probe nothing."""
    require_open(served, caller)
    if (where or recorded) and (reason := why_no_filter(served.model)):
        raise _refusal(f"this model cannot filter, since {reason}.")
    for each in recorded:
        if not each.keys() <= set(metadata_names(served.model.training)):
            raise _refusal(f"version {served.version} lacks a column of the filter that the record was made under.")
    if where:
        _require_visible(served, caller, where)
    return [each for each in (caller.where, *recorded, where) if each]


def require_open(served: Served, caller: Caller) -> None:
    """A model that cannot obey a key's filter is closed to that key."""
    if not caller.where:
        return
    reason = why_no_filter(served.model)
    lacking = [name for name in caller.where if name not in metadata_names(served.model.training)]
    if reason is None and lacking:
        reason = f"it keeps no column {listed(lacking)}"
    if reason is not None:
        raise ForbiddenError(
            f'The key "{caller.name}" is limited to some training rows, and version {served.version} of '
            f"{quoted(served.name)} cannot filter them: {reason}. Ask the server's owner for another key."
        )


def _require_visible(served: Served, caller: Caller, where: Where) -> None:
    """Asking whether rows have a value is as good as seeing it."""
    if not where.keys() <= (caller.where or {}).keys():
        caller.require("examples")
    kept = metadata_names(served.model.training)
    for column in where:
        if column not in kept:
            shown = [name for name in kept if name not in redacted_columns(served)]
            advice = f"Choose from {listed(shown)}." if shown else "Keep it with --keep, or with metadata= in publish."
            raise _refusal(f"{quoted(column)} is not among the columns that were kept with the rows. {advice}")
    refuse_redacted(served, where)


def filterable_columns(served: Served, caller: Caller) -> list[str]:
    """Those that this caller's `where` may name."""
    if why_no_filter(served.model):
        return []
    redacted = redacted_columns(served)
    shown = [column for column in metadata_names(served.model.training) if column not in redacted]
    return shown if caller.may("examples") else [column for column in shown if column in (caller.where or {})]


def refuse_redacted(served: Served, where: Where) -> None:
    for column in where:
        if redacts_all(served) or column in served.settings.redact:
            raise _refusal(f"{quoted(column)} is redacted, and a filter would show its values.")


def _refusal(message: str) -> InvalidInputError:
    return InvalidInputError([Fault(None, "where", message)])


def redacts_all(served: Served) -> bool:
    redact = served.settings.redact
    return redact == "*" or (bool(redact) and set(served.model.feature_names).issubset(redact))


def redacted_columns(served: Served) -> frozenset[str]:
    """Of the kept ones. Like an id, one may say as much as all the features together."""
    kept = frozenset(metadata_names(served.model.training))
    return kept if not kept or redacts_all(served) else kept.intersection(served.settings.redact)


def _mask(model: Model, filters: Sequence[Where]) -> Vector:
    assert model.training is not None
    assert model.training.metadata is not None
    return np.all([model.training.metadata.matching(each) for each in filters], axis=0)


def at_hand(served: Served, filters: Sequence[Where]) -> Served | None:
    """What `under` gives, if that takes no work."""
    if not filters:
        return served
    key = repr(filters)
    with _keeping:
        views = _KEPT.get(served.model, {})
        if key not in views:
            return None
        views[key] = kept = views.pop(key)
        kept.last_use = next(_uses)
    return replace(served, model=kept.view)


def under(served: Served, filters: Sequence[Where]) -> Served:
    """`filters` are from `filters_of`."""
    if found := at_hand(served, filters):
        return found
    model = served.model
    rows = model.members[0].training_rows
    assert rows is not None
    positions = np.flatnonzero(_mask(model, filters)[rows] & (rows >= 0))
    if not positions.size:
        raise _refusal("no training row matches the filter, so there is nothing to answer from.")
    view = view_of(model, positions)
    view.warm_up()
    served.require_intact()
    _keep(model, repr(filters), view, most_rows=_MOST_ROWS * len(rows))
    return replace(served, model=view)


def _keep(model: Model, key: str, view: View, most_rows: float) -> None:
    """The newest stays whatever its size, or each request with its filter would copy the rows again."""
    shared = _arrays_in(model)
    size = len(key) + sum(array.nbytes for place, array in _arrays_in(view).items() if place not in shared)
    with _keeping:
        views = _KEPT.setdefault(model, {})
        views.pop(key, None)
        views[key] = _Kept(view, size, next(_uses))
        while len(views) > _MOST_VIEWS or sum(len(each.view.numbers) for each in views.values()) > most_rows:
            del views[next(iter(views))]
        every = [(kept, name, own) for own in _KEPT.values() for name, kept in own.items()]
        every.sort(key=lambda each: each[0].last_use)
        excess = sum(kept.size for kept, _, _ in every) - _MOST_BYTES
        for kept, name, own in every[:-1]:
            if excess > 0:
                excess -= kept.size
                del own[name]


def _arrays_in(model: Model) -> dict[int, Vector]:
    """Stored and derived ones, by the identity of the array that owns their memory."""
    arrays: dict[int, Vector] = {}
    seen: dict[int, object] = {}
    waiting: list[object] = [model]
    while waiting:
        value = waiting.pop()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, np.ndarray):
            owner = value.base if isinstance(value.base, np.ndarray) else value
            arrays[id(owner)] = owner
        elif isinstance(value, tuple | list):
            waiting += value
        elif hasattr(value, "__dict__") and not callable(value):
            waiting += list(vars(value).values())
    return arrays


def warn_of_few_rows(model: Model, batch: Batch, k: int | None) -> None:
    """`k` is the request's own."""
    if isinstance(model, View) and (found := model.members[0].examples.shape[0]) < (needed := k or model.rows_needed):
        message = f"k is {needed}, but the training rows that may be used number only {found}. All of them were used."
        batch.notes.add("few_matches", None, range(len(batch)), message)
