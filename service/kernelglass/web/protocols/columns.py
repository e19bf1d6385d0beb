"""Other protocols' tables, which come by column or with the names apart, as instances."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

from kernelglass.core.quoting import listed, quoted
from kernelglass.errors import InvalidInputError, TooLargeError
from kernelglass.inputs.aliases import aliases_of, names_used
from kernelglass.inputs.rows import NAMES_ADVICE, is_bare_graph
from kernelglass.model import Model
from kernelglass.web.protocols.envelopes import refusal

_MOST_REPEATS = 32  # for each value sent in a list, so that a small body cannot unfold into a huge table
_FREE_CELLS = 1 << 20  # that any body may unfold into


def check_row_count(rows: int, most_rows: int) -> None:
    """`Inference` checks this too, but only after the table has been turned into rows, which costs memory."""
    if rows > most_rows:
        raise TooLargeError(f"{rows} rows are past the limit on rows. Send at most {most_rows} rows at a time.")


def from_columns(
    names: Sequence[str], columns: Sequence[Sequence[Any]], model: Model, most_rows: int, *, is_frame: bool
) -> list[Any]:
    for name, column in zip(names, columns, strict=True):
        if len(column) != len(columns[0]):
            message = f"has {len(column)} values, but {quoted(names[0])} has {len(columns[0])}. Send one for each row."
            raise refusal(name, message)
    check_row_count(len(columns[0]) if columns else 0, most_rows)
    return from_rows(names, list(zip(*columns, strict=True)), model, is_frame=is_frame)


def from_rows(names: Sequence[str], rows: list[Any], model: Model, *, is_frame: bool) -> list[Any]:
    """Each row has one value for each name. A data frame's columns have an order, but an object's keys have none."""
    if len(set(names)) < len(names):
        ((repeated, _),) = Counter(names).most_common(1)
        raise refusal(repeated, "two columns have this name. Drop one.")
    order = _order_of(names, model, is_frame=is_frame)
    if order is None:
        return [dict(zip(names, row, strict=True)) for row in rows]
    return rows if order == sorted(order) else [[row[place] for place in order] for row in rows]


def from_records(records: Any, model: Model, most_rows: int) -> Any:
    """Objects by column name. Anything else is left for the model's own checks."""
    records = with_graphs_named(records, model)
    if not isinstance(records, list) or not records or not all(isinstance(record, dict) for record in records):
        return records
    check_row_count(len(records), most_rows)
    counts = Counter(chain.from_iterable(records))
    names = list(counts)
    if (order := _order_of(names, model, is_frame=False)) is not None:
        _check_gaps(len(names) * len(records), counts.total())
        return [[record.get(names[place]) for place in order] for record in records]
    partial = {name for name in names if counts[name] < len(records)}
    if not partial:
        return records
    # As in pandas, a key that other records have is missing. But an odd key in its place may be a misspelling of it.
    blank = dict.fromkeys(name for name in names_used(model.features, names) if name in partial)
    _check_gaps(len(blank) * len(records), counts.total())
    odd = partial - blank.keys()
    return [blank | record if odd.isdisjoint(record) else record for record in records]


def _check_gaps(cells: int, values_sent: int) -> None:
    if cells > max(_FREE_CELLS, _MOST_REPEATS * values_sent):
        raise TooLargeError("The rows leave out too many keys that other rows have. Send fewer rows at a time.")


def with_graphs_named(sent: Any, model: Model) -> Any:
    """A bare graph is an object of lists, which would be taken for columns."""
    feature = model.features[0]
    if feature.type != "graph":
        return sent
    if is_bare_graph(sent):
        return [{feature.name: sent}]
    return [{feature.name: row} if is_bare_graph(row) else row for row in sent] if isinstance(sent, list) else sent


def from_tensors(sent: Any, model: Model, most_rows: int) -> Any:
    """TensorFlow Serving's `instances` and `inputs`, which KServe and MLflow took over: rows, or named columns."""
    sent = with_graphs_named(sent, model)
    if isinstance(sent, dict) and sent and all(isinstance(column, list) for column in sent.values()):
        columns = list(sent.values())
        if len(columns) == 1 and _is_matrix(columns[0]):
            return columns[0]
        check_row_count(len(columns[0]), most_rows)
        columns = [list(map(_unwrapped, column)) for column in columns]
        return from_columns(list(sent), columns, model, most_rows, is_frame=False)
    if not isinstance(sent, list) or not any(isinstance(row, dict) for row in sent):
        return sent
    check_row_count(len(sent), most_rows)
    rows = [{key: _unwrapped(value) for key, value in row.items()} if isinstance(row, dict) else row for row in sent]
    return from_records(rows, model, most_rows)


def spread_out(instances: Any, most_rows: int) -> Any:
    """KServe makes a table of each instance, so one may hold several rows: as a list of objects, or as columns."""
    if not isinstance(instances, list) or not instances or _table_length(instances[0]) is None:
        return instances
    check_row_count(sum(_table_length(instance) or 1 for instance in instances), most_rows)
    rows: list[Any] = []
    for instance in instances:
        if not (length := _table_length(instance)):
            rows.append(instance)
        elif isinstance(instance, list):
            rows += instance
        else:
            rows += _rows_of_columns(instance, length)
    return rows


def _table_length(instance: Any) -> int | None:
    if isinstance(instance, dict):
        return max((len(column) for column in instance.values() if isinstance(column, list)), default=0)
    return len(instance) if isinstance(instance, list) and instance and isinstance(instance[0], dict) else None


def _rows_of_columns(columns: dict[str, Any], length: int) -> list[dict[str, Any]]:
    """A lone value holds for every row, as in pandas."""
    lone = {name: value for name, value in columns.items() if not isinstance(value, list)}
    if len(lone) * (length - 1) > _MOST_REPEATS * length * (len(columns) - len(lone)):
        raise TooLargeError("An instance repeats too many lone values. Send a list for each column.")
    for name, column in columns.items():
        if name not in lone and len(column) != length:
            raise refusal(name, f"has {len(column)} values, but another column has {length}. Send one for each row.")
    return [{name: value if name in lone else value[row] for name, value in columns.items()} for row in range(length)]


def _is_matrix(values: list[Any]) -> bool:
    return bool(values) and isinstance(values[0], list) and len(values[0]) > 1


def _unwrapped(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _order_of(names: Sequence[str], model: Model, *, is_frame: bool) -> list[int] | None:
    """Where no name is a feature's, the place of each feature's column. None if columns go by name."""
    width = len(model.features)
    if len(names) < width or (len(names) > width and not model.features[-1].open_ended):
        return None
    aliases = aliases_of(model.features)
    known = {name.casefold() for name in (*model.feature_names, *aliases)}
    if not known.isdisjoint(name.strip().casefold() for name in names):
        return None
    as_sent = list(range(len(names)))
    places = {name: place for place, name in enumerate(names)}
    if places.keys() == set(map(str, as_sent)):
        by_number = [places[str(number)] for number in as_sent]
        if is_frame and by_number != as_sent:
            raise InvalidInputError(
                f"The columns are numbered {listed(names)}, so they could go by number or by position. "
                f"Put them in order, or name them {listed(model.feature_names)}."
            )
        return by_number
    if model.named or aliases:
        return None
    if not is_frame and len(names) > 1:
        raise InvalidInputError(
            f"The model was fitted without names, so nothing says which of its features {listed(names)} are. "
            f"Send each row as an array in the order of training, or use the names {listed(model.feature_names)}. "
            f"{NAMES_ADVICE}"
        )
    return as_sent
