"""Rows that sum up other rows. A label alone proves nothing, so the arithmetic decides."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from kernelglass.inputs.cells import CellError
from kernelglass.tables.rows import PlainRows, Row
from kernelglass.tables.spelling import is_number, mostly_numbers, read_number, unit_of
from kernelglass.tables.units import PERCENT

_SUMS = (
    r"(sub|sous)?-?tota(ls?|le|li|les|ux|al|lt)|sum(me|ma|a)?|som(me|a|ma)?|gesamt\w*|insgesamt|zwischensumme|ergebnis"
    r"|(eind|sub)totaal|razem|ogółem|celkem|součet|spolu|összesen|yhteensä|i alt|toplam|итого?|всего|разом|σύνολο"
    r"|合計|合计|総計|总计|小計|小计|합계"
)
_OTHERS = (
    r"averages?|avg|mean|median|min(imum)?|max(imum)?|count|mittelwert|durchschnitt|moyenne|m[eé]dia|promedio"
    r"|gemiddelde?|średnia|průměr|среднее|平均"
)
_LABEL = re.compile(rf"\b(?:(?P<sum>{_SUMS})|{_OTHERS})\b", re.IGNORECASE)
_FRACTION = re.compile(r"[.,](\d+)\D*$")
_LONGEST_LABEL = 60
_MOST_LABEL_COLUMNS, _MOST_NUMBER_COLUMNS = 3, 12
_MOST_WAITING = 200  # rows not yet added up
_MOST_CLOSING_ROWS = 6
_DOUBT = "this line looks like a total or an average, but does not match the rows above. Remove it, or rename it."


@dataclass
class _Tally:
    count: int = 0
    total: float = 0.0
    least: float = math.inf
    most: float = -math.inf

    def add(self, values: list[float]) -> None:
        if values:
            self.count, self.total = self.count + len(values), self.total + sum(values)
            self.least, self.most = min(self.least, *values), max(self.most, *values)

    @property
    def largest(self) -> float:
        return max(abs(self.least), abs(self.most)) if self.count else math.inf


class Totals:
    """Give it a table's rows in order. `sample` has the first of them."""

    def __init__(self, sample: Sequence[Row], decimals: Sequence[str | None]) -> None:
        self._decimals, self._width = decimals, len(decimals)
        start = [row.cells for row in sample[:20] if len(row.cells) >= self._width]
        numeric = [mostly_numbers(cells[j] for cells in start) for j in range(min(self._width, 100))]
        self._number_columns = [j for j, is_so in enumerate(numeric) if is_so][:_MOST_NUMBER_COLUMNS]
        self._label_columns = [j for j, is_so in enumerate(numeric) if j == 0 or not is_so][:_MOST_LABEL_COLUMNS]
        self._last_sampled = sample[-1].line if sample else 0
        whole_rows = (row for row in reversed(sample) if len(row.cells) >= self._width)
        ordinary = (row.line for row in whole_rows if not self._label(row.cells))
        self._last_ordinary = next(ordinary, 0)
        self._whole = {j: _Tally() for j in self._number_columns}
        self._group = {j: _Tally() for j in self._number_columns}  # since the last total
        self._waiting: list[list[str]] = []
        self._unseen = 0  # rows that went by in bulk
        self._ordinary_labels: set[str] = set()  # labels that proved to be ordinary values
        self._just_found = False  # the row before was a total
        self._count = 0  # of the totals that were passed over
        self._first_line = 0

    def without(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            if row.fault or not self._number_columns:
                yield row
                continue
            label = self._label(row.cells)
            if label is None and row.line == self._last_sampled:
                label = ""
            if label or (label == "" and self._may_be_sum(row.cells)):
                self._add_up()
                if self._sums_up(row, label):
                    self._group = {j: _Tally() for j in self._number_columns}
                    self._just_found = True
                    self._count += 1
                    self._first_line = self._first_line or row.line
                    continue
                if label and label not in self._ordinary_labels and self._is_doubtful(row.cells, label):
                    yield row._replace(fault=_DOUBT)
                    continue
                if label and len(self._ordinary_labels) < 1000:
                    self._ordinary_labels.add(label)
            self._just_found = False
            self._waiting.append(row.cells)
            if len(self._waiting) == _MOST_WAITING:
                self._add_up()
            yield row

    def remark(self) -> str | None:
        """A sentence for the user about the rows that were passed over so far."""
        if self._count > 1:
            return f"{self._count:,} rows sum up others and were passed over, the first on line {self._first_line}."
        return f"Line {self._first_line} sums up other rows and was passed over." if self._count else None

    def lets_pass(self, plain: PlainRows) -> bool:
        """Whether these rows may go by in bulk, which spares reading their numbers. Else give them to `without`."""
        cells = plain.text.rsplit("\0", _MOST_CLOSING_ROWS * self._width)
        closing = (cells[end - self._width : end] for end in range(len(cells), self._width - 1, -self._width))
        subtotals = self._count or ("Total" in plain.text and not self._ordinary_labels) or "Subtotal" in plain.text
        self._add_up()
        if self._number_columns and (subtotals or any(map(self._may_close, closing))):
            return False
        self._unseen += len(plain.lines)
        return True

    def _may_be_sum(self, cells: list[str]) -> bool:
        """A quick test that needs no adding up, since blank labels are common."""
        figures = self._figures(cells).items()
        return any(not self._group[j].count or abs(value) > 2 * self._group[j].largest for j, value in figures)

    def _may_close(self, cells: list[str]) -> bool:
        label = self._label(cells)
        if label is None:
            return False
        large = any(abs(value) > 100 * self._whole[j].largest for j, value in self._figures(cells).items())
        return large or (_is_bare(label) and label not in self._ordinary_labels)

    def _label(self, cells: list[str]) -> str | None:
        """The row's label, such as "Total". None for an ordinary row, and "" if its name is blank."""
        for j in self._label_columns:
            if len(cells[j]) < _LONGEST_LABEL and _kind_of(cells[j]):
                return cells[j]
        return None if cells[0].strip() and cells[self._label_columns[-1]].strip() else ""

    def _add_up(self) -> None:
        for j in self._number_columns if self._waiting else ():
            values = _numbers_in([cells[j] for cells in self._waiting], self._decimals[j])
            self._whole[j].add(values)
            self._group[j].add(values)
        self._waiting.clear()

    def _figures(self, cells: list[str]) -> dict[int, float]:
        return {j: value for j in self._number_columns for value in _numbers_in([cells[j]], self._decimals[j])}

    def _sums_up(self, row: Row, label: str) -> bool:
        figures = self._figures(row.cells)
        if not figures:
            return False
        if self._just_found and _is_bare(label) and self._closes(row.line, label):
            return True
        return any(self._agree(row, label, figures, tallies) for tallies in (self._group, self._whole))

    def _agree(self, row: Row, label: str, figures: dict[int, float], tallies: dict[int, _Tally]) -> bool:
        """Whether the row's figures are the sums, or the means or extremes, of what was tallied."""
        cells, line = row.cells, row.line
        sums = others = 0  # figures that equal their column's sum, and its mean or an extreme
        telling = 0  # sums outside the range of their column's values, of which:
        beyond = 0  # those over twice its largest value
        striking = 0  # those that are also far above their rounding
        exact = 0  # those that agree in more than three digits
        for j, value in figures.items():
            tally = tallies[j]
            if not tally.count:
                continue
            slack = _rounding(cells[j]) + abs(value) * (1e-3 if label else 1e-5)
            estimate = tally.total * (1 + self._unseen / tally.count)
            about = self._unseen and abs(value) > 100 * tally.largest and abs(value - estimate) < 0.9 * abs(value)
            if about or abs(value - tally.total) <= slack:
                sums += 1
                unlike_a_row = not tally.least <= value <= tally.most and tally.count > (1 if label else 4)
                telling += unlike_a_row
                beyond += unlike_a_row and abs(value) > 2 * tally.largest
                precise = abs(value) > 1000 * _rounding(cells[j])
                exact += unlike_a_row and precise and math.isclose(value, tally.total)
                striking += unlike_a_row and abs(value) > max(2 * tally.largest, 50 * slack)
            elif tally.count > (1 if self._count or _kind_of(label) == "sum" else 4):
                known = [tally.total / tally.count, *((tally.least, tally.most) if label else ())]
                others += any(abs(value - each) <= slack for each in known)
        fitting = sums + others == len(figures)
        mostly_fitting = 2 * (sums + others) > len(figures)
        if not label:
            blank = not all(cells[j].strip() for j in self._label_columns)
            return fitting and (beyond > 1 or (blank and striking > 0))
        if _kind_of(label) == "other":
            detailed = any(abs(value) > 20 * _rounding(cells[j]) for j, value in figures.items())
            placed = self._just_found or (detailed and self._closes(line, label))
            return others == len(figures) and _is_bare(label) and placed
        if label in self._ordinary_labels:
            return fitting and striking > 0
        if self._closes(line, label):
            return striking > 0 or (telling > 0 and mostly_fitting)
        if self._count and sums == len(figures):  # a group may have a single row
            return True
        # Small whole numbers add up by chance, so a subtotal needs more proof than the last row does.
        return (striking > 0 and mostly_fitting) or (sums == len(figures) and telling > 1) or exact > 0

    def _closes(self, line: int, label: str) -> bool:
        """Whether this label is new, and no ordinary row is known to follow it."""
        return line > self._last_ordinary and label not in self._ordinary_labels

    def _is_doubtful(self, cells: list[str], label: str) -> bool:
        figures = self._figures(cells) if _is_bare(label) else {}
        if not figures:
            return False
        if _kind_of(label) == "other":
            return self._unseen > 0
        return all(self._whole[j].count > 4 and abs(value) > 3 * self._whole[j].largest for j, value in figures.items())


@lru_cache(1024)
def _kind_of(cell: str) -> str | None:
    found = _LABEL.search(cell)
    if found is None:
        return None
    return "sum" if found["sum"] else "other"


def _is_bare(label: str) -> bool:
    """Whether it is "Total" and no more, unlike "Total Energies"."""
    return _LABEL.fullmatch(label.strip(" :.")) is not None


def _numbers_in(cells: list[str], decimal: str | None) -> list[float]:
    if decimal == ".":
        with suppress(ValueError):
            values = [float(cell) for cell in cells if cell]
            if math.isfinite(sum(values)):
                return values
    values = []
    for cell in filter(is_number, cells):
        try:
            values.append(read_number(cell, decimal) or 0.0)
        except CellError:  # a total is often the only number large enough to have a thousands separator
            values.append(read_number(cell.replace(",", "").replace(".", ""), decimal) or 0.0)
    return values


def _rounding(cell: str) -> float:
    """Half of the last place that the cell shows."""
    fraction = _FRACTION.search(cell)
    return 0.51 * 0.1 ** ((len(fraction[1]) if fraction else 0) + 2 * (unit_of(cell) == PERCENT))
