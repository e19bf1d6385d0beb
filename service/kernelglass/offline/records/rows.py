"""Records as a table, so that they take the same road through a model as a data file."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from kernelglass.core.quoting import listed, quoted
from kernelglass.inputs.wider import is_past
from kernelglass.model import Model
from kernelglass.offline.records.export import Record
from kernelglass.offline.scoring import BatchError
from kernelglass.tables import Row, Table
from kernelglass.tables.opening import rows_as_file
from kernelglass.tables.spelling import loose_name

_GROUPS = ("version", "key")


class RecordRows:
    """A row's line is its place among the records, newest first. It has the features of all the `models`."""

    def __init__(self, records: Iterable[Record], models: Sequence[Model], by: str | None) -> None:
        used = [feature.name for model in models for feature in model.features if feature.type != "unused"]
        self._features = list(dict.fromkeys(used))
        self._by, self._takes_more = by, any(model.features[-1].open_ended for model in models)
        self._width = min(len(model.features) for model in models)
        if by is not None and by not in (*self._features, *_GROUPS):
            raise BatchError(f"--by {quoted(by)} is none of {listed([*_GROUPS, *self._features], 30)}.")
        self.target = self._free_name("outcome") if not models[0].task_type.answers_with_rows else None
        self.group = None if by is None else self._free_name("group")
        header = [*self._features, *filter(None, [self.target, self.group])]
        self.outcomes = 0
        self.by_digest = Counter[str]()  # how many records each model decided
        self._right, self._error = 0, 0.0
        self._is_regression = models[0].task == "regression"
        self._waiting: dict[int, tuple[str, Any]] = {}
        self.table = Table(rows_as_file(header, self._rows(records)), (), set(), False)

    def take(self, lines: Iterable[int]) -> dict[int, dict[str, Any]]:
        """What names each of these rows. It is then forgotten, which keeps memory flat."""
        return {line: dict(zip(("record", "id"), self._waiting.pop(line), strict=True)) for line in lines}

    def as_decided(self) -> dict[str, float]:
        """The quality of the answers that were really given."""
        if not self.outcomes:
            return {}
        return (
            {"mae": self._error / self.outcomes} if self._is_regression else {"accuracy": self._right / self.outcomes}
        )

    def _rows(self, records: Iterable[Record]) -> Iterator[Row]:
        for line, record in enumerate(records, 1):
            self._waiting[line] = record["record"], record["id"]
            self._count(record)
            cells, fault = self._values(record)
            if self.target is not None:
                cells.append(record["outcome"])
            if self._by is not None:
                cells.append(record["instance"].get(self._by, record.get(self._by)))
            yield Row(line, cells, fault)

    def _free_name(self, name: str) -> str:
        while loose_name(name) in map(loose_name, self._features):
            name += " of record"
        return name

    def _count(self, record: Record) -> None:
        self.by_digest[record["digest"]] += 1
        if record["outcome"] is not None:
            self.outcomes += 1
            self._right += record["outcome"] == record["prediction"]
            if self._is_regression:
                with suppress(TypeError):  # an earlier version answered with classes
                    self._error += abs(record["prediction"] - record["outcome"])

    def _values(self, record: Record) -> tuple[list[Any], str | None]:
        """A value that a record does not give is not a missing one, so it makes the row a bad one."""
        instance, redacted = record["instance"], record.get("redacted", ())
        values, fault = [], None
        for name in self._features:
            key = name if name in instance else _spelled_in(instance, name)
            if key is None:
                fault = f"record {record['record']} is of version {record['version']}, which took no {quoted(name)}."
            elif key in redacted:
                fault = f"the server redacts {quoted(name)}. Evaluate where the database is, without --server."
            values.append(instance.get(key))
        if self._takes_more and any(is_past(key, self._width) and value for key, value in instance.items()):
            fault = f"record {record['record']} has values past the model's last feature."
        return values, fault


def _spelled_in(instance: dict[str, Any], name: str) -> str | None:
    fits = [key for key in instance if loose_name(key) == loose_name(name)]
    return fits[0] if len(fits) == 1 else None
