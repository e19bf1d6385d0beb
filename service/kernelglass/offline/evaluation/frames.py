"""Frames, arrays and lists as a table, so that they take the same road through a model as a data file."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from kernelglass.core.quoting import quoted
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.cells import plain
from kernelglass.inputs.notes import Notes
from kernelglass.inputs.rows import RowArranger, as_list, is_bare_graph, is_frame
from kernelglass.model import Model
from kernelglass.offline.scoring.run import counted
from kernelglass.tables import Row, Table
from kernelglass.tables.for_model import reader_for
from kernelglass.tables.opening import rows_as_file
from kernelglass.tables.spelling import loose_name

_PLAIN: frozenset[type] = frozenset({float, int, str, bool, type(None), list, tuple, dict})


class _Line(NamedTuple):
    values: Sequence[Any]
    fault: str | None = None


class FrameRows:
    """A row's line is its place, from 1. The first of the `models` is the one that is evaluated."""

    def __init__(self, instances: Any, models: Sequence[Model]) -> None:
        self._models = models
        self._index = _index_of(instances)
        instances = as_list(instances, models[0].features)
        self._count = len(instances)
        self._header, self._lines = _laid_out(instances, models)
        self._added: dict[str, list[Any]] = {}

    def column(self, given: Any, parameter: str) -> str | None:
        """The heading of `given`, which is a column's name, or else the values of a column that is then added."""
        if given is None or isinstance(given, str | int):
            return None if given is None else str(given)
        name = name_of(given, parameter)
        taken = [*self._header, *self._added, *(each for model in self._models for each in model.feature_names)]
        while loose_name(name) in map(loose_name, taken):
            name += " (given)"
        self._added[name] = self._paired(given, parameter)
        return name

    def table(self, target: str | None = None, by: str | None = None) -> Table:
        table = Table(rows_as_file([*self._header, *self._added], self._rows()), (), set(), False)
        if by in self._added:  # where features go by position, it must not stand in for one that is absent
            reader_for(table, self._models[0], {table.column(name) for name in (target, by) if name is not None})
        return table

    def _rows(self) -> Iterator[Row]:
        for number, (line, *added) in enumerate(zip(self._lines, *self._added.values(), strict=True), 1):
            cells: list[Any] = [each if type(each) in _PLAIN else _simpler(each) for each in (*line.values, *added)]
            yield Row(number, cells, line.fault)

    def _paired(self, given: Any, parameter: str) -> list[Any]:
        """One value for each row, in the rows' order."""
        shape = getattr(given, "shape", (0,))
        if not hasattr(given, "__iter__") or isinstance(given, Mapping | set) or shape[1:] not in ((), (1,)):
            raise _refusal(parameter, "give a column's name, or one value for each row of X, as a list or an array.")
        index = _index_of(given)
        if len(shape) == 2:
            given = given.iloc[:, 0] if is_frame(given) else given.flat
        values = list(given)
        if len(values) != self._count:
            raise _refusal(parameter, f"it has {counted(len(values), 'value')}, and X has {counted(self._count)}.")
        if index is None or self._index is None or index.equals(self._index):
            return values
        return [values[place] for place in _places(self._index.tolist(), index.tolist(), parameter)]


def _simpler(value: Any) -> Any:
    """NumPy's and pandas' values as Python's, and anything else, such as a date, as its text."""
    if getattr(value, "ndim", 0):
        return value.tolist()
    simple = plain(value)
    if simple is None:  # pandas' gaps are NaN to a model, for which None may be a category
        return math.nan
    return simple if isinstance(simple, tuple(_PLAIN)) else str(simple)


def name_of(given: Any, parameter: str) -> str:
    """What a report calls a column of values."""
    name = getattr(given, "name", None)
    return name if isinstance(name, str) and name else parameter


def _index_of(data: Any) -> Any:
    """None unless the data is from pandas."""
    return data.index if hasattr(data, "iloc") else None


def _places(ours: list[Any], theirs: list[Any], parameter: str) -> Sequence[int]:
    """Where each of our rows is in another index. One that counts from 0 may be a true one, or may have been reset."""
    places = {label: place for place, label in enumerate(theirs)}
    same_rows = len(places) == len(theirs) and places.keys() == set(ours)
    may_be_reset = list(range(len(ours))) in (ours, theirs)
    if same_rows and not may_be_reset:
        return [places[label] for label in ours]
    if may_be_reset and not same_rows:
        return range(len(ours))
    raise _refusal(
        parameter,
        f"its index differs from that of X, so it is not certain which rows belong together. "
        f"Give {parameter}.loc[X.index] to pair them by index, or {parameter}.to_numpy() to pair them by position.",
    )


def _laid_out(instances: Any, models: Sequence[Model]) -> tuple[list[str], Iterable[_Line]]:
    """The header and the rows."""
    width = len(models[0].features)
    if is_frame(instances):
        rows = instances.itertuples(index=False, name=None)
        if list(instances.columns) != list(range(width)):
            return list(map(str, instances.columns)), map(_Line, rows)
        instances = list(rows)
    elif all(isinstance(each, Mapping) and not is_bare_graph(each) for each in instances):
        keys = list(dict.fromkeys(key for each in instances for key in each))
        needed = {loose_name(name) for model in models for name in model.feature_names}
        required = [key for key in keys if loose_name(str(key)) in needed]
        return list(map(str, keys)), (_by_key(each, keys, required) for each in instances)
    faults: list[Fault] = []
    arranged = RowArranger(models[0].features, models[0].named).arrange(instances, Notes(), faults)
    if faults:
        raise InvalidInputError(faults)
    # A model without names takes any header by position, so the other model's names serve both.
    naming = next((model for model in models if model.named and len(model.features) == width), models[0])
    return list(naming.feature_names), (_Line(row.tolist() if hasattr(row, "tolist") else row) for row in arranged)


def _by_key(instance: Mapping[Any, Any], keys: list[Any], required: list[Any]) -> _Line:
    faults = (f"{quoted(key)} was left out. Give None if it is missing." for key in required if key not in instance)
    return _Line([instance.get(key) for key in keys], next(faults, None))


def _refusal(parameter: str, message: str) -> InvalidInputError:
    return InvalidInputError([Fault(None, parameter, message)])
