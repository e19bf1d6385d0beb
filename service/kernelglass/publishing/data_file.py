"""A file of training data, with each fault traced to its line and column."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.cells import CellError
from kernelglass.model import Model
from kernelglass.publishing import TrainingData
from kernelglass.publishing.attach_columns import IDS, TARGETS
from kernelglass.publishing.baseline import with_own_baseline
from kernelglass.tables import FileFault, Table
from kernelglass.tables.for_model import open_for_model, read_whole, reader_for
from kernelglass.tables.kept import kept_values
from kernelglass.tables.spelling import is_plain_whole, loose_name, read_number


def read_training_file(
    model: Model, path: Path, id_column: str | None, target: str | None, keep: Sequence[str] = ()
) -> TrainingData:
    with open_for_model(path, model) as table:
        return _read(model, table, id_column, target, keep)


def with_baseline_file(model: Model, path: Path, id_column: str | None, target: str | None) -> Model:
    """The file may have the training data's id and target columns, or not."""
    with open_for_model(path, model) as table:
        id_column, target = (name if name in table.header else None for name in (id_column, target))
        rows = _read(model, table, id_column, target, ())
    return with_own_baseline(model, rows.instances, rows.locate)


def _read(model: Model, table: Table, id_column: str | None, target: str | None, keep: Sequence[str]) -> TrainingData:
    extras = {key: table.column(name) for key, name in ((IDS, id_column), (TARGETS, target)) if name is not None}
    kept = [table.column(name) for name in keep]
    features = set(map(loose_name, model.feature_names))  # a feature may be kept as well
    only_kept = {column for column in kept if loose_name(table.header[column]) not in features}
    reader = reader_for(table, model, ignore={*extras.values(), *only_kept})
    lines, instances, cells = read_whole(table, reader, [*extras.values(), *kept])
    if not instances:
        raise InvalidInputError("there are no rows below the header.")
    ids: list[Any] = [cell.strip() or None for cell in cells[extras[IDS]]] if IDS in extras else []
    targets = []
    if (column := extras.get(TARGETS)) is not None:
        targets = [_target(model, table, column, line, cell) for line, cell in zip(lines, cells[column], strict=True)]

    def locate(fault: Fault) -> Fault:
        if fault.feature not in extras:
            return reader.locate([fault], lines)[0]
        line = None if fault.row is None else lines[fault.row]
        return FileFault(fault.row, table.header[extras[fault.feature]], fault.message, line)

    if all(text and is_plain_whole(text) for text in ids):
        ids = list(map(int, ids))
    used = {*reader.positions, *extras.values(), *kept}
    others = tuple(name for at, name in enumerate(table.header) if at not in used and name)
    return TrainingData(
        instances,
        ids or None,
        targets or None,
        locate=lambda faults: list(map(locate, faults)),
        other_columns=others,
        totals_remark=table.totals_remark,
        metadata={table.header[column]: kept_values(cells[column]) for column in kept} or None,
    )


def _target(model: Model, table: Table, column: int, line: int, cell: str) -> Any:
    if model.classes:
        return cell or None
    try:
        return read_number(cell, table.decimals[column])
    except CellError as error:
        raise InvalidInputError([FileFault(None, table.header[column], str(error), line)]) from None
