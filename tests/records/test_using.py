"""Finding and exporting records, attaching outcomes, and evaluating on them. Expected values are scikit-learn's."""

import json
import shutil
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score, mean_absolute_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from werkzeug.serving import make_server

from kernelglass import Client
from kernelglass.cli import main
from kernelglass.client import calls
from kernelglass.core.settings import Settings
from kernelglass.errors import InvalidInputError
from kernelglass.registry import Registry
from kernelglass.service.inference import Inference
from kernelglass.web.app import build_app

pytestmark = pytest.mark.full

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {"age": RANDOM.normal(40, 10, 60), "time": RANDOM.normal(5, 2, 60), "home": RANDOM.choice(["007", "=1+1"], 60)}
)
RISK = TABLE.age + 4 * TABLE.time + RANDOM.normal(0, 8, 60)
LABELS = np.where(RISK > 60, "bad", "good")


def fitted(estimator, target):
    steps = make_column_transformer((OneHotEncoder(), ["home"]), remainder="passthrough")
    return make_pipeline(steps, estimator).fit(TABLE, target)


FIRST, SECOND = fitted(LogisticRegression(), LABELS), fitted(DecisionTreeClassifier(max_depth=1), LABELS)
PRICE = fitted(LinearRegression(), RISK)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


class Lender:
    """Version 1 of `loans` has decided every row of the table, with its position as the id."""

    def __init__(self, folder, cache):
        self.models, self._cache = folder / "models", cache
        for place, model in (("loans/1", FIRST), ("loans/2", SECOND), ("price/1", PRICE)):
            (self.models / place).mkdir(parents=True)
            joblib.dump(model, self.models / place / "model.joblib")
        (self.models / "price.toml").write_text("record = true")
        self.restart("record = true")
        self.decide("loans")

    def restart(self, loans_settings="", **server_settings):
        (self.models / "loans.toml").write_text(f"default_version = 1\n{loans_settings}")
        settings = Settings(models=self.models, cache_dir=self._cache, **server_settings)
        self.app = build_app(Inference(Registry(settings).refresh(), settings), settings)
        self.http = self.app.test_client()

    def decide(self, name, **options):
        body = {"model": name, "instances": TABLE.to_dict("records"), "ids": list(range(60)), **options}
        return self.http.post("/predict", json=body).json["records"]

    def find(self, name="loans", **query):
        return self.http.get(f"/models/{name}/records", query_string=query).json

    def attach(self, outcomes, name="loans"):
        if isinstance(outcomes, bytes):
            return self.http.post(f"/models/{name}/outcomes", data=outcomes, content_type="text/csv").json
        return self.http.post(f"/models/{name}/outcomes", json={"outcomes": outcomes}).json

    def run(self, *words, status=0):
        variables = {"KERNELGLASS_MODELS": str(self.models), "KERNELGLASS_CACHE_DIR": str(self._cache)}
        result = CliRunner().invoke(main, list(map(str, words)), env=variables, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    @contextmanager
    def listening(self):
        server = make_server("127.0.0.1", 0, self.app)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.port}"
        finally:
            server.shutdown()


@pytest.fixture
def lender(tmp_path, cache):
    return Lender(tmp_path, cache)


def by_id(outcomes):
    return [{"id": place, "outcome": outcome} for place, outcome in enumerate(outcomes.tolist())]


def test_pages_neither_skip_nor_repeat_while_records_arrive(lender):
    page = lender.find(limit=25)
    seen = page["records"]
    while page["next"]:
        lender.decide("loans")
        page = lender.find(limit=25, after=page["next"])
        seen += page["records"]
    assert [each["id"] for each in seen] == list(range(59, -1, -1))
    assert [each["instance"] for each in reversed(seen)] == TABLE.to_dict("records")
    assert [each["prediction"] for each in reversed(seen)] == FIRST.predict(TABLE).tolist()


def test_records_are_found_by_each_condition(lender):
    (found,) = lender.find(id=7)["records"]
    assert lender.find(record=found["record"])["records"] == [found]
    assert len(lender.find(prediction="bad", since="1h")["records"]) == sum(FIRST.predict(TABLE) == "bad")
    assert len(lender.find(since=found["time"])["records"]) == 60
    assert lender.find(until=found["time"])["records"] == lender.find(version=2)["records"] == []
    for bad in ({"since": "March"}, {"since": "999999999w"}, {"limit": 0}, {"after": "x"}, {"ids": 7}):
        assert lender.find(**bad)["status"] == 422
    assert lender.find("absent")["code"] == "model_not_found"


@pytest.mark.parametrize("files_are_gone", [False, True])
def test_records_outlast_recording_and_files_under_the_redaction_of_today(lender, files_are_gone):
    if files_are_gone:
        shutil.rmtree(lender.models / "loans")
    lender.restart('redact = ["age"]')
    assert lender.attach([{"id": "7", "outcome": " BAD"}]) == {"matched": 1, "unmatched": []}
    (found,) = lender.find(id=7)["records"]
    assert found["instance"] == {"age": None, "time": TABLE.time[7], "home": TABLE.home[7]}
    assert (found["redacted"], found["outcome"]) == (["age"], "bad")
    assert lender.http.get("/models/loans/records/timeline").json["buckets"][0]["outcomes"] == 1


def test_a_key_needs_the_right_and_the_model(lender):
    keys = lender.models.parent / "keys"
    keys.write_text(f"{'a' * 32} name=plain\n{'b' * 32} name=narrow may=records models=price\n")
    lender.restart(api_keys_file=keys)
    for letter, status in (("a", 403), ("b", 404)):
        headers = {"Authorization": f"Bearer {letter * 32}"}
        assert lender.http.get("/models/loans/records", headers=headers).status_code == status
        assert lender.http.get("/models/loans/records/timeline", headers=headers).status_code == status
        assert lender.http.post("/models/loans/outcomes", json={"outcomes": []}, headers=headers).status_code == status
    assert lender.http.get("/models/price/records", headers=headers).json == {"records": [], "next": None}


def test_outcomes_are_read_from_csv_as_people_save_it(lender):
    lender.decide("price")
    saved = "ID;Branch;Outcome\r\n1;Köln;1.234,5\r\n2;Bonn;\r\n99;Bonn;7,25\r\n".encode("cp1252")
    assert lender.attach(saved, "price") == {"matched": 1, "unmatched": ["99"]}
    assert [lender.find("price", id=each)["records"][0]["outcome"] for each in (1, 2)] == [1234.5, None]


def test_a_later_outcome_corrects_and_a_bad_one_names_its_row(lender):
    record = lender.find(id=1)["records"][0]["record"]
    lender.attach([{"id": 1, "outcome": "bad"}, {"record": record, "outcome": "good"}])
    assert lender.attach(b"id,outcome\n1,bad\n\n2,god\n")["detail"].startswith('line 4: the outcome "god" is none')
    refused = lender.attach([{"id": 1, "outcome": "bad"}, {"id": 1.5, "outcome": "bad"}, {"id": 1}, 3])
    assert [fault["row"] for fault in refused["errors"]] == [1, 2, 3]
    lender.attach(b"id,outcome\n1,NA\n")
    assert lender.find(id=1)["records"][0]["outcome"] == "good"
    lender.attach([{"id": 1, "outcome": None}])
    assert lender.find(id=1)["records"][0]["outcome"] is None


def test_the_timeline_counts_answers_and_errors(lender):
    lender.decide("price")
    lender.attach(by_id(LABELS[:40]))
    lender.attach(by_id(RISK[:40]), "price")
    (loans,), (price,) = (lender.http.get(f"/models/{n}/records/timeline").json["buckets"] for n in ("loans", "price"))
    answers, amounts = FIRST.predict(TABLE), PRICE.predict(TABLE)
    assert (loans["records"], loans["outcomes"], loans["right"]) == (60, 40, sum(answers[:40] == LABELS[:40]))
    assert loans["predictions"] == [{"prediction": each, "records": sum(answers == each)} for each in ("bad", "good")]
    assert price["mean"] == pytest.approx(amounts.mean())
    assert price["mean_error"] == pytest.approx(mean_absolute_error(RISK[:40], amounts[:40]))


def test_an_export_is_exact_and_its_text_stays_text(lender, tmp_path):
    for name in ("all.parquet", "all.csv") * 2:  # its own output may be replaced
        lender.run("records", "loans", "-o", tmp_path / name)
    typed = pd.read_parquet(tmp_path / "all.parquet")[::-1]
    assert typed[["age", "instance.time", "home"]].to_numpy().tolist() == TABLE.to_numpy().tolist()
    assert typed.probability_good.to_numpy() == pytest.approx(FIRST.predict_proba(TABLE)[:, 1])
    text = pd.read_csv(tmp_path / "all.csv", dtype=str)[::-1]
    assert (set(text.home), list(map(float, text.age))) == ({"007", "'=1+1"}, TABLE.age.tolist())
    TABLE.to_csv(tmp_path / "mine.csv")
    assert "--force" in lender.run("records", "loans", "-o", tmp_path / "mine.csv", status=1).output
    assert typed.record.iloc[7] in lender.run("records", "loans", "--id", 7).stdout


def test_evaluate_says_what_a_candidate_would_have_changed(lender, tmp_path):
    pd.DataFrame({"loan": range(61), "fate": [*LABELS, "bad"]}).to_csv(tmp_path / "fates.csv", index=False)
    assert lender.run("outcomes", "loans", tmp_path / "fates.csv", "--id-column=loan", "--target=fate").stdout == "60\n"
    words = "evaluate", "loans", "--records", "--version=2", "--against=1"
    report = json.loads(lender.run(*words, "--json", "--by=home", "--changed", tmp_path / "changed.csv").stdout)
    before, now = FIRST.predict(TABLE), SECOND.predict(TABLE)
    assert report["accuracy"] == pytest.approx(accuracy_score(LABELS, now))
    assert report["records"]["as_decided"]["accuracy"] == pytest.approx(accuracy_score(LABELS, before))
    other = json.loads(lender.run(*words, "--json", "--cost=bad=5").stdout)["against"]
    assert other["cost"] == np.where(LABELS == "bad", 5, 1)[before != LABELS].sum()
    assert (other["rows"], other["fixed"]) == (60, ((before != LABELS) & (now == LABELS)).sum())
    changed = pd.read_csv(tmp_path / "changed.csv")[::-1]
    assert changed.id.tolist() == np.flatnonzero(before != now).tolist() != []
    assert changed.to.tolist() == now[before != now].tolist()
    assert report["against"]["first_records"][0]["record"] == changed.record.iloc[-1]
    assert changed.record.iloc[-1] in lender.run(*words).stdout
    assert "no records" in lender.run("evaluate", "price", "--records", status=1).output


def test_the_client_and_the_commands_work_through_a_server(lender, monkeypatch):
    monkeypatch.setattr(calls, "_ON_A_PAGE", 25)
    monkeypatch.setattr(calls, "_OUTCOMES_AT_A_TIME", 25)
    with lender.listening() as url, Client(url) as client:
        assert client.outcomes("loans", pd.Series(LABELS)) == {"matched": 60, "unmatched": []}
        with pytest.raises(InvalidInputError, match="row 30"):
            client.outcomes("loans", by_id(np.append(LABELS[:30], "ugly")))
        found = client.records("loans", since=datetime.now(UTC) - timedelta(hours=1))
        assert [each["outcome"] for each in found] == LABELS[::-1].tolist()
        assert lender.run("records", "loans", "--server", url).stdout == lender.run("records", "loans").stdout
        report = json.loads(lender.run("evaluate", "loans", "--records", "--json", "--server", url).stdout)
        assert report["accuracy"] == pytest.approx(FIRST.score(TABLE, LABELS))


def test_equal_batches_of_one_call_are_each_recorded_once(lender, monkeypatch):
    monkeypatch.setitem(calls._MOST_ROWS, "/predict", 1)
    with lender.listening() as url, Client(url) as client:
        first, repeat = (client.predict("price", TABLE.iloc[[0, 0, 0]], request_id="order-17") for _ in range(2))
        names = [each["request_id"] for each in client.records("price")]
    assert first.records == repeat.records
    assert names == ["order-17/2", "order-17/1", "order-17"]


def test_redacted_values_are_never_taken_for_missing_ones(lender):
    lender.restart('redact = ["age"]')
    assert json.loads(lender.run("evaluate", "loans", "--records", "--json").stdout)["rows"] == 60
    with lender.listening() as url:
        assert 'redacts "age"' in lender.run("evaluate", "loans", "--records", "--server", url, status=1).output


def test_a_recorded_word_such_as_na_is_no_missing_value(lender):
    steps = SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore"), LinearRegression()
    model = make_pipeline(*steps).fit(TABLE[["home"]], RISK)
    joblib.dump(model, lender.models / "price/1/model.joblib")
    lender.restart()
    lender.http.post("/predict", json={"model": "price", "instances": [{"home": "NA"}]})
    report = json.loads(lender.run("evaluate", "price", "--records", "--json").stdout)
    assert report["mean_answer"] == pytest.approx(model.predict(pd.DataFrame({"home": ["NA"]}))[0])
    assert "none of" in lender.run("evaluate", "price", "--records", "--by=hom", status=1).output
