"""Money, percentages, totals, formulas and spellings, as spreadsheets save them."""

import io
import random

import openpyxl
import pytest

from kernelglass.errors import InvalidInputError, UnreadableInputError
from kernelglass.tables import open_table
from kernelglass.tables.columns import read_columns

SHOPS = [("Ely", 50, 1500.25), ("Rye", 70, 1700.5), ("Hay", 90, 1900), ("Ayr", 60, 1600), ("Usk", 80, 1800.25)]


def column(cells, name="x", delimiter=","):
    text = f"{name}{delimiter}kind\n" + "".join(f'"{cell}"{delimiter}other\n' for cell in cells)
    with open_table(text.encode(), expected=["kind"]) as table:
        return read_columns(table).columns[0]


def csv_of(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [("shop", "area", "sales"), *rows]).encode()


def kept(rows):
    with open_table(csv_of(rows)) as table:
        return [row.cells[0] for row in table]


def workbook_of(rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.active["C2"].number_format = "0.00"  # a cell that is there, and empty
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("cells", "delimiter", "values", "unit"),
    [
        (["$3,107.21", "-$5", "($12.50)", "$ -", "$1,200", "7"], ",", [3107.21, -5, -12.5, 0, 1200, 7], "$"),
        (["3.107,21 €", "-5,00\u00a0€", "1.200 €", "EUR 4"], ";", [3107.21, -5, 1200, 4], "€"),
        (["(12.50)", "3.25"], ",", [-12.5, 3.25], None),
        (["12%", "0.7 %", "-150%", "0", ""], ",", [0.12, 0.007, -1.5, 0, None], "%"),
    ],
)
def test_money_and_percentages_are_numbers(cells, delimiter, values, unit):
    found = column(cells, delimiter=delimiter)
    assert (found.type, found.values, found.unit) == ("number", values, unit)


@pytest.mark.parametrize(
    ("cells", "words"),
    [(["$1", "$2", "€3"], "line 4.* is in €"), (["1%", "2%", "3"], "no % sign"), (["1.200 €", "3 €"], "ambiguous")],
)
def test_units_in_doubt_are_refused(cells, words):
    with pytest.raises(InvalidInputError, match=words):
        column(cells)


@pytest.mark.parametrize(
    "closing",
    [
        [("Total", 350, 8501)],
        [("Grand total:", "", 8501)],
        [("Gesamtergebnis", 350, 8501), ("Mittelwert", 70, 1700.2)],
        [("Итого", 70, '"8,501"')],
        [("Average", 70, 1700.2), ("Max", 90, 1900)],
        [("", 350, 8501)],
    ],
)
def test_totals_are_passed_over(closing):
    assert kept(SHOPS + closing) == [shop[0] for shop in SHOPS]


def test_subtotals_are_passed_over():
    rows = [*SHOPS[:2], ("East Total", 120, 3200.75), *SHOPS[2:], ("West Total", 230, 5300.25), ("Total", 350, 8501)]
    assert kept(rows) == [shop[0] for shop in SHOPS]


@pytest.mark.parametrize("name", ["Total", "Average", ""])
def test_a_real_row_is_kept_whatever_its_name(name):
    assert kept([*SHOPS, (name, 75, 1750)])[-1] == name
    assert kept([*SHOPS, (name, 75, 1750), ("Total", 425, 10251)])[-2:] == ["Usk", name]


@pytest.mark.parametrize("most", [1, 9, 200])
def test_a_category_named_total_loses_no_row(most):
    names = ["Total", "Partial", "Average", "Max", ""]
    for seed in range(30):
        draw = random.Random(seed)
        rows = [(draw.choice(names), draw.randint(0, most), draw.randint(0, most)) for _ in range(100)]
        assert len(kept(rows)) == 100, seed


def test_a_total_that_does_not_add_up_is_refused():
    with open_table(csv_of([*SHOPS, ("Total", 900, 20000)])) as table:
        assert "looks like a total" in list(table)[-1].fault


@pytest.mark.parametrize("label", ["Summe", ""])
def test_a_total_is_found_after_rows_taken_in_bulk(label):
    rows = [(f"s{n}", n % 7, n % 90 + 0.5) for n in range(5000)]
    total = (label, sum(row[1] for row in rows), sum(row[2] for row in rows))
    lines = []
    with open_table(csv_of([*rows, total])) as table:
        while (plain := table.plain_rows(500, 10**6)) or (row := next(iter(table), None)):
            lines += plain.lines if plain else [row.line]
    assert lines == list(range(2, 5002))


def test_a_formula_without_a_value_is_refused():
    rows = [["a", "b", "c"], [0, 1], [3, "=A3*12"]]
    with open_table(workbook_of(rows[:2])) as table:
        assert [row.cells for row in table] == [["0", "1", ""]]
    with pytest.raises(UnreadableInputError, match="cell B3 has no saved value"), open_table(workbook_of(rows)):
        pass


@pytest.mark.parametrize(("name", "kind"), [("Order Date", "date"), ("created_at", "date"), ("salary", "number")])
def test_serial_dates_are_no_feature(name, kind):
    assert column([45000, 45100.5, 44900], name).type == kind


def test_day_numbers_under_any_other_name_are_in_doubt():
    assert column(range(44209, 44400, 9), "opened").type == "number or date"


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["Stay", "stay", "stay", "go"], ["stay", "stay", "stay", "go"]),
        (["cafe\u0301", "caf\u00e9", "tea"], ["caf\u00e9", "caf\u00e9", "tea"]),
        (["No", "no", "No", "Yes"], ["No", "No", "No", "Yes"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
    ],
)
def test_spellings_of_a_category(cells, values):
    assert column(cells).values == values


@pytest.mark.parametrize("first", ["1,2,3", "2019,2020,2022", "2022,2021,2019", "400,410,420", "400.5,433,501.25"])
def test_a_header_of_numbers_is_no_row(first):
    body = f"{first}\n0.5,0.25,1.5\n1.5,2.5,0.5\n".encode()
    with pytest.raises(UnreadableInputError, match="header of numbers"), open_table(body, expected=["x0", "x1", "x2"]):
        pass


def test_years_above_years_are_a_row():
    with open_table(b"2019,2020\n2001,2015\n1999,2003\n", expected=["x0", "x1"]) as table:
        assert len(list(table)) == 3


@pytest.mark.parametrize("second", ["(1),(2),(3),(4)", "1,2,3,4", ",(m/f),,(yes/no)", "years,,EUR,", "-,-,$,-"])
def test_units_or_numbers_under_the_header_are_no_row(second):
    rows = [f"{20 + n},{'mf'[n % 2]},{n + 0.5},{('yes', 'no')[n % 2]}" for n in range(8)]
    with open_table("\n".join(["age,sex,fare,left", second, *rows]).encode()) as table:
        assert [row.line for row in table if row.fault] == [2]


@pytest.mark.parametrize("text", ["a,b,c\n1,2,3\n" + "4,1,7\n" * 8, "a,b,c\n,(none),(none)\n" + "4,(none),x\n" * 8])
def test_an_odd_first_row_stays_a_row(text):
    with open_table(text.encode()) as table:
        assert [row.fault for row in table] == [None] * 9
