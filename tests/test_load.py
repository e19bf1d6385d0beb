"""`load` of a fitted estimator, which must be the published version in all but the files."""

import inspect
import tempfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris, make_blobs
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import kernelglass
from kernelglass import errors

X, Y = load_iris(return_X_y=True, as_frame=True)
WORDS, KINDS = ["abab", "abba", "cdcd", "cddc"], [0, 0, 1, 1]
SPECTRUM = {"name": "spectrum", "length": 2}
CASES = {
    "data": (make_pipeline(StandardScaler(), SVC()).fit(X, Y), {"data": X, "ids": X.index + 1000, "targets": Y}),
    "baseline": (SVC().fit(X, Y), {"baseline": X.head(3)}),
    "threshold": (
        LogisticRegression().fit(X.to_numpy(), Y == 2),
        {"threshold": 0.9, "positive": "yes", "class_names": {False: "no", True: "yes"}, "features": list("abcd")},
    ),
    "metadata": (KNeighborsClassifier().fit(X, Y), {"data": X, "metadata": Y.to_frame("bed")}),
    "index": (KNeighborsClassifier().fit(*make_blobs(1000, 32, random_state=0)), {"index": "lsh", "recall": 0.8}),
    "kernel": (
        SVC(kernel="precomputed").fit(kernelglass.gram(SPECTRUM, WORDS), KINDS),
        {"data": WORDS, "kernel": SPECTRUM},
    ),
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder and the temporary one."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(("estimator", "keywords"), CASES.values(), ids=CASES)
def test_it_answers_as_the_published_version_and_leaves_no_files(folder, estimator, keywords):
    loaded = kernelglass.load(estimator, name="mine", **keywords)
    assert not list(folder.iterdir())
    published = kernelglass.load(kernelglass.publish(estimator, "mine", **keywords).path)
    rows = loaded.card["example"]
    assert loaded.explain(rows, include=["features"]) == published.explain(rows, include=["features"])
    assert loaded.card == {key: value for key, value in published.card.items() if key != "published"}


def test_it_takes_every_keyword_of_publish():
    of_load, of_publish = (set(inspect.signature(each).parameters) for each in (kernelglass.load, kernelglass.publish))
    assert of_load - {"path"} == of_publish - {"estimator", "models"}


def test_later_changes_to_the_estimator_and_its_data_do_not_reach_it():
    rows, ids = X.to_numpy(copy=True), np.arange(len(X))
    estimator = KNeighborsClassifier(algorithm="brute").fit(rows, Y)
    model, expected = kernelglass.load(estimator, rows, ids=ids), estimator.predict(rows[:50]).tolist()
    before = model.explain(X.to_numpy()[:50])
    rows[:], ids[:] = 0, 0
    estimator.fit(rows, 2 - Y)
    assert model.explain(X.to_numpy()[:50]) == before
    assert model.predict(X.to_numpy()[:50]).predictions == expected


@pytest.mark.parametrize(
    ("given", "keywords", "error", "message"),
    [
        (make_pipeline(StandardScaler(), SVC()), {}, errors.ModelFileError, "it is not fitted"),
        (RandomForestClassifier(2).fit(X, Y), {}, errors.UnsupportedModelError, "an ensemble of many models"),
        (SVC, {}, errors.UnsupportedModelError, "SVC is a class"),
        (StandardScaler().fit(X), {}, errors.UnsupportedModelError, "StandardScaler only transforms"),
        (None, {}, errors.UnsupportedModelError, "None is not an estimator"),
        (X, {}, errors.UnsupportedModelError, "DataFrame is not an estimator"),
        (CASES["data"][0], {"data": X + 1}, errors.InvalidInputError, "data"),
        (Path("model.pkl"), {"data": X}, errors.InvalidInputError, "data= goes only with a fitted estimator"),
        ("model.pkl", {"threshold": 0}, errors.InvalidInputError, "threshold= goes only with a fitted estimator"),
    ],
)
def test_a_refusal_says_why_and_leaves_no_files(folder, given, keywords, error, message):
    with pytest.raises(error, match=message):
        kernelglass.load(given, **keywords)
    assert not list(folder.iterdir())
