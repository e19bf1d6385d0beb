import gzip
import json
import random

import numpy as np
import pandas as pd
import pytest

from kernelglass.errors import UnreadableInputError
from kernelglass.offline.training.dataset import read_dataset
from kernelglass.offline.training.recipe import Roles
from kernelglass.tables import open_table


def read(source, **options):
    with open_table(source, **options) as table:
        return table.header, [row.fault or row.cells for row in table]


@pytest.mark.parametrize("data", [b"a,b\n1,x\n", b'[{"a": 1, "b": "x"}]', b'{"a": 1, "b": "x"}'])
def test_gzip(data):
    assert read(gzip.compress(data)) == (["a", "b"], [["1", "x"]])
    with pytest.raises(UnreadableInputError, match="cut short"):
        read(gzip.compress(data)[:-5])


def test_gzip_that_expands_too_far():
    with pytest.raises(UnreadableInputError, match="250 times"):
        read(gzip.compress(b"0" * (1 << 20)) * 1000)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_array_longer_than_a_piece(indent, encoding):
    chance = random.Random(0)
    texts = ["".join(chance.choices('é"\\]},{\n ', k=chance.choice([0, 9, 5000]))) for _ in range(200)]
    data = json.dumps([{"n": n, "text": text} for n, text in enumerate(texts)], indent=indent, ensure_ascii=False)
    assert read(data.encode(encoding)) == (["n", "text"], [[str(n), text] for n, text in enumerate(texts)])


@pytest.mark.parametrize("data", [b"[]", b'[{"a": 1}', b'[{"a": 1},]', b'[{"a": 1} {"a": 2}]', b'[{"a": 1}] []'])
def test_an_array_that_is_not_whole(data):
    with pytest.raises(UnreadableInputError):
        read(data)


@pytest.mark.parametrize("header", ["", "SMILES name\n"])
def test_smiles(header, tmp_path):
    (file := tmp_path / "m.smi").write_text(f"{header}C#N hydrogen cyanide\n\nCCO\n")
    assert read(file, expected=["mol"]) == (["mol", "name"], [["C#N", "hydrogen cyanide"], ["CCO", ""]])


@pytest.mark.parametrize("header", ["", "dna\n"])
def test_one_sequence_a_line(header):
    assert read(f"{header}ACGT\nTTGA\n".encode(), expected=["dna"], strings=True) == (["dna"], [["ACGT"], ["TTGA"]])


def test_parquet_values_keep_their_meaning():
    frame = pd.DataFrame(
        {
            "narrow": np.array([0.1, np.nan], "float32"),
            "whole": pd.array([2**60 + 1, None], "Int64"),
            "truth": [True, None],
            "kind": pd.Categorical(["b", None]),
            "day": pd.to_datetime(["2009-11-03", None]).date,
        },
        index=[7, 3],
    )
    header, (first, second) = read(frame.to_parquet())
    assert header == ["", *frame]
    assert float(first.pop(1)) == float(np.float32(0.1))
    assert (first, second) == (["7", str(2**60 + 1), "true", "b", "2009-11-03"], ["3", "", "", "", "", ""])
    with pytest.raises(UnreadableInputError, match="cut short"):
        read(frame.to_parquet()[:-9])


@pytest.mark.parametrize("name", [None, "customer"])
@pytest.mark.parametrize("index", [pd.RangeIndex(5, 65, 2), pd.Index(np.arange(30) ** 2 % 31)])
def test_training_on_parquet_takes_neither_the_index_nor_dates_as_numbers(index, name, tmp_path):
    columns = {"x": np.arange(30) / 7, "zone": pd.Categorical([10, 20, 30] * 10), "y": ["a", "b"] * 15}
    frame = pd.DataFrame(columns | {"seen": pd.date_range("2020", periods=30, tz="UTC")}, index=index.rename(name))
    frame.to_parquet(file := tmp_path / "d.parquet")
    dataset = read_dataset(file, Roles("y", name, {}, (), keep=(), skip_missing_target=False), None)
    assert dataset.ids == (list(index) if name else None)
    for found in dataset, read_dataset(file, Roles("y", None, {}, (), keep=(), skip_missing_target=False), None):
        roles = {made.column: made.role for made in found.decisions if made.role in ("number", "category", "text")}
        assert roles == {"x": "number", "zone": "category"}


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("kernelglass.tables.parquet.find_spec", lambda name: None)
    with pytest.raises(UnreadableInputError, match=r'pip install "\.\[parquet\]"'):
        read(b"PAR1\x15")


def test_csv_under_the_name_of_a_smiles_file(tmp_path):
    (file := tmp_path / "m.smi").write_text("smiles,name\nCCO,ethanol\n")
    assert read(file, expected=["smiles"]) == (["smiles", "name"], [["CCO", "ethanol"]])
