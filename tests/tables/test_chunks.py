"""Whole chunks must hold what reading row by row gives."""

import pickle
import random

import pytest

from kernelglass.errors import KernelglassError
from kernelglass.inputs.schema import Feature
from kernelglass.tables import chunks, delimited, open_table, table
from kernelglass.tables.for_model import read_chunk
from kernelglass.tables.instances import InstanceReader

FEATURES = (Feature(name="a"), Feature(name="b", type="category", categories=("x", "y")))
ODD_LINES = ["", " ", ",", " ,\t", "a,b", "1", "1,x,", "1,x,3", '"1",x', '1,"x\ny"', '1,"x', '1,"x"y', "1,\0", "\x1a"]
ODD_LINES += [",x", "NA,?", "nan,x", "inf,x", "1_0,x", " 2 , X", "true,y", "1e999,x", "one,x", "1,\u2028", "1,x\r"]


def until_refused(data, cut):
    found = []
    with open_table(data) as opened:
        reader = InstanceReader(opened, FEATURES, named=True)
        try:
            for chunk in cut(opened):
                found.append((list(chunk), read_chunk(chunk, reader)))
        except KernelglassError as refusal:
            found.append(str(refusal))
    return found


@pytest.mark.parametrize("most_characters", [12, 1000])
def test_odd_lines_anywhere(monkeypatch, most_characters):
    monkeypatch.setattr(table, "SAMPLE_ROWS", 3)
    monkeypatch.setattr(delimited, "_SAMPLE_LINES", 3)
    monkeypatch.setattr(chunks, "_MOST_CHARACTERS", most_characters)
    draw = random.Random(0)
    for _ in range(300):
        lines = [draw.choice(ODD_LINES) if draw.random() < 0.12 else f"{n}.5,x" for n in range(25)]
        end = draw.choice(["\n", "\r\n", "\r"])
        data = (end.join(["a,b", "1,x", "2,y", *lines]) + draw.choice(["", end])).encode()
        whole = until_refused(data, lambda opened: map(pickle.loads, map(pickle.dumps, chunks.chunked(opened, 4))))
        with monkeypatch.context() as patch:
            patch.setattr(InstanceReader, "instances", lambda *_: None)
            one_by_one = until_refused(data, lambda opened: chunks.chunked(iter(opened), 4))
        assert repr(whole).replace("(", "[").replace(")", "]") == repr(one_by_one).replace("(", "[").replace(")", "]")


def test_plain_rows_know_their_lines():
    with open_table(b"a,b\n" + b"1,x\r\n" * 1500) as opened:
        assert opened.plain_rows(2, 100) is None  # the rows that were sampled come first
        assert next(row for row in opened if row.line == 1200)
        assert opened.plain_rows(2, 100) == (range(1201, 1203), "\0".join("1x1x"))
        assert next(iter(opened)).line == 1203
