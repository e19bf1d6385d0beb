"""A data file as the rows that an edit adds. It goes by the model's card, so that a server's model will do."""

from pathlib import Path
from typing import Any

from kernelglass.errors import InvalidInputError
from kernelglass.inputs.aliases import aliases_of
from kernelglass.inputs.cells import CellError
from kernelglass.inputs.schema import Feature
from kernelglass.tables.for_model import read_whole
from kernelglass.tables.instances import InstanceReader
from kernelglass.tables.rows import FileFault
from kernelglass.tables.spelling import is_missing, read_number
from kernelglass.tables.table import Table, open_table


def features_on(card: dict[str, Any]) -> tuple[Feature, ...]:
    return tuple(
        Feature(each["name"], each["type"], categories=tuple(each.get("categories") or ()), alias=each.get("alias"))
        for each in card["features"]
    )


def read_additions(
    path: Path, card: dict[str, Any], features: tuple[Feature, ...], id_column: str, target: str
) -> list[dict[str, Any]]:
    """Each with the cells of those columns that the model keeps as "metadata"."""
    names = [feature.name for feature in features]
    with open_table(path, expected=names, aliases=aliases_of(features), needs_header=True) as table:
        ids, labels = table.column(id_column), [] if card["task"] == "search" else [table.column(target)]
        kept = {name: table.column(name) for name in card.get("metadata", ()) if name in table.header}
        others = {ids, *labels, *(column for name, column in kept.items() if name not in names)}
        named = names != [f"x{place}" for place in range(len(names))]
        ranges = [each.get("range") or (1, 0) for each in card["features"]]  # one that is empty is unknown
        reader = InstanceReader(table, features, named, others, ranges)
        lines, instances, cells = read_whole(table, reader, [ids, *labels, *kept.values()])
        if not instances:
            raise InvalidInputError("there are no rows below the header.")
        rows: list[dict[str, Any]] = [
            {"id": cell.strip(), "instance": list(instance), "metadata": {}}
            for cell, instance in zip(cells[ids], instances, strict=True)
        ]
        for column in labels:
            for row, cell, line in zip(rows, cells[column], lines, strict=True):
                row["label"] = _label(card, table, column, cell, line)
        for name, column in kept.items():
            for row, cell in zip(rows, cells[column], strict=True):
                row["metadata"][name] = cell or None
    return rows


def _label(card: dict[str, Any], table: Table, column: int, cell: str, line: int) -> Any:
    if card["task"] == "classification":
        return cell.strip() if cell in card["classes"] or not is_missing(cell) else None
    try:
        return read_number(cell, table.decimals[column])
    except CellError as error:
        raise InvalidInputError([FileFault(None, table.header[column], str(error), line)]) from None
