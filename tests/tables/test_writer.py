import csv
import io
import random

import numpy as np
import pytest

from kernelglass.tables import Dialect
from kernelglass.tables.writer import as_text, csv_of_columns, csv_text, guarded, spelled


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "  =A1", "\tx", "\r1", "\uff1dA1", "-inf", "-1-1"])
def test_a_formula_becomes_text(cell):
    assert guarded(["a", cell]) == ["a", "'" + cell]


@pytest.mark.parametrize(
    "cell", ["-1", "+1.5", "-1,5", "-1e-05", " -3", "-1.234,5", "-5%", "-$5", "-", "a=b", "", "007"]
)
def test_numbers_and_plain_text_stay(cell):
    assert guarded([cell]) == [cell]


def test_only_floats_take_the_decimal_mark():
    assert spelled([-0.5, 1e-7, 3, "v1.2", "=x"], Dialect("csv", ";", ",")) == ["-0,5", "1e-07", "3", "v1.2", "'=x"]


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_any_cells_come_back_from_a_csv_reader(delimiter):
    draw = random.Random(0)
    for _ in range(300):
        cells = ["".join(draw.choices('a1,;\t|"\r\n =-é', k=draw.randrange(4))) for _ in range(3)]
        text = csv_text([guarded(cells)], Dialect("csv", delimiter))
        assert list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)) == [list(map(as_text, cells))]


def test_floats_are_spelled_as_python_spells_them():
    random = np.random.default_rng(0)
    values = [0.0, -0.0, 1e-4, 9.9e-5, 1e15, 1e16, 5e-324, float("nan"), float("-inf"), 2.0**-13, 2.0**49 + 0.25]
    values += (random.normal(size=20_000) * 10.0 ** random.integers(-8, 20, 20_000)).tolist()
    values += (random.integers(2**40, 2**53, 20_000) / 2.0 ** random.integers(0, 12, 20_000)).tolist()
    assert spelled(values, Dialect("csv")) == list(map(repr, values))
    assert spelled(values, Dialect("csv", ";", ",")) == [repr(value).replace(".", ",") for value in values]


def test_whole_columns_are_guarded_and_written_as_their_cells_are():
    random = np.random.default_rng(0)
    pieces = ["", "a", "-1", "-", "1.5", "=", " ", ",", ";", '"', "\n", "\r", "\0", "+", "x"]
    for _ in range(2000):
        width, dialect = random.integers(1, 3), Dialect("csv", ",;"[random.integers(2)])
        columns = [["".join(pieces[at] for at in random.integers(15, size=2)) for _ in "ab"] for _ in range(width)]
        assert list(map(guarded, columns)) == [list(map(as_text, cells)) for cells in columns]
        assert csv_of_columns(columns, dialect) == csv_text(zip(*columns, strict=True), dialect)
