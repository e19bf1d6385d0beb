import csv
import datetime
import io
import json
import os
import random
import threading
import tracemalloc
from pathlib import Path

import openpyxl
import pytest

from kernelglass.errors import InvalidInputError, UnreadableInputError
from kernelglass.tables import Dialect, open_table

HEADER = ["id", "île", "mass"]
ROWS = [["007", "Biscoe, sud", "39.5"], ["008", 'le "Rêve"; €', "40"], ["010", "two\nlines", ""]]


def read(source, expected=()):
    with open_table(source, expected=expected) as table:
        return table.header, [row.cells for row in table]


def as_csv(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def as_workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("expected", [(), ("mass", "île"), ("mass",)])
def test_any_mix_of_ways_to_save_gives_the_same_cells(expected):
    chance = random.Random(0)
    for _ in range(300):
        spare = [""] * chance.choice([0, 2])
        title = chance.choice([[], [["Penguins"]], [["Penguins", "", ""], []], [["Report"], ["Palmer, 2009"], []]])
        rows = [*title, *(row + spare for row in [HEADER, *ROWS])]
        rows.insert(chance.randint(0, len(rows)), chance.choice([[], ["", "", ""]]))
        text = as_csv(
            rows,
            delimiter=chance.choice(",;\t|"),
            lineterminator=chance.choice(["\n", "\r\n"]),
            quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        )
        encoding = chance.choice(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
        assert read(text.encode(encoding), expected) == (HEADER, ROWS), text


@pytest.mark.parametrize(
    ("data", "header", "rows"),
    [
        (b"a,b\r1,2\r", ["a", "b"], [["1", "2"]]),
        (b"sep=;\na;b\n1,5;2\n", ["a", "b"], [["1,5", "2"]]),
        (b'a, b\n1, "x, y"\n', ["a", "b"], [["1", "x, y"]]),
        (b'"a","b"\n"1",5,6\n"2",7,8\n', ["", "a", "b"], [["1", "5", "6"], ["2", "7", "8"]]),
        (b",0,1\n0,.5,.6\n", ["", "0", "1"], [["0", ".5", ".6"]]),
        (b"a\n1,5\n2,5\n", ["a"], [["1,5"], ["2,5"]]),
        (b'a\n1\n""\n\n2\n', ["a"], [["1"], [""], ["2"]]),
    ],
)
def test_habits_of_particular_writers(data, header, rows):
    assert read(data) == (header, rows)


@pytest.mark.parametrize("first", ["1,2,3", "1,,", "1,oops,3", "NA,NA,NA", ",,3"])
def test_a_file_without_a_header_keeps_its_first_row(first):
    header, rows = read(f"{first}\n4,5,6\n7,8,9\n".encode(), ["a", "b", "c"])
    assert (header, rows[0], len(rows)) == (["a", "b", "c"], first.split(","), 3)


def test_a_ragged_row_is_marked_and_reading_goes_on():
    with open_table(b'a,b\n"x\ny",1\n\n1,2,3\n4\na,b\n5,6\n7,8\n') as table:
        rows = list(table)
    assert [row.line for row in rows] == [2, 5, 6, 7, 8, 9]
    assert [row.line for row in rows if row.fault] == [5, 6, 7]
    assert rows[1].cells == ["1", "2", "3"]
    assert "expected 2 cells, got 3" in rows[1].fault


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b" \n,,\n", "empty"),
        (b'a,b\n1,"x\n2,y\n', "line 2: a cell opens with a quote"),
        (b"a,b,a\n1,2,3\n", 'line 1, column "a": columns 1 and 3'),
        (b"0,1\n1,0\n", "may be a header or a row"),
        (b"400,410,420\n" + b"7,9,8\n3,5,4\n" * 3, "header of numbers"),
        (b"1;2;3\n" + b"0,5;1,5;2,5\n3,5;2,5;3,5\n" * 3, "header of numbers"),
        (b"a,b\n1,2\n\0\0", "line 3: this is binary"),
        (b"\x1f\x8b\x08", "gzip"),
        (b"PK\x03\x04 cut short", "no sound .xlsx"),
        (b"[[1, 2]]", "line 1: this is not an object"),
        (b'{"a": 1, "a": 2}', '"a" stands twice'),
        (Path("no-such-file.csv"), "No such file"),
    ],
)
def test_a_refusal_names_the_cause(data, words):
    with pytest.raises((UnreadableInputError, InvalidInputError), match=words):
        read(data)


def test_evenly_rising_values_among_their_like_are_a_row():
    with open_table(b"1,2,3\n" + b"2,1,5\n4,3,1\n" * 3) as table:
        assert table.header_line is None


@pytest.mark.full
def test_random_bytes_give_rows_or_a_message():
    chance = random.Random(1)
    pieces = [*(bytes([byte]) for byte in b',,;\t"\n\n\n\r 01.a{}[:\xe9\x81\xff'), b"NA", b"sep=", b'{"a":1}']
    readable = 0
    for _ in range(3000):
        data = b"".join(chance.choices(pieces, k=chance.randint(0, 14)))
        try:
            with open_table(data, expected=chance.choice([(), ["a"], ["a", "b"]])) as table:
                assert all(row.fault or len(row.cells) == len(table.header) for row in table), data
            readable += 1
        except (UnreadableInputError, InvalidInputError):
            pass
    assert readable > 1000


def test_json_lines():
    lines = [json.dumps({"id": 10**20 + 1, "a": 1.5}), "", '{"b": true, "a": null}', "{broken"]
    with open_table("\n".join(lines).encode("utf-16")) as table:
        first, second, third = table
    assert table.header == ["id", "a", "b"]
    assert (first.cells, second.cells) == (["100000000000000000001", "1.5", ""], ["", "", "true"])
    assert third.line == 4
    assert "not valid JSON" in third.fault


def test_a_workbook_gives_the_sheet_that_fits():
    data = [["Penguins"], [], ["id", "mass", "seen"], ["007", 1.234, datetime.date(2009, 11, 3)], ["008", 40]]
    book = as_workbook([["Notes"]], data)
    assert read(book, ["mass"]) == (data[2], [["007", "1.234", "2009-11-03"], ["008", "40", ""]])
    with pytest.raises(UnreadableInputError, match="data on the sheets"):
        read(book)


@pytest.mark.parametrize("write", [lambda rows: as_csv(rows).encode(), as_workbook])
def test_a_pipe(write, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[write([HEADER, *ROWS])], daemon=True).start()
    assert read(pipe) == (HEADER, ROWS)


def test_a_long_file_is_streamed_and_its_last_accent_read(tmp_path):
    size = (file := tmp_path / "long.csv").write_bytes(b"a;b\n" + (b"1,5;" + b"x" * 200 + b"\n") * 20_000 + b"2;\xe9")
    tracemalloc.start()
    try:
        with open_table(file) as table:
            assert table.bytes_read < size / 10
            for row in table:
                last = row
            assert table.bytes_read == table.total_bytes == size
        assert tracemalloc.get_traced_memory()[1] < size / 2
    finally:
        tracemalloc.stop()
    assert (last.cells, table.dialect) == (["2", "é"], Dialect("csv", ";", ","))
