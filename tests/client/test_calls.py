"""The client against a real server, whose limits are so low that most calls take several batches."""

import subprocess
import sys
from datetime import date
from decimal import Decimal

import joblib
import numpy as np
import pandas as pd
import pytest
import requests
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

import kernelglass
from kernelglass import errors
from tests.oracles import blobs, penguins, warning_rows
from tests.servers import serving

BIRDS, SPECIES = penguins()
ROWS, LABELS, QUERIES = blobs()
NUMBERS = list(BIRDS.select_dtypes("number"))
PREPARE = make_column_transformer(
    (make_pipeline(SimpleImputer(), StandardScaler()), NUMBERS), (OneHotEncoder(), ["island"])
)
ESTIMATORS = {
    "birds": make_pipeline(PREPARE, SVC()).fit(BIRDS, SPECIES),
    "blobs": KNeighborsClassifier().fit(ROWS, LABELS),
    "line": SVR().fit(ROWS[:, :1], ROWS[:, 1]),
    "secret": SVC().fit(ROWS, LABELS),
}
LIMITS = ("--max-predict-rows", "30", "--max-explain-rows", "7", "--max-body-bytes", "4000")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    for name, estimator in ESTIMATORS.items():
        joblib.dump(estimator, folder / f"{name}.joblib")
    (folder / "secret.toml").write_text("explain = false\n")
    (folder / "broken.joblib").write_text("no model")
    return folder


@pytest.fixture(scope="module")
def url(folder):
    with serving(folder, *LIMITS) as server:
        yield server.url


@pytest.fixture
def client(url, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with kernelglass.Client(url + "/", retries=0) as client:
        yield client


@pytest.mark.parametrize(
    "birds",
    [BIRDS, BIRDS.convert_dtypes(), BIRDS[BIRDS.columns[::-1]], BIRDS.to_dict("records"), BIRDS.to_numpy()],
    ids=["frame", "nullable", "reordered", "records", "objects"],
)
def test_batches_give_scikit_learns_answers_and_the_callers_rows(client, birds):
    result = client.predict("birds", birds)
    assert result.predictions == ESTIMATORS["birds"].predict(BIRDS).tolist()
    np.testing.assert_allclose(result.scores, ESTIMATORS["birds"].decision_function(BIRDS), atol=1e-9)
    assert warning_rows(result) == {("imputed", name): np.flatnonzero(BIRDS[name].isna()).tolist() for name in NUMBERS}


@pytest.mark.parametrize(
    ("instances", "rows"),
    [
        (QUERIES, QUERIES),
        (QUERIES.astype(np.float32), QUERIES.astype(np.float32).astype(float)),
        (QUERIES.astype(np.longdouble), QUERIES),
        (list(QUERIES), QUERIES),
        (sparse.csr_array(QUERIES), QUERIES),
        (pd.DataFrame(QUERIES), QUERIES),
        (pd.DataFrame(QUERIES, columns=list("abcde")), QUERIES),
        (pd.DataFrame(QUERIES[:, ::-1], columns=["x4", "x3", "x2", "x1", "x0"]), QUERIES),
        (QUERIES[0], QUERIES[:1]),
        (pd.Series(QUERIES[0], index=["x0", "x1", "x2", "x3", "x4"]), QUERIES[:1]),
        ((np.int64(1), np.uint8(2), np.float32(0.5), Decimal("2.5"), 3), [[1, 2, 0.5, 2.5, 3]]),
    ],
)
def test_every_shape_of_instances(client, instances, rows):
    np.testing.assert_allclose(
        client.predict("blobs", instances).probabilities, ESTIMATORS["blobs"].predict_proba(rows)
    )


def test_a_flat_list_is_many_rows_for_a_model_of_one_feature(client):
    for column in (QUERIES[:, 0], QUERIES[:, 0].tolist(), pd.Series(QUERIES[:, 0])):
        assert client.predict("line", column).predictions == pytest.approx(ESTIMATORS["line"].predict(QUERIES[:, :1]))


def test_explanations_are_those_in_process_and_verify(client, folder):
    birds, local = BIRDS[:20].assign(seen=date(2020, 1, 1)), kernelglass.load(folder / "birds.joblib")
    options = {"include": {"vectors"}, "top": 2, "rivals": "all", "baseline": BIRDS[200:202]}
    options["counterfactual"] = {"immutable": ("island",), "bounds": {"body_mass_g": (np.int64(2000), None)}}
    result, expected = client.explain("birds", birds, **options), local.explain(birds, **options)
    assert [each.prediction for each in result.explanations] == ESTIMATORS["birds"].predict(BIRDS[:20]).tolist()
    assert [each.summary for each in result.explanations] == [each.summary for each in expected.explanations]
    assert warning_rows(result) == warning_rows(expected)
    assert result.explanations[19].decisions[0].attributions.baseline.rows == 2
    assert result.explanations[19].counterfactual is not None
    kernelglass.verify(result, client.card("birds", version=result.version))


@pytest.mark.parametrize("bad", ["heavy", float("inf"), date(2020, 1, 1)])
def test_a_fault_has_the_callers_row(client, bad):
    birds = BIRDS.to_dict("records")
    birds[205]["body_mass_g"] = bad
    with pytest.raises(errors.InvalidInputError) as caught:
        client.predict("birds", birds)
    assert [(fault.row, fault.feature) for fault in caught.value.errors] == [(205, "body_mass_g")]
    assert str(caught.value).startswith("row 205,")


def test_megabytes_past_the_body_limit_are_split_too(client):
    rows = [{"x0": 1.0, "note": "a" * 1900}] * 1500
    assert len(client.predict("line", rows).predictions) == 1500
    with pytest.raises(errors.TooLargeError, match="row 3 is too large"):
        client.predict("line", [*rows[:3], {"x0": 1.0, "note": "a" * 6_000_000}])


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (errors.ModelNotFoundError, lambda client: client.predict("none", QUERIES)),
        (errors.ModelNotFoundError, lambda client: client.card("what? #")),
        (errors.VersionNotFoundError, lambda client: client.card("blobs", version=9)),
        (errors.DigestMismatchError, lambda client: client.explain("blobs", QUERIES, digest="other")),
        (errors.ExplanationsOffError, lambda client: client.explain("secret", QUERIES)),
        (errors.ModelFailedError, lambda client: client.predict("broken", QUERIES)),
        (errors.InvalidInputError, lambda client: client.predict("blobs", [])),
        (errors.InvalidInputError, lambda client: client.predict(QUERIES, "blobs")),
        (errors.InvalidInputError, lambda client: client.explain("blobs", QUERIES, top=-1)),
        (errors.InvalidInputError, lambda client: client.predict("birds", BIRDS[["island", "island"]])),
    ],
)
def test_refusals_have_the_classes_that_they_have_in_process(client, error, call):
    with pytest.raises(error) as caught:
        call(client)
    assert type(caught.value) is error


def test_models_and_cards(client, folder):
    assert {model["name"] for model in client.models()} == {*ESTIMATORS, "broken"}
    assert client.card("birds") == kernelglass.load(folder / "birds.joblib").card


def test_the_client_loads_neither_flask_nor_the_engine(url, client):
    program = f"""
import sys, kernelglass
client = kernelglass.Client({url!r})
kernelglass.verify(client.explain("blobs", [1, 2, 3, 4, 5], include=["vectors"]), client.card("blobs"))
print(*sys.modules)"""
    loaded = set(
        subprocess.run([sys.executable, "-c", program], check=True, capture_output=True).stdout.decode().split()
    )
    assert "kernelglass.client" in loaded
    assert not loaded & {
        "flask",
        "werkzeug",
        "numpy",
        "scipy",
        "pandas",
        "kernelglass.numerics",
        "kernelglass.model",
    }


def test_one_refusal_is_enough_to_learn_how_many_rows_fit(client, monkeypatch):
    statuses, send = [], requests.Session.send

    def record(*arguments, **options):
        statuses.append((response := send(*arguments, **options)).status_code)
        return response

    monkeypatch.setattr(requests.Session, "send", record)
    client.explain("line", [[1]] * 70)
    assert statuses == [413] + [200] * 10


def test_results_of_several_batches_give_frames_by_id_and_draw_themselves(client):
    ids = [f"case {at}" for at in range(10)]
    result = client.explain("birds", BIRDS[:10], ids=ids, include=["reasons"])
    expected = ESTIMATORS["birds"].predict(BIRDS[:10])
    assert result.to_frame()["prediction"].to_dict() == dict(zip(ids, expected, strict=True))
    assert result.to_frame("reasons").index.unique().tolist() == ids
    assert "request_id" not in result.to_dict()
    assert "case 2" in result._repr_html_()
    assert "island" in client.card("birds")._repr_html_()
