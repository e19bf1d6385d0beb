"""Other protocols' tables, which come by column or with the names apart, as instances."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from kernelglass.errors import TooLargeError
from kernelglass.features.aliases import aliases_of
from kernelglass.features.notes import quoted
from kernelglass.features.rows import is_bare_graph
from kernelglass.model import Model
from kernelglass.web.protocols.envelopes import refusal

_MOST_REPEATS = 32  # for each value sent in a list, so that a small body cannot unfold into a huge table


def check_row_count(rows: int, most_rows: int) -> None:
    """`Inference` checks this too, but only after the table has been turned into rows, which costs memory."""
    if rows > most_rows:
        raise TooLargeError(f"{rows} rows are past the limit on rows. Send at most {most_rows} rows at a time.")


def from_columns(names: Sequence[str], columns: Sequence[Sequence[Any]], model: Model, most_rows: int) -> list[Any]:
    for name, column in zip(names, columns, strict=True):
        if len(column) != len(columns[0]):
            message = f"has {len(column)} values, but {quoted(names[0])} has {len(columns[0])}. Send one for each row."
            raise refusal(name, message)
    check_row_count(len(columns[0]) if columns else 0, most_rows)
    return from_rows(names, list(zip(*columns, strict=True)), model)


def from_rows(names: Sequence[str], rows: list[Any], model: Model) -> list[Any]:
    """Each row has one value for each name."""
    if len(set(names)) < len(names):
        ((repeated, _),) = Counter(names).most_common(1)
        raise refusal(repeated, "two columns have this name. Drop one.")
    return rows if _by_position(names, model) else [dict(zip(names, row, strict=True)) for row in rows]


def from_records(records: Any, model: Model) -> Any:
    """Objects by column name. Anything else is left for the model's own checks."""
    records = with_graphs_named(records, model)
    if isinstance(records, list) and records and isinstance(records[0], dict):
        names = list(records[0])
        if _by_position(names, model) and all(isinstance(row, dict) and list(row) == names for row in records):
            return [list(row.values()) for row in records]
    return records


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
        return from_columns(list(sent), [list(map(_unwrapped, column)) for column in columns], model, most_rows)
    if not isinstance(sent, list) or not any(isinstance(row, dict) for row in sent):
        return sent
    check_row_count(len(sent), most_rows)
    rows = [{key: _unwrapped(value) for key, value in row.items()} if isinstance(row, dict) else row for row in sent]
    return from_records(rows, model)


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


def _by_position(names: Sequence[str], model: Model) -> bool:
    """Whether to match columns by order: the model or the table has no real names, and no name is a feature's."""
    width = len(model.features)
    if len(names) < width or (len(names) > width and not model.features[-1].open_ended):
        return False
    aliases = aliases_of(model.features)
    if (model.named or aliases) and any(name != str(place) for place, name in enumerate(names)):
        return False
    known = {name.casefold() for name in (*model.feature_names, *aliases)}
    return known.isdisjoint(name.strip().casefold() for name in names)
