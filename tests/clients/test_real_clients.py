"""Other servers' own clients against real gunicorn. They run in their own environment; scikit-learn is the judge."""

import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

from tests.servers import PATIENCE_SECONDS, clean_environment, serving

pytestmark = pytest.mark.full

HERE = Path(__file__).parent
PYTHON = HERE.parents[1] / ".venv-clients" / "bin" / "python"


@pytest.fixture(scope="module")
def case():
    flowers, species = load_iris(return_X_y=True)
    frame = pd.DataFrame({"length": flowers[:, 2], "width": flowers[:, 3], "site": ["Gaspé", "Alaska"] * 75})
    columns = make_column_transformer((SimpleImputer(), ["length", "width"]), (OneHotEncoder(), ["site"]))
    named = make_pipeline(columns, SVC()).fit(frame, np.array(["sétosa", "versicolor", "virginica"])[species])
    plain = KNeighborsClassifier(weights="distance").fit(flowers, species)
    rows, table = flowers[::25] + 0.013, frame[::25].copy()
    table.loc[50, "width"] = np.nan
    return SimpleNamespace(
        models={"named": named, "plain": plain},
        sent=[rows.tolist(), table.to_dict("list")],
        named=named.predict(table).tolist(),
        scores=named.decision_function(table),
        plain=plain.predict(rows).tolist(),
        probabilities=plain.predict_proba(rows),
    )


@pytest.fixture(scope="module")
def call(case, tmp_path_factory):
    if not PYTHON.exists():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("The clients are not installed. Run make test-programs.")
    folder = tmp_path_factory.mktemp("client-models")
    for name, estimator in case.models.items():
        joblib.dump(estimator, folder / f"{name}.joblib")
    (folder / "broken.joblib").write_text("not a model")

    def run(caller):
        done = subprocess.run(
            [PYTHON, HERE / "callers" / f"with_{caller}.py"],
            input=json.dumps([server.url, *case.sent]),
            env=clean_environment(no_proxy="*", MLFLOW_DISABLE_TELEMETRY="true"),
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == 0, done.stderr + server.log
        return json.loads(done.stdout)

    with serving(folder, "--default-model", "named") as server:
        yield run


def test_tritonclient(call, case):
    seen = call("triton")
    assert seen["health"] == [True, True, True, False]
    assert seen["extensions"] == ["binary_tensor_data"]
    assert seen["inputs"] == [{"name": "input-0", "datatype": "FP64", "shape": [-1, 4]}]
    assert seen["default"] == seen["gzip"] == seen["deflate"] == case.plain
    for mode in (seen["binary"], seen["json"]):
        assert (mode["id"], mode["labels"], mode["explained"]) == ("r-1", case.named, case.named)
        np.testing.assert_allclose(mode["scores"], case.scores, atol=1e-9)
    assert seen["refusal"][0] == "400"
    assert "an array of 4 values" in seen["refusal"][1]


def test_kserves_client(call, case):
    v1, v2 = call("kserve").values()
    for seen in (v1, v2):
        assert seen["health"] == [True, True, False]
        assert seen["refusal"].startswith('There is no model "absent"')
    assert v1["plain"] == {"predictions": case.plain}
    assert v1["named"]["predictions"] == v1["explained"] == case.named
    assert v2["ready"] is True
    for mode in (v2["binary"], v2["json"]):
        assert (mode["id"], mode["labels"]) == ("r-1", case.named)
        np.testing.assert_allclose(mode["probabilities"], case.probabilities, atol=1e-9)


def test_mlflows_client(call, case):
    seen = call("mlflow")
    assert seen["frame"] == seen["columns"] == seen["records"] == case.named
    assert seen["array"] == seen["unnamed frame"] == case.plain
    assert [(warning["code"], warning["rows"]) for warning in seen["warnings"]] == [("imputed", [2])]
    assert "error code 400" in seen["refusal"]
    assert "left out" in seen["refusal"]
