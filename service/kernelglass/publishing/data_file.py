"""Attaching a file of training data, with each fault traced to its line and column."""

from pathlib import Path
from typing import Any

import click

from kernelglass.cli.render.text import printable
from kernelglass.errors import Fault, InvalidInputError, UnreadableInputError
from kernelglass.features.cells import CellError
from kernelglass.model import Model
from kernelglass.publishing.attach import attach
from kernelglass.publishing.attach_columns import IDS, TARGETS
from kernelglass.tables import FileFault, Row, Table, open_table
from kernelglass.tables.instances import InstanceReader
from kernelglass.tables.spelling import read_number


def attach_file(model: Model, path: Path, id_column: str | None, target: str | None) -> Model:
    try:
        with open_table(path, expected=model.feature_names) as table:
            return _attach_table(model, table, id_column, target)
    except (InvalidInputError, UnreadableInputError) as error:
        raise click.ClickException(printable(f"{path}: {error}")) from None


def _attach_table(model: Model, table: Table, id_column: str | None, target: str | None) -> Model:
    extras = {key: table.column(name) for key, name in ((IDS, id_column), (TARGETS, target)) if name is not None}
    reader = InstanceReader(table, model.features, model.named, ignore=set(extras.values()))
    instances, lines, ids, targets = [], [], [], []
    for row in table:
        instances.append(reader.instance(row))
        lines.append(row.line)
        if IDS in extras:
            ids.append(row.cells[extras[IDS]].strip() or None)
        if TARGETS in extras:
            targets.append(_target(model, table, row, extras[TARGETS]))
    if not instances:
        raise InvalidInputError("there are no rows below the header.")
    try:
        return attach(model, instances, _numbers_if_all_are(ids) or None, targets or None)
    except InvalidInputError as error:
        faults: list[Fault] = []
        for fault in error.errors:
            if fault.feature in extras:
                line = None if fault.row is None else lines[fault.row]
                faults.append(FileFault(fault.row, table.header[extras[fault.feature]], fault.message, line))
            else:
                faults += reader.locate([fault], lines)
        raise InvalidInputError(faults) from None


def _target(model: Model, table: Table, row: Row, column: int) -> Any:
    if model.classes:
        return row.cells[column] or None
    try:
        return read_number(row.cells[column], table.decimals[column])
    except CellError as error:
        raise InvalidInputError([FileFault(None, table.header[column], str(error), row.line)]) from None


def _numbers_if_all_are(ids: list[str | None]) -> list[Any]:
    """Only where nothing is lost: 007 stays text."""
    numbers = [int(text) for text in ids if text and text.isdecimal() and len(text) < 16]
    return numbers if list(map(str, numbers)) == ids else ids
