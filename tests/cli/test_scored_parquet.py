import datetime
import os
from decimal import Decimal
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import OneClassSVM

from kernelglass.cli import main
from kernelglass.offline.scoring import chunks, scored_parquet
from kernelglass.tables import parquet

X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["a", "b"])
MODELS = {
    "words": LogisticRegression().fit(X, np.where(X.a > 0, "=up", "down")),
    "truths": LogisticRegression().fit(X, X.a > 0),
    "codes": LogisticRegression().fit(X, np.digitize(X.a, [-0.5, 0.5])),
    "amounts": Ridge().fit(X, X.a),
    "novelty": OneClassSVM(nu=0.3).fit(X + 0.01),
    "search": NearestNeighbors(n_neighbors=2).fit(X),
}


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, estimator in MODELS.items():
        joblib.dump(estimator, folder / f"{name}.joblib")
    return ["--models", str(folder), "--cache-dir", str(tmp_path_factory.mktemp("cache")), "--workers", "1"]


@pytest.fixture
def run(registry, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(chunks, "_MOST_ROWS", 7)
    monkeypatch.setattr(parquet, "_CELLS_AT_A_TIME", 30)
    monkeypatch.setattr(scored_parquet, "_GROUP_BYTES", 1000)
    return lambda line: CliRunner().invoke(main, [*line.split(), *registry], catch_exceptions=False)


@pytest.mark.parametrize("name", MODELS)
def test_answers_have_scikit_learns_values_and_types(run, name):
    X.assign(tag="=0007").to_csv("in.csv", index=False)
    assert run(f"predict {name} in.csv -o out.parquet --with-version").exit_code == 0
    scored = pd.read_parquet("out.parquet")
    expected = MODELS[name].kneighbors(X)[1][:, 0] if name == "search" else MODELS[name].predict(X)
    pd.testing.assert_series_equal(scored.prediction, pd.Series(expected, name="prediction"))
    assert (set(scored.tag), scored.a.map(float).tolist()) == ({"=0007"}, X.a.tolist())


def test_columns_from_parquet_keep_their_types_and_values(run):
    others = {
        "small": pa.array(range(40), pa.int8()),
        "price": [Decimal("1.10"), None] * 20,
        "when": pa.array([datetime.datetime(2024, 5, 1, 12)] * 40, pa.timestamp("us", "Europe/Oslo")),
        "raw": [b"\xff\0", b""] * 20,
        "parts": [[{"n": row}] for row in range(40)],
        "note": ["", None, "=A1", "NA"] * 10,
    }
    pq.write_table(pa.table({**X, **others}), "in.parquet", row_group_size=9)
    assert run("predict words in.parquet -o out.parquet").exit_code == 0
    given, scored = pq.read_table("in.parquet"), pq.read_table("out.parquet")
    assert scored.select(given.column_names).equals(given)
    assert scored["prediction"].to_pylist() == MODELS["words"].predict(X).tolist()
    assert pq.ParquetFile("out.parquet").num_row_groups > 1


@pytest.mark.parametrize("index", [pd.RangeIndex(5, 85, 2, name="id"), pd.Index([f"r{row}" for row in range(40)])])
def test_a_frame_comes_back_with_its_index_after_scoring_in_place_twice(run, index):
    frame = X.assign(group=pd.Categorical(["u", "v"] * 20)).set_axis(index)
    frame.to_parquet("in.parquet")
    for _ in range(2):
        assert run("predict codes in.parquet -o in.parquet").exit_code == 0
    scored = pd.read_parquet("in.parquet")
    pd.testing.assert_frame_equal(scored[list(frame)], frame)
    assert scored.prediction_2.tolist() == MODELS["codes"].predict(X).tolist()


def test_a_bad_row_leaves_no_file_or_is_marked(run):
    Path("in.csv").write_text("a,b\n1,2\nten,2\n1,2,3\n")
    assert (run("predict codes in.csv -o out.parquet").exit_code, os.listdir()) == (1, ["in.csv"])
    run("predict codes in.csv -o out.parquet --keep-going")
    scored = pq.read_table("out.parquet").to_pydict()
    assert (scored["a"], scored["prediction"]) == (["1", "ten", "1"], [2, None, None])
    assert [error and error[:6] for error in scored["error"]] == [None, "line 3", "line 4"]


@pytest.mark.parametrize("line", ["predict codes in.csv -o o.parquet", "predict codes in.csv -o o.csv.gz"])
def test_earlier_output_is_replaced_even_without_rows(run, line):
    Path("in.csv").write_text("a,b\n")
    for _ in range(2):
        result = run(line)
        assert result.exit_code == 0, result.output


def test_other_parquet_files_are_safe(run):
    X.to_csv("in.csv", index=False)
    X.to_parquet("mine.parquet")
    assert "--force" in run("predict codes in.csv -o mine.parquet").stderr
    assert "is text, not .parquet" in run("explain codes in.csv -o why.parquet").stderr
    assert [run("explain codes in.csv --json -o why.jsonl.gz").exit_code for _ in range(2)] == [0, 0]
