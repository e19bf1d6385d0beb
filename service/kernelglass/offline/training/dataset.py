"""A data file as features, targets and ids, with the reason for each decision."""

import shlex
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kernelglass.core.arrays import Vector
from kernelglass.core.quoting import listed, quoted
from kernelglass.errors import InvalidInputError, SettingsError
from kernelglass.inputs.conventions import written_alike
from kernelglass.model.tasks import TASKS
from kernelglass.offline.training.recipe import FEATURE_TYPES, STRUCTURED_KERNELS, Roles
from kernelglass.tables import Table, open_table
from kernelglass.tables.columns import Column, read_columns
from kernelglass.tables.kept import kept_values
from kernelglass.tables.spelling import is_plain_whole
from kernelglass.tables.units import PERCENT

_MOST_NUMBERED_CLASSES = 10
_TARGET_TYPES = {"classification": "category", "regression": "number"}


@dataclass(frozen=True)
class Sample:
    """Some rows to fit on, or to test on."""

    frame: pd.DataFrame
    targets: Vector  # zeros in novelty detection and search
    types: dict[str, str]

    def __len__(self) -> int:
        return len(self.frame)

    def take(self, rows: Vector) -> "Sample":
        return Sample(self.frame.iloc[rows], self.targets[rows], self.types)


@dataclass(frozen=True)
class ColumnRole:
    column: str
    role: str  # a feature's type, "target", "id", "metadata" or "left out"
    reason: str


@dataclass(frozen=True)
class Dataset:
    sample: Sample  # the rows that have a target; the frame's index counts the file's data rows
    file_rows: pd.DataFrame  # those without one too
    lines: list[int]  # of the file's rows
    ids: list[Any] | None
    target: str | None
    task: str
    task_reason: str
    decisions: list[ColumnRole]
    units: dict[str, str]  # by feature, the currency or percent sign that its numbers had
    totals_remark: str | None
    metadata: dict[str, list[Any]] | None  # the kept columns, for all the file's rows

    def lines_of(self, chosen: Vector) -> str:
        """Where the rows of the sample that a mask picks stand in the file."""
        return _named_lines([self.lines[row] for row in self.sample.frame.index[chosen]])


def read_dataset(path: Path, roles: Roles, task: str | None, structure: str | None = None) -> Dataset:
    """`structure` is the type of the one feature, for a kernel over strings, trees or graphs."""
    expected = [name for name in (roles.target, roles.id_column) if name]
    with open_table(path, expected=expected, strings=structure == "string") as table:
        if structure:
            roles = _with_one_feature(table, roles, structure)
        flags = _flagged_columns(table, roles)
        # Read as text, no cell of a column that is not used can be an error.
        types = dict.fromkeys(roles.keep, "text") | roles.types | dict.fromkeys(roles.drop, "text")
        if structure:
            others = [name for j, name in enumerate(table.header) if name and j not in flags]
            types = dict.fromkeys([*types, *others], "text") | dict.fromkeys(roles.types, "string")
        declared = table.declared_types.items()  # flags overrule them, and a target may be the index
        types = {name: kind for name, kind in declared if kind != "id" or table.column(name) not in flags} | types
        if roles.id_column is not None:
            types[roles.id_column] = "id"
        if roles.target is not None and task is not None:
            types[roles.target] = _TARGET_TYPES.get(task, "text")
        read = read_columns(table, types, lambda column, name: _remedy(flags.get(column), name))
        kept_columns = [read.columns[table.column(name)] for name in roles.keep]
    by_flag = {flag: read.columns[j] for j, flag in flags.items()}
    decisions = [_decide(column, flags.get(j), bool(table.header[j]), task) for j, column in enumerate(read.columns)]
    if structure:
        for j, column in enumerate(read.columns):
            if flags.get(j) == "--type":
                decisions[j] = ColumnRole(column.name, structure, "the kernel compares its values")
            elif j not in flags:
                decisions[j] = ColumnRole(column.name, "left out", "this kernel takes one column")
    used = (*FEATURE_TYPES, *STRUCTURED_KERNELS)
    features = [column for column, made in zip(read.columns, decisions, strict=True) if made.role in used]
    if not features:
        reasons = "".join(f" {quoted(made.column)}: {made.reason}." for made in decisions[:12] if made.role != "target")
        raise InvalidInputError(f"no column is left to learn from.{reasons} To use one, give --type COL=TYPE.")
    frame = pd.DataFrame({column.name: _series(column) for column in features})
    target = by_flag["--target"] if task is None or TASKS[task].has_target else None
    kept = _rows_with_target(target, read.lines, roles.skip_missing_target)
    reason = "as you asked"
    if task is None:
        task, reason = _task_of(by_flag["--target"])
    targets = np.zeros(len(kept)) if target is None else _targets([target.values[row] for row in kept], task)
    sample = Sample(frame.iloc[kept], targets, {column.name: column.type for column in features})
    ids = _ids(by_flag["--id-column"], kept, read.lines) if "--id-column" in by_flag else None
    units = {column.name: column.unit for column in features if column.unit}
    name = target.name if target else None
    metadata = {column.name: kept_values(column.values) for column in kept_columns} or None
    return Dataset(sample, frame, read.lines, ids, name, task, reason, decisions, units, table.totals_remark, metadata)


def _with_one_feature(table: Table, roles: Roles, structure: str) -> Roles:
    """Afterwards `types` names the column that the kernel compares, and no other."""
    if roles.types:
        if list(roles.types.values()) != [structure]:
            raise SettingsError(f"This kernel takes one column of {structure}s. Give only --type COL={structure}.")
        return roles
    flags = _flagged_columns(table, roles)
    left = [name for j, name in enumerate(table.header) if name and j not in flags]
    if table.dialect.format == "fasta":
        return replace(
            roles, types={"sequence": structure}, id_column=roles.id_column or ("id" if "id" in left else None)
        )
    if len(left) != 1 and table.has_header:
        raise InvalidInputError(
            f"this kernel takes one column, and {listed(left) + ' are' if left else 'none is'} left. "
            f"Name it with --type COL={structure}."
        )
    return replace(roles, types=dict.fromkeys(left, structure))


def _remedy(flag: str | None, name: str) -> str:
    """For a column that was taken for numbers, and holds something else too."""
    if flag == "--target":
        return "If its values are classes, give --task classification."
    as_codes = shlex.quote(f"{name}=category")
    return f"If its values are codes, give --type {as_codes}, or leave it out with --drop {shlex.quote(name)}."


def _flagged_columns(table: Table, roles: Roles) -> dict[int, str]:
    named = [("--target", roles.target), ("--id-column", roles.id_column)]
    named += [("--drop", name) for name in roles.drop] + [("--type", name) for name in roles.types]
    typed = {table.column(name) for name in roles.types}
    named += [("--keep", name) for name in roles.keep if table.column(name) not in typed]
    flags: dict[int, str] = {}
    for flag, name in named:
        if name is not None and (earlier := flags.setdefault(table.column(name), flag)) != flag:
            advice = "--task says how the target is read." if (earlier, flag) == ("--target", "--type") else "Keep one."
            raise SettingsError(f"Both {earlier} and {flag} name the column {quoted(name)}. {advice}")
    return flags


def _decide(column: Column, flag: str | None, has_name: bool, task: str | None) -> ColumnRole:
    name, missing = column.name, column.values.count(None)
    if flag == "--target" and task == "novelty":
        return ColumnRole(name, "left out", "novelty detection has no target")
    if flag == "--target":
        percentages = "; 12% is 0.12" if column.unit == PERCENT else ""
        return ColumnRole(name, "target", "what the model predicts" + percentages + _note_on_spellings(column))
    if flag == "--id-column":
        return ColumnRole(name, "id", "it names the rows in explanations")
    if flag == "--keep":
        return ColumnRole(name, "metadata", "it is stored with the rows, and is no feature")
    if flag == "--drop":
        return ColumnRole(name, "left out", "as you asked")
    if missing == len(column.values):
        return ColumnRole(name, "left out", "it has no values")
    if not has_name:
        return ColumnRole(name, "left out", "it has no name")
    if column.type == "id":
        return ColumnRole(name, "left out", f"like an id: {column.reason}. --id-column would name the rows by it")
    if column.type == "number or date":
        raise InvalidInputError(
            f"the column {quoted(name)} is in doubt: {column.reason}. Give --type {shlex.quote(f'{name}=number')}, "
            f"or leave dates out with --drop {shlex.quote(name)}."
        )
    if column.type not in FEATURE_TYPES:
        return ColumnRole(name, "left out", column.reason)
    filling = {"number": "the median", "category": "the commonest", "text": "empty text"}[column.type]
    gaps = f"; {missing:,} missing, filled with {filling}" if missing else ""
    return ColumnRole(name, column.type, column.reason + gaps + _note_on_spellings(column))


def _note_on_spellings(column: Column) -> str:
    """A note on two short codes that differ only in case or a final point, which may be a typing slip."""
    seen: dict[str, Any] = {}
    for value in dict.fromkeys(column.values if column.type == "category" else ()):
        gist = unicodedata.normalize("NFKC", str(value)).casefold().rstrip(".")
        if (first := seen.setdefault(gist, value)) != value:
            return f"; note that {listed([first, value])} count as different"
    return ""


def _series(column: Column) -> pd.Series:
    gap = "" if column.type in ("text", "string") else np.nan  # an imputer would take None for a category
    values: list[Any] = [gap if value is None else value for value in column.values]
    if column.type == "string":
        values = written_alike(values)
    return pd.Series(values, dtype=float if column.type == "number" else object)


def _rows_with_target(target: Column | None, lines: list[int], skip: bool) -> list[int]:
    if target is None:
        return list(range(len(lines)))
    lacking = [line for line, value in zip(lines, target.values, strict=True) if value is None]
    if len(lacking) == len(lines):
        raise InvalidInputError(f"the target {quoted(target.name)} has no values. Name another column.")
    if lacking and not skip:
        raise InvalidInputError(
            f"the target {quoted(target.name)} is missing on {_named_lines(lacking)}. "
            "Fill it in, or give --skip-missing-target to train without such rows."
        )
    return [row for row, value in enumerate(target.values) if value is not None]


def _task_of(target: Column) -> tuple[str, str]:
    present = [value for value in target.values if value is not None]
    distinct = set(present)
    if target.type == "category":
        return "classification", "the target holds categories"
    if target.type != "number":
        raise InvalidInputError(
            f"{quoted(target.name)} does not look like a target: {target.reason}. Name another column, or give --task."
        )
    few = len(distinct) <= min(_MOST_NUMBERED_CLASSES, len(present) / 2)
    if few and all(value.is_integer() for value in distinct):
        return "classification", "the target holds a few whole numbers; --task regression would treat them as amounts"
    return "regression", "the target holds numbers; --task classification would treat them as classes"


def _targets(values: list[Any], task: str) -> Vector:
    if task == "classification" and isinstance(values[0], float):
        values = [int(value) for value in values]
    return np.array(values, dtype=object if isinstance(values[0], str) else None)


def _ids(column: Column, kept: list[int], lines: list[int]) -> list[Any]:
    if lacking := [lines[row] for row in kept if column.values[row] is None]:
        raise InvalidInputError(f"the id {quoted(column.name)} is missing on {_named_lines(lacking)}. Fill it in.")
    present = [column.values[row] for row in kept]
    if all(map(is_plain_whole, present)):
        return [int(text) if text and is_plain_whole(text) else -1 for text in column.values]
    return [text or "(none)" for text in column.values]


def _named_lines(lines: list[int]) -> str:
    return f"line{'s' if len(lines) > 1 else ''} {listed(lines)}"
