"""Kept columns travel with the rows, from a file or a frame to every place that shows an example."""

import json
from dataclasses import asdict

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.kernel_ridge import KernelRidge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from kernelglass.cli import main
from kernelglass.errors import InvalidInputError
from kernelglass.inputs.metadata import Metadata
from tests.frozen.surfaces import http_client

ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)).round(3), columns=["a", "b"])
LABELS = (ROWS.a > 0).astype(int)
KEPT = [
    {"tenant": ["acme", "Zoë <b>", None][row % 3], "seats": None if row % 4 == 0 else row, "zip": f"0{row}"}
    for row in range(30)
]
ASKED = {"model": "m", "instances": [{"a": 0.1, "b": 0.2}]}


def examples_in(value):
    if isinstance(value, dict) and "training_row" in value:
        return [value]
    inside = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [example for each in inside for example in examples_in(each)]


def assert_kept(reply):
    examples = examples_in(reply)
    assert examples
    assert [each["metadata"] for each in examples] == [KEPT[each["training_row"]] for each in examples]


def publish(folder, estimator=None, metadata=None):
    estimator = (estimator or KNeighborsClassifier(3)).fit(ROWS, LABELS)
    metadata = pd.DataFrame(KEPT) if metadata is None else metadata
    return kernelglass.publish(estimator, "m", folder / "models", ROWS, metadata=metadata)


def run(*words):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize("estimator", [KNeighborsClassifier(3), SVC(), KernelRidge(), DecisionTreeClassifier()])
def test_each_example_has_its_own_rows_metadata(tmp_path, estimator):
    model = kernelglass.load(publish(tmp_path, estimator).path)
    assert_kept(asdict(model.explain(ASKED["instances"])))


@pytest.mark.parametrize("command", ["train", "import"])
def test_keep_stores_columns_of_a_file(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KERNELGLASS_CACHE_DIR", str(tmp_path / "cache"))
    pd.DataFrame(KEPT, dtype=object).join(ROWS).assign(y=LABELS).to_csv("rows.csv", index=False)
    ROWS[:1].to_csv("new.csv", index=False)
    joblib.dump(KNeighborsClassifier(3).fit(ROWS, LABELS), "knn.joblib")
    source = ["rows.csv", "--kind", "knn"] if command == "train" else ["knn.joblib", "--data", "rows.csv"]
    run(command, *source, "--name", "m", "--target", "y", "--keep", "tenant", "--keep", "seats", "--keep", "zip")
    card = http_client(tmp_path / "models", tmp_path / "cache").get("/models/m").json
    assert ([each["name"] for each in card["features"]], card["metadata"]) == (["a", "b"], list(KEPT[0]))
    assert_kept(json.loads(run("explain", "m", "new.csv", "--json")))
    assert "tenant" in run("explain", "m", "new.csv")


@pytest.mark.parametrize(
    ("redact", "left"), [(["Zip"], {"tenant", "seats"}), (["a"], set(KEPT[0])), (["a", "b"], set()), ("*", set())]
)
def test_redact_covers_kept_columns(tmp_path, redact, left):
    published = publish(tmp_path)
    (tmp_path / "models" / "m.toml").write_text(f"redact = {json.dumps(redact)}")
    http = http_client(tmp_path / "models", tmp_path / "cache")
    assert http.get("/models/m").json["redact"] == (["zip"] if redact == ["Zip"] else redact)
    served = http.post("/explain", json=ASKED).json
    for reply in (served, asdict(kernelglass.load(published.path).explain(ASKED["instances"]))):
        first = examples_in(reply)[0]
        assert set(first["metadata"]) == left
        assert (first["distance"] is not None) == (redact == ["Zip"])


def test_a_redacted_column_that_may_have_been_renamed_hides_everything(tmp_path):
    publish(tmp_path)
    publish(tmp_path, metadata=pd.DataFrame(KEPT).rename(columns={"zip": "postcode"}))
    (tmp_path / "models" / "m.toml").write_text('redact = ["zip"]')
    reply = http_client(tmp_path / "models", tmp_path / "cache").post("/explain", json=ASKED | {"version": 2}).json
    assert examples_in(reply)[0]["metadata"] == {}


def test_long_values_count_towards_the_replys_size(tmp_path):
    publish(tmp_path, metadata={"body": ["word " * 20_000] * 30})
    http = http_client(tmp_path / "models", tmp_path / "cache", max_reply_bytes=200_000)
    assert http.post("/explain", json=ASKED).status_code == 413


@pytest.mark.parametrize(
    "metadata", [{"t": [1, 2]}, {"t": [[1]] * 30}, {"t": [np.inf] * 30}, ["x"] * 30, {0: [1] * 30}]
)
def test_bad_metadata_is_refused(tmp_path, metadata):
    with pytest.raises(InvalidInputError, match=r"metadata=|kept column"):
        publish(tmp_path, metadata=metadata)


def test_masks_follow_the_rows_through_taking_and_appending():
    order = np.random.default_rng(1).permutation(30)[:12]
    new = {"tenant": "7", "seats": 7.0, "zip": None}
    stored = Metadata.of(pd.DataFrame(KEPT).to_dict("list")).take(order).appended([new])
    rows = [*(KEPT[row] for row in order), new]
    assert [stored.of_row(row) for row in range(13)] == rows
    assert len(stored.columns[2].values) == 13
    expected = [row["tenant"] in ("acme", "7") and row["seats"] in (7, None) for row in rows]
    assert stored.matching({"tenant": ["acme", 7], "seats": ["7", None]}).tolist() == expected
    with pytest.raises(InvalidInputError, match='no column "team"'):
        stored.matching({"team": "x"})
