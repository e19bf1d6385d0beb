"""A whole table as typed columns, for training, where no model says yet what each column is."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from kernelglass.core.quoting import listed, quoted
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.batch import MOST_FAULTS
from kernelglass.inputs.cells import CellError
from kernelglass.inputs.checking import LARGEST
from kernelglass.tables.rows import FileFault, Row
from kernelglass.tables.spelling import check_unit, decimal_marks, is_date, is_missing, is_number, read_number, unit_of
from kernelglass.tables.table import Table
from kernelglass.tables.units import PERCENT, commonest_unit

_TRUTHS = {"true": True, "false": False}
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid|guid)|index|row|key|unnamed: \d+)|.*[a-z](Id|ID)|")
_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)
_DIGITS = re.compile(r"\d+", re.ASCII)
_CODE = re.compile(r"[A-Z]{2,5}")
_PLACE = re.compile(r"(?!NO|OK|ON)[A-Z]{2}|EMEA|APAC|LATAM")
_DATE_NAME = re.compile(
    r"(?i:(.*[\W_])?(dates?|dt|day|dob|time(stamp)?|month|week|period|created|updated|joined|born|since|fecha|data|jour)"
    r"([\W_].*)?|.*(datum|birthday|birthdate|[ _](at|on)).?|(start|end|due|order|hire)date|дата.*)|.*[a-z]Date.*"
)
_SERIAL_DAYS = (10_000, 60_000)  # 1927 to 2064, as a spreadsheet counts days
_RECENT_DAYS = (36_526, 51_136)  # 2000 to 2039
_SHORT_ANSWERS = {"y", "n", "m", "f", "t", "no", "ok", "ja", "si", "sí", "да"}
_FEWEST_FOR_IDS = 10  # in fewer rows, values differ by chance


@dataclass(frozen=True)
class Column:
    name: str  # one without a heading is "Unnamed: 0" and so on, as in pandas
    type: str  # number, category, text, id, date, empty, or "number or date"
    reason: str  # for the user: why it has this type, and what was taken as missing
    values: list[Any]  # None is missing. Floats for numbers; text, whole numbers or booleans for categories; else text
    unit: str | None = None  # the currency or percent sign of its numbers


@dataclass(frozen=True)
class Columns:
    columns: list[Column]  # in the header's order, so `table.column(name)` is a position here too
    lines: list[int]  # of each row


def read_columns(
    table: Table, types: Mapping[str, str] | None = None, remedy: Callable[[int, str], str] | None = None
) -> Columns:
    """`types` overrules the type of columns, by name. `remedy` says how to overrule a column's guessed type."""
    if not table.has_header:
        raise InvalidInputError("The data has no header: its first line holds values. Add a line of column names.")
    chosen = {table.column(name): kind for name, kind in (types or {}).items()}
    rows = list(table)
    if not rows:
        raise InvalidInputError("The data has a header and no rows.")
    faults: list[Fault] = [FileFault(None, None, row.fault, row.line) for row in rows if row.fault]
    if faults:
        raise InvalidInputError(faults[:MOST_FAULTS])
    columns = []
    for j in range(len(table.header)):
        try:
            columns.append(_read_column(table, rows, j, chosen.get(j), remedy))
        except InvalidInputError as error:
            faults += error.errors
    if faults:
        raise InvalidInputError(faults[:MOST_FAULTS])
    return Columns(columns, [row.line for row in rows])


def _read_column(
    table: Table, rows: list[Row], j: int, chosen: str | None, remedy: Callable[[int, str], str] | None
) -> Column:
    """Column `j`, as the type that was `chosen` or else as the one that its cells suggest."""
    name = table.header[j] or f"Unnamed: {j}"
    cells = [row.cells[j] for row in rows]
    if chosen != "string":  # whose spaces are letters
        cells = [cell.strip() for cell in cells]
    counts = Counter(cells)
    markers = _markers(counts, chosen)
    present = Counter({cell: count for cell, count in counts.items() if cell not in markers})
    kind, reason = (chosen, "as you asked") if chosen else _guess_type(table.header[j], present)
    if kind in ("text", "string"):
        markers = {""}
    unit = commonest_unit(map(unit_of, present)) if kind == "number" else None
    convert = _converter(kind, present, _decimal(table, j, present), unit)
    meanings, refusals = {}, {}
    for cell in counts:
        try:
            meanings[cell] = None if cell in markers else convert(cell)
        except CellError as error:
            advice = "" if chosen or is_number(cell) else " Most of the column is numbers."
            refusals[cell] = f"{error}{advice}"
    if refusals:
        bad = [(row.line, cell) for row, cell in zip(rows, cells, strict=True) if cell in refusals]
        faults: list[Fault] = [FileFault(None, name, refusals[cell], line, j + 1) for line, cell in bad[:MOST_FAULTS]]
        if remedy and not chosen:
            faults[0] = replace(faults[0], message=f"{faults[0].message} {remedy(j, name)}")
        raise InvalidInputError(faults)
    reason += _note_on_unit(unit) + _note_on_markers(meanings) + _note_on_merging(meanings)
    return Column(name, kind, reason, [meanings[cell] for cell in cells], unit)


def _markers(counts: Counter[str], kind: str | None) -> set[str]:
    """The spellings that mean "missing" in this column."""
    markers = set(filter(is_missing, counts))
    others = counts.keys() - markers
    if kind == "number" or all(map(is_number, others)):
        return markers
    if all(map(_CODE.fullmatch, others)) and any(map(_PLACE.fullmatch, others)):
        markers.discard("NA")  # North America, or Namibia
    return {marker for marker in markers if marker.lower() != "none"}  # among words, "none" is an answer


def _note_on_markers(meanings: dict[str, Any]) -> str:
    words = [cell for cell in meanings if cell and is_missing(cell)]
    missing = [cell for cell in words if meanings[cell] is None]
    kept = [cell for cell in words if meanings[cell] is not None]
    return (f"; {listed(missing)} read as missing" if missing else "") + (
        f"; {listed(kept)} kept as a value" if kept else ""
    )


def _note_on_unit(unit: str | None) -> str:
    if unit == PERCENT:
        return "; they are percentages, so 12% is 0.12"
    return f"; they are in {unit}" if unit else ""


def _note_on_merging(meanings: dict[str, Any]) -> str:
    for cell, meant in meanings.items():
        if isinstance(meant, str) and meant != cell and meant != unicodedata.normalize("NFC", cell):
            return f"; spellings such as {quoted(cell)} and {quoted(meant)} count as one"
    return ""


def _guess_type(heading: str, counts: Counter[str]) -> tuple[str, str]:
    """The column's type, and the reason for it."""
    total = counts.total()
    if not total:
        return "empty", "it has no values"

    def share(test: Callable[[str], Any]) -> float:
        return sum(count for cell, count in counts.items() if test(cell)) / total

    distinct, called_id = len(counts) == total, bool(_ID_NAME.fullmatch(heading))
    digits, numbers = all(map(_DIGITS.fullmatch, counts)), share(is_number)
    if called_id and distinct and (digits or numbers < 1):
        return "id", "its name says so, and no value repeats" if heading else "it has no name, and no value repeats"
    if digits and any(cell[0] == "0" and len(cell) > 1 for cell in counts):
        return ("id" if distinct else "category"), "its values have leading zeros, so they are codes"
    if digits and distinct and total >= _FEWEST_FOR_IDS:
        if any(all(cell == str(n) for n, cell in enumerate(counts, start)) for start in (0, 1)):
            return "id", "it counts the rows"
        if min(map(len, counts)) > 15:
            return "id", "its values have too many digits for a measurement, and none repeats"
    if called_id and heading and (digits or numbers < 1):
        return ("id" if 2 * len(counts) > total else "category"), "its name says that its values are codes"
    if numbers > 0.5 and _DATE_NAME.fullmatch(heading) and _all_within(counts, *_SERIAL_DAYS):
        return "date", "its name and values look like a spreadsheet's dates, which are not modelled"
    if numbers > 0.5 and total >= _FEWEST_FOR_IDS and _all_within(counts, *_RECENT_DAYS):
        return "number or date", "its values may be numbers, or dates as a spreadsheet counts them"
    if numbers > 0.5:
        return "number", "its values are numbers"
    if share(is_date) > 0.5:
        return "date", "its values are dates or times, which are not modelled"
    if share(lambda cell: len(cell.split()) > 3) > 0.3 and (2 * len(counts) > total or len(counts) > 50):
        return "text", "its values are varied and run to several words"
    if total >= _FEWEST_FOR_IDS and len(counts) >= 0.95 * total:
        return "id", "its values hardly ever repeat"
    return "category", f"it has {len(counts)} different values" if len(counts) > 1 else "it has only one value"


def _all_within(cells: Collection[str], least: int, most: int) -> bool:
    wholes = (cell.replace(",", ".").partition(".")[0] for cell in cells if not is_date(cell))
    return all(len(whole) == 5 and whole.isdecimal() and least <= int(whole) <= most for whole in wholes)


def _decimal(table: Table, column: int, cells: Collection[str]) -> str | None:
    """The column's decimal mark, judged by all its cells. The table's own guess saw only the first rows."""
    marks = decimal_marks(cells) if table.dialect.format == "csv" else set()
    if not marks:
        return table.decimals[column]
    return marks.pop() if len(marks) == 1 else None


def _converter(kind: str, cells: Counter[str], decimal: str | None, unit: str | None) -> Callable[[str], Any]:
    def number(cell: str) -> float | None:
        value = read_number(cell, decimal)
        check_unit(cell, unit)
        if value and unit == PERCENT and not unit_of(cell):
            raise CellError(f"{quoted(cell)} stands among percentages, and has no % sign. Write them all alike.")
        if value is not None and abs(value) > LARGEST:
            raise CellError(f"{quoted(cell)} is too large. Keep numbers within ±{LARGEST:g}.")
        return value

    if kind == "number":
        return number
    if kind == "category" and all(cell.lower() in _TRUTHS for cell in cells):
        return lambda cell: _TRUTHS[cell.lower()]
    if kind == "category" and all(_WHOLE.fullmatch(cell.removesuffix(".0")) for cell in cells):
        return lambda cell: int(cell.removesuffix(".0"))
    return _usual_spellings(cells).__getitem__ if kind == "category" else str


def _gist(text: str) -> str:
    """The text less case, extra spaces, wide letters and a final point. A raised digit stays, or 10² would be 102."""
    letters = (each if unicodedata.category(each) == "No" else unicodedata.normalize("NFKC", each) for each in text)
    gist = " ".join("".join(letters).casefold().split())
    return gist.removesuffix(".") or gist


def _usual_spellings(counts: Counter[str]) -> dict[str, str]:
    """For each cell, the commonest of those with its gist."""
    composed = {cell: unicodedata.normalize("NFC", cell) for cell in counts}
    gists = {cell: _gist(text) for cell, text in composed.items()}
    short = {gist for gist in gists.values() if len(gist) < 3}
    # In short codes, such as the genotypes AA, Aa and aa, case is the meaning.
    coded = set() if short <= _SHORT_ANSWERS else short - {"no"}
    usual: dict[str, str] = {}
    for cell, _ in counts.most_common():
        usual.setdefault(gists[cell], composed[cell])
    return {cell: composed[cell] if gists[cell] in coded else usual[gists[cell]] for cell in counts}
