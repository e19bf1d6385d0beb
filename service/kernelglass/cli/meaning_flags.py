"""`--features`, `--codes` and `--class-names`, read into what `publish` takes."""

import csv
import io
import math
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from kernelglass.cli.render.text import printable
from kernelglass.core.quoting import quoted

Command = TypeVar("Command", bound=Callable[..., Any])


def _misread(text: str, reason: str) -> click.BadParameter:
    return click.BadParameter(printable(f"{quoted(text)} {reason}"))


def _items(text: str) -> list[str]:
    """As in a line of CSV, so that an item in quotes may hold a comma."""
    return [item.strip() for item in next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))]


def _features(_context: click.Context, _flag: click.Parameter, texts: tuple[str, ...]) -> list[str] | None:
    return [name for text in texts for name in _items(text)] if texts else None


def _codes(_context: click.Context, _flag: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any] | None:
    columns: dict[str, dict[str, float]] = {}
    for text in texts:
        column, _, rest = text.partition("=")
        if not rest.strip():
            raise _misread(text, "is not a column with its codes. Write it as sex=male:0,female:1.")
        codes = columns.setdefault(column.strip(), {})
        for item in _items(rest):
            name, code = _value_and_code(item)
            if name in codes:
                raise _misread(name, f"has two codes in {quoted(column)}. Keep one.")
            codes[name] = code
    return columns or None


def _value_and_code(item: str) -> tuple[str, float]:
    name, _, digits = item.rpartition(":")
    try:
        code = float(digits)
    except ValueError:
        code = math.nan
    if not name.strip() or not math.isfinite(code):
        raise _misread(item, "is not a value with its code. Write the value first and the number last, as in male:0.")
    return name.strip(), int(code) if code.is_integer() else code


def _class_names(_context: click.Context, _flag: click.Parameter, texts: tuple[str, ...]) -> dict[str, str] | None:
    names: dict[str, str] = {}
    for item in (item for text in texts for item in _items(text)):
        code, _, name = (part.strip() for part in item.partition("="))
        if not code or not name:
            raise _misread(item, "is not a class with its name. Write them as 0=died,1=lived.")
        if code in names:
            raise _misread(code, "is named twice. Keep one name.")
        names[code] = name
    return names if texts else None


def meaning_words(
    features: list[str] | None, codes: dict[str, dict[str, float]] | None, class_names: dict[str, str] | None
) -> list[str]:
    """The flags that give these values."""
    words = ["--features", _joined(features)] if features else []
    for column, values in (codes or {}).items():
        words += ["--codes", f"{column}={_joined(f'{name}:{code}' for name, code in values.items())}"]
    if class_names:
        words += ["--class-names", _joined(f"{code}={name}" for code, name in class_names.items())]
    return words


def _joined(items: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(items)
    return line.getvalue()


def meaning_flags(command: Command) -> Command:
    flags = (
        ("--features", "NAME,...", _features, "The names of the columns, for a model that was fitted on an array."),
        ("--codes", "COL=VALUE:CODE,...", _codes, "A column that was coded by hand. Repeat it for each."),
        ("--class-names", "CODE=NAME,...", _class_names, "The name of each class, as in 0=died,1=lived."),
    )
    for flag, metavar, read, text in reversed(flags):
        command = click.option(flag, metavar=metavar, multiple=True, callback=read, help=text)(command)
    return command
