"""Which row names the columns, if any does."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from kernelglass.errors import UnreadableInputError
from kernelglass.tables.rows import Row
from kernelglass.tables.spelling import is_missing, is_number, loose_name, mostly_numbers
from kernelglass.tables.units import amount_in

MOST_TITLE_ROWS = 50
_FEWEST_COMPARED, _ROWS_COMPARED = 5, 50
_PLAIN_NUMBER = re.compile(r"-?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?")


def names_in(cells: Iterable[str], names: Collection[str]) -> int:
    """How many of these loose names stand among the cells."""
    return len({name for name in map(loose_name, set(cells)) if name in names}) if names else 0


def commonest(sizes: Iterable[int]) -> int:
    counts = Counter(sizes)
    return max(counts, key=lambda size: (counts[size], size))


def find_header(rows: Sequence[Row], names: Collection[str]) -> int | None:
    """The header's position among the first rows, none of which is empty. What stands above it is a title."""
    found = [names_in(row.cells, names) for row in rows[:MOST_TITLE_ROWS]]
    # Names that are numbers also turn up among the values, and the rows above those are no title.
    first_values = next((at for at, row in enumerate(rows) if _all_numbers(row)), len(rows))
    found = [0 if at > first_values and _all_numbers(rows[at]) else count for at, count in enumerate(found)]
    # One name alone may be a word in a title or, if it is a number, a value.
    if max(found) > 1:
        return found.index(max(found))
    position = _first_wide(rows)
    row, below = rows[position], rows[position + 1 :]
    if _counts_columns(row, below):
        return position
    numbers = any(map(is_number, row.cells))
    for named, (other, count) in enumerate(zip(rows, found, strict=False)):
        if count and (named == position or not (any(map(is_number, other.cells)) or _filled(other) < _filled(row))):
            return named
    if (names and numbers) or all(map(is_missing, row.cells)):
        return None
    if any(_heads_numbers(cell, column, below) for column, cell in enumerate(row.cells)):
        return position
    recurs = sum(any(other.cells[j : j + 1] == [cell] for other in below) for j, cell in enumerate(row.cells) if cell)
    return None if numbers or 2 * recurs > _filled(row) else position


def continues_header(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row under the header holds units, further names or the columns' numbers."""
    cells = [cell.strip() for cell in row.cells[: row.extent]]
    if len(below) < 2 or len(cells) < 2:
        return False
    columns = [_values_in(j, below[:_ROWS_COMPARED]) for j in range(len(row.cells))]
    places = [str(place) for place in range(1, len(cells) + 1)]
    if len(cells) > 2 and cells == [f"({place})" for place in places]:
        return True
    if len(cells) > 2 and cells == places:
        return any(len(values) >= _FEWEST_COMPARED and not any(map(is_number, values)) for values in columns)
    filled = {j: cell for j, cell in enumerate(cells) if not is_missing(cell)}
    if any(is_number(cell) or cell.lower() in ("true", "false") or cell in columns[j] for j, cell in filled.items()):
        return False
    numeric = [j for j, values in enumerate(columns) if values and all(map(is_number, values))]
    bracketed = len(filled) > 1 and all(cell[0] + cell[-1] in ("()", "[]") for cell in filled.values())
    return sum(j in filled for j in numeric) > 1 or (bracketed and bool(numeric))


def rises_evenly(row: Row) -> bool:
    """Whether this is 1, 2, 3 or 400, 410, 420, as columns are named by their place, year or wavelength."""
    cells = [cell.strip().removesuffix(".0") for cell in row.cells[: row.extent]]
    if not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    steps = {int(later) - int(earlier) for earlier, later in pairwise(cells)}
    return cells == ["1", "2"] or (len(cells) > 2 and len(steps) == 1 and min(steps) > 0)


def doubt_about(row: Row, below: Sequence[Row]) -> str | None:
    """A warning if a first row that was read as data may be a header of numbers. A likely one is refused."""
    numbers = _plain_numbers(row.cells[: row.extent])
    if not below or not numbers or len(numbers) < row.extent:
        return None
    steps = {round(later - earlier, 6) for earlier, later in pairwise(numbers)}
    ordered = len(numbers) > 1 and (min(steps) > 0 or max(steps) < 0)
    even = rises_evenly(row) or (len(numbers) > 2 and len(steps) == 1 and min(steps) > 0)
    columns = [_plain_numbers(_values_in(j, below[:_ROWS_COMPARED])) for j in range(len(numbers))]
    pairs = list(zip(numbers, columns, strict=True))
    years = all(map(_is_year, numbers)) and len(set(numbers)) == len(numbers) > 1
    if (
        (years and all(_is_no_year(values) for values in columns))
        or (even and 2 * sum(_stands_apart(*pair) for pair in pairs) > len(pairs))
        or (rises_evenly(row) and _are_fractions([value for values in columns for value in values]))
        or (ordered and (len(pairs) > 2 or even) and all(_is_far(*pair) for pair in pairs))
    ):
        raise UnreadableInputError(
            f"Line {row.line} looks like a header of numbers, and the model knows no such names. "
            "If it is a header, remove it. If it is a row, put a header of names above it."
        )
    if not (even or years):
        return None
    return (
        f"Line {row.line} may be a header of numbers or a row of data, and was read as a row. "
        "To settle it, give the data a header of names."
    )


def _values_in(column: int, rows: Sequence[Row]) -> list[str]:
    """A column's cells that are not missing."""
    return [row.cells[column].strip() for row in rows if column < len(row.cells) and not is_missing(row.cells[column])]


def _plain_numbers(cells: Iterable[str]) -> list[float]:
    digits = (amount_in(cell.strip()).digits for cell in cells)
    return [float(each.replace(",", ".")) for each in digits if _PLAIN_NUMBER.fullmatch(each)]


def _is_year(number: float) -> bool:
    return number.is_integer() and 1900 <= number <= 2100


def _is_no_year(values: list[float]) -> bool:
    return 2 * sum(map(_is_year, values)) <= len(values)


def _stands_apart(number: float, values: list[float]) -> bool:
    """Whether it is beyond all the values, or alone in being whole."""
    if len(values) < _FEWEST_COMPARED:
        return False
    width = max(values) - min(values)
    beyond = not min(values) - width <= number <= max(values) + width
    return beyond or (number.is_integer() and not any(value.is_integer() for value in values))


def _are_fractions(values: list[float]) -> bool:
    return len(values) >= _FEWEST_COMPARED and not any(value.is_integer() for value in values)


def _is_far(number: float, values: list[float]) -> bool:
    """Whether it dwarfs the values, as a wavelength does what was measured at it."""
    return len(values) > 1 and number >= 100 and number > 10 * max(map(abs, values)) > 0


def find_required_header(rows: Sequence[Row], names: Collection[str]) -> int:
    """Where a header is the rule, a first line that numbers the columns is one. One that holds values is refused."""
    first = rows[0]
    cells = [cell.strip() for cell in first.cells[: first.extent]]
    if cells == [str(place) for place in range(len(cells))] or rises_evenly(first) or _names_years(rows):
        return 0
    position = find_header(rows, names)
    if position is None:
        raise UnreadableInputError(
            f"line {first.line} looks like a row of data, but here the first line is the header. "
            "Put the columns' names above it; a model fitted without names has x0, x1 and so on."
        )
    return position


def _names_years(rows: Sequence[Row]) -> bool:
    years = _plain_numbers(rows[0].cells)
    below = _plain_numbers(cell for row in rows[1:_ROWS_COMPARED] for cell in row.cells)
    return len(set(years)) == rows[0].extent > 1 and all(map(_is_year, years)) and _is_no_year(below)


def _all_numbers(row: Row) -> bool:
    return row.extent > 1 and all(map(is_number, row.cells[: row.extent]))


def _filled(row: Row) -> int:
    return sum(1 for cell in row.cells if cell.strip())


def _first_wide(rows: Sequence[Row]) -> int:
    width = commonest(row.extent for row in rows)
    for position, row in enumerate(rows[:MOST_TITLE_ROWS]):
        filled, following = _filled(row), rows[position + 1 : position + 2]
        if row.cells[0].startswith("# ") and any(not any(map(is_number, other.cells)) for other in following):
            continue
        if row.extent >= width and filled >= width - 1:
            return position
        outdone = any(_filled(other) > filled and not any(map(is_number, other.cells)) for other in following)
        if 2 * filled > width and not outdone:
            return position
    return 0


def _heads_numbers(cell: str, column: int, below: Sequence[Row]) -> bool:
    if is_number(cell) or is_missing(cell):
        return False
    return mostly_numbers(_values_in(column, below[:20]))


def _counts_columns(row: Row, below: Sequence[Row]) -> bool:
    """Whether this is 0, 1, 2..., which pandas writes above an array."""
    indexed = not row.cells[0].strip()
    cells = [cell.strip() for cell in row.cells[indexed : row.extent]]
    if not below or len(row.cells) < 2 or cells != [str(number) for number in range(max(len(cells), 2 - indexed))]:
        return False
    if indexed and all(other.cells[0].strip().isdigit() for other in below):
        return True
    if len(cells) > 2 and not any(cell.strip().isdigit() for other in below for cell in other.cells):
        return True
    raise UnreadableInputError(
        f"line {row.line} counts up from 0, so it may be a header or a row of data. "
        "Give the file a header of names; a model fitted without names has x0, x1 and so on."
    )
