import csv
import io
import random

import pytest

from kernelglass.tables import Dialect
from kernelglass.tables.writer import as_text, csv_text, guarded, spelled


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
