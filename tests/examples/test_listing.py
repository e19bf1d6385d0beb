"""Listing examples, and the doubtful ones against scikit-learn's leave-one-out."""

import csv

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, RadiusNeighborsClassifier
from sklearn.svm import SVC

import kernelglass
from kernelglass.cli import main
from kernelglass.core.settings import Settings
from kernelglass.errors import InvalidInputError
from kernelglass.families.knn.model import Knn
from kernelglass.registry import Registry
from kernelglass.service.inference import Inference
from kernelglass.web.app import build_app

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(RANDOM.uniform(-1, 1, (40, 2)), columns=["a", "b"])
LABELS = np.array(["low", "=mid", "high"])[np.digitize(ROWS.a + RANDOM.normal(0, 0.4, 40), [-0.3, 0.3])]
IDS = [f"t{row}" for row in range(40)]


def published(folder, estimator, rows=ROWS, labels=LABELS):
    kernelglass.publish(clone(estimator).fit(rows, labels), "tickets", folder, data=rows, ids=IDS)
    return kernelglass.load(folder / "tickets")


@pytest.mark.parametrize(
    "estimator",
    [KNeighborsClassifier(4), KNeighborsClassifier(5, weights="distance"), RadiusNeighborsClassifier(0.8)],
    ids=["ties", "weighted", "radius"],
)
def test_doubtful_labels_are_the_mistakes_of_leave_one_out(tmp_path, estimator):
    shares = cross_val_predict(estimator, ROWS.to_numpy(), LABELS, cv=LeaveOneOut(), method="predict_proba")
    classes, own = np.unique(LABELS, return_inverse=True)
    votes, leads = classes[shares.argmax(axis=1)], shares.max(axis=1) - shares[np.arange(40), own]
    found = list(published(tmp_path, estimator).examples(doubtful=True))
    assert len(found) > 10
    assert {each["id"]: each["suggested"] for each in found} == {
        IDS[row]: votes[row] for row in np.flatnonzero(votes != LABELS)
    }
    assert [each["doubt"] for each in found] == pytest.approx(sorted(leads[votes != LABELS], reverse=True))
    assert [each["doubt"] for each in found] == pytest.approx([leads[each["training_row"]] for each in found])


def test_a_copy_votes_and_a_row_without_neighbours_is_not_doubted(tmp_path):
    rows = pd.DataFrame({"a": [0.0] * 39 + [9.0]})
    labels = ["x"] * 38 + ["y", "y"]
    for estimator, doubted in [(KNeighborsClassifier(3), ["t38", "t39"]), (RadiusNeighborsClassifier(), ["t38"])]:
        assert [each["id"] for each in published(tmp_path, estimator, rows, labels).examples(doubtful=True)] == doubted


@pytest.mark.parametrize("estimator", [OneVsRestClassifier(KNeighborsClassifier()), SVC(), LogisticRegression()])
def test_each_example_is_listed_once(tmp_path, estimator):
    rows = sorted(getattr(clone(estimator).fit(ROWS, LABELS), "support_", range(40)))
    found = list(published(tmp_path, estimator).examples())
    assert [(each["id"], each["features"]) for each in found] == [(IDS[row], dict(ROWS.iloc[row])) for row in rows]
    if not isinstance(estimator, LogisticRegression):
        assert [each["label"] for each in found] == list(LABELS[rows])


def test_a_regression_has_no_doubtful_labels(tmp_path):
    with pytest.raises(InvalidInputError, match="only an example with a class"):
        published(tmp_path, KNeighborsRegressor(), labels=ROWS.b).examples(doubtful=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("listed")
    estimator = KNeighborsClassifier().fit(ROWS, LABELS)
    for name, settings in {
        "open": "explain = true",
        "part": 'redact = ["b"]',
        "all": 'redact = "*"',
        "off": "explain = false",
    }.items():
        kernelglass.publish(estimator, name, folder, data=ROWS, ids=IDS)
        (folder / f"{name}.toml").write_text(settings)
    return folder


@pytest.fixture(scope="module")
def registry(folder, tmp_path_factory):
    return Registry(Settings(models=folder, cache_dir=tmp_path_factory.mktemp("cache"))).refresh()


def client_of(registry, **changes):
    settings = Settings(**changes)
    return build_app(Inference(registry, settings), settings).test_client()


def test_pages_make_up_the_list_and_labels_are_checked_once(folder, registry, monkeypatch):
    whole = list(kernelglass.load(folder / "open").examples(doubtful=True))
    client, path = client_of(registry), "/models/open/examples?doubtful=true&limit=4"
    page = client.get(path).json
    monkeypatch.setattr(Knn, "judge_examples", None)
    found = page["examples"]
    while page["next"]:
        page = client.get(f"{path}&after={page['next']}").json
        found += page["examples"]
    assert (found, page["total"], page["editable"]) == (whole, len(whole), False)
    assert [each["training_row"] for each in client.get("/models/open/examples?id=t7").json["examples"]] == [7]


def test_settings_and_limits_hold(registry):
    client = client_of(registry)
    part, hidden = (
        client.get(f"/models/{name}/examples?doubtful=true").json["examples"][0] for name in ("part", "all")
    )
    assert (part["features"], part["doubt"]) == ({"a": ROWS.a[part["training_row"]], "b": None}, None)
    assert (hidden["features"], hidden["id"]) == (None, None)
    assert client.get("/models/off/examples").status_code == 403
    for query in ("all/examples?id=t7", "open/examples?after=7", "open/examples?where=a", "open/examples?where=no:x"):
        assert client.get(f"/models/{query}").status_code == 422, query
    assert client.get("/models/open/examples?after=1-000000000000-4").status_code == 409
    assert client_of(registry, max_work=100).get("/models/open/examples?doubtful=true").status_code == 413


def test_the_command_shows_and_writes_them(folder, tmp_path):
    command = ["examples", "open", "--models", str(folder), "--doubtful"]
    whole = list(kernelglass.load(folder / "open").examples(doubtful=True))
    lines = CliRunner().invoke(main, command).stdout.splitlines()
    assert [line.split()[1] for line in lines[1:]] == [each["id"] for each in whole]
    assert CliRunner().invoke(main, [*command, "-o", str(tmp_path / "out.csv")]).exit_code == 0
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["id"], float(row["a"])) for row in rows] == [(each["id"], each["features"]["a"]) for each in whole]
    assert {row["label"] for row in rows} == {"low", "'=mid", "high"}


def test_only_the_rows_that_a_filter_allows_are_listed_and_vote(tmp_path):
    kept = pd.DataFrame({"tenant": ["acme", "globex"] * 20, "mail": IDS})
    estimator = KNeighborsClassifier(3).fit(ROWS, LABELS)
    kernelglass.publish(estimator, "tickets", tmp_path / "models", data=ROWS, ids=IDS, metadata=kept)
    (tmp_path / "models/tickets.toml").write_text('redact = ["mail"]')
    votes = cross_val_predict(estimator, ROWS.to_numpy()[1::2], LABELS[1::2], cv=LeaveOneOut())
    expected = {row: vote for row, vote in zip(range(1, 40, 2), votes, strict=True) if vote != LABELS[row]}
    registry = Registry(Settings(models=tmp_path / "models", cache_dir=tmp_path / "cache")).refresh()
    client = client_of(registry, api_keys="whole\nlimited where=tenant:globex")

    def ask(key, query):
        return client.get(f"/models/tickets/examples?{query}", headers={"Authorization": f"Bearer {key}"}).json

    assert ask("whole", "doubtful=true")["total"] > len(expected) > 0
    for found in (
        ask("limited", "doubtful=true")["examples"],
        ask("whole", "doubtful=true&where=tenant:globex")["examples"],
        list(kernelglass.load(tmp_path / "models/tickets").examples(doubtful=True, where={"tenant": "globex"})),
    ):
        assert {each["training_row"]: each["suggested"] for each in found} == expected
        assert (found[0]["metadata"]["tenant"], found[0]["metadata"].get("mail")) == ("globex", None)
    assert [ask("limited", query)["total"] for query in ("", "id=t1", "id=t0", "where=tenant:acme")] == [20, 1, 0, 0]
    assert ask("whole", "where=mail:t0")["code"] == "invalid_input"
