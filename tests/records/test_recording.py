"""Recording and replay through HTTP. Expected answers are scikit-learn's, or the reply that was first sent."""

import json
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from kernelglass import Client
from kernelglass.core.settings import Settings
from kernelglass.errors import UnreachableError
from kernelglass.records import Decision, Query, Request
from kernelglass.registry import Registry
from kernelglass.service.expiry import STEADY_SECONDS, Expiry
from kernelglass.service.inference import Inference
from kernelglass.web.app import build_app
from tests.servers import serving

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "age": RANDOM.normal(40, 10, 60),
        "debt": RANDOM.normal(5, 2, 60),
        "home": RANDOM.choice(["own", "rent"], 60),
        "note": RANDOM.choice(["paid late", "paid early"], 60),
    }
)
LABELS = np.where(TABLE.age + 4 * TABLE.debt > 60, "bad", "good")
ROWS = TABLE.head(3).to_dict("records")
NUMBERS = TABLE[["age", "debt"]]
LOANS = make_pipeline(
    make_column_transformer(
        (SimpleImputer(), ["age", "debt"]),
        (OneHotEncoder(handle_unknown="ignore"), ["home"]),
        (TfidfVectorizer(), "note"),
    ),
    LogisticRegression(),
).fit(TABLE, LABELS)
NEAR = KNeighborsClassifier(3).fit(NUMBERS, LABELS)


class Service:
    def __init__(self, settings):
        self.settings, self.now = settings, 0.0
        self.registry = Registry(settings, lambda: self.now).refresh()
        self.inference = Inference(self.registry, settings)
        self.app = build_app(self.inference, settings)
        self.store = self.inference.recorder.store

    def post(self, path, status=200, headers=None, **body):
        reply = self.app.test_client().post(path, json=body, headers=headers)
        assert reply.status_code == status, reply.text
        return reply.json

    def write(self, name, text, wait=0):
        (self.settings.models / f"{name}.toml").write_text(text)
        self.registry.refresh()
        self.now += wait
        self.registry.refresh()

    def count(self, name="loans"):
        return self.store.count(Query(name))


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    models = tmp_path_factory.mktemp("recording") / "models"
    models.mkdir()
    for name, estimator in {"loans": LOANS, "near": NEAR, "plain": NEAR}.items():
        joblib.dump(estimator, models / f"{name}.joblib")
    return Settings(models=models, cache_dir=tmp_path_factory.mktemp("recording-cache"))


@pytest.fixture
def service(shared, tmp_path):
    for name in "loans", "near":
        (shared.models / f"{name}.toml").write_text("record = true\n")
    service = Service(replace(shared, database=f"sqlite:///{tmp_path}/records.db"))
    yield service
    service.store.close()


def test_every_protocol_records_each_answer_once(service):
    client, pair = service.app.test_client(), NUMBERS.head(2)
    rows = pair.to_numpy().tolist()
    tensor = {"name": "x", "datatype": "FP64", "shape": [2, 2], "data": rows}
    both = [{"name": "predict"}, {"name": "explanation"}]
    replies = [
        service.post("/predict", model="near", instances=rows, ids=[1, "b"], include=[]),
        service.post("/explain", model="near", instances=rows, ids=[1, "b"]),
        service.post("/v1/models/near:predict", instances=rows, ids=[1, "b"]),
        service.post("/v1/models/near:explain", instances=rows, ids=[1, "b"]),
        service.post("/invocations", inputs=rows, params={"model": "near", "ids": [1, "b"]}),
        client.post("/predict?model=near&ids=1,b", data=pair.to_csv(index=False), content_type="text/csv").json,
    ]
    inferred = service.post("/v2/models/near/infer", inputs=[tensor], outputs=both, parameters={"ids": '[1, "b"]'})
    replies.append({name: json.loads(inferred["parameters"][name]) for name in ("ids", "records")})
    assert service.count("near") == 14
    for reply in replies:
        assert list(map(str, reply["ids"])) == ["1", "b"]
        found = service.store.get("near", reply["records"])
        records = [found[record] for record in reply["records"]]
        assert [record.instance for record in records] == pair.to_dict("records")
        assert [record.prediction for record in records] == NEAR.predict(pair).tolist()
        assert [record.probabilities for record in records] == NEAR.predict_proba(pair).tolist()


def test_trials_refusals_replays_and_other_models_leave_no_record(service):
    made = service.post("/predict", model="loans", instances=ROWS)
    assert "records" not in service.post("/predict", model="loans", instances=ROWS, trial=True)
    assert service.post("/predict", model="plain", instances=[1, 2], ids=7)["ids"] == [7]
    service.post("/predict", 422, model="loans", instances=ROWS, ids=[1])
    service.post("/explain", model="loans", records=made["records"])
    small = Service(replace(service.settings, max_reply_bytes=200))
    small.post("/explain", 413, model="loans", instances=ROWS)
    assert (service.count(), service.count("plain")) == (3, 0)
    assert 'kernelglass_trials_total{model="loans",version="1"} 3' in service.app.test_client().get("/metrics").text


def test_a_repeat_makes_one_record_and_equal_requests_make_two(service):
    def ask(request_id, rows=ROWS[:1]):
        return service.post("/predict", headers={"X-Request-ID": request_id}, model="loans", instances=rows)["records"]

    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(ask, ["a", "b", "c"] * 8))
    assert replies == replies[:3] * 8
    assert service.count() == 3
    assert ask("a", ROWS[1:2]) != replies[0]
    assert ask("") != ask("")


def test_without_a_database_only_recording_models_refuse(service, tmp_path):
    away = Service(replace(service.settings, database=f"sqlite:///{tmp_path}/later/records.db"))
    refusal = away.post("/predict", 503, model="loans", instances=ROWS)
    assert refusal["code"] == "records_unavailable"
    assert ".db" not in refusal["detail"]
    away.post("/predict", model="plain", instances=[1, 2])
    (tmp_path / "later").mkdir()
    assert len(away.post("/predict", model="loans", instances=ROWS)["records"]) == 3


def test_a_record_has_the_instance_as_it_was_understood(service):
    sent = {"AGE": "41.5", "debt": None, "home": "boat", "note": "paid late", "secret": 1}
    (record,) = service.post("/predict", model="loans", instances=[sent])["records"]
    kept = service.store.get("loans", [record])[record].instance
    assert kept == {"age": 41.5, "debt": None, "home": "boat", "note": "paid late"}


def test_a_replay_keeps_the_options_and_rules_and_needs_only_the_database(service, tmp_path):
    service.write("loans", 'record = true\nimmutable = ["age"]\n')
    first = service.post("/explain", model="loans", instances=ROWS, top=1, counterfactual={"margin": 0.1})
    second = service.post("/explain", model="loans", instances=ROWS[:1], ids=["x"], include=["attributions"])
    service.write("loans", 'record = true\nimmutable = ["debt"]\n')
    (tmp_path / "empty").mkdir()
    replica = Service(replace(service.settings, models=tmp_path / "empty"))
    for server in service, replica:
        assert server.post("/explain", model="loans", records=first["records"]) == first
        mixed = server.post("/explain", model="loans", records=second["records"] + first["records"])
        assert mixed["explanations"] == second["explanations"] + first["explanations"]
        assert mixed["ids"] == ["x", None, None, None]
    today = service.post("/explain", model="loans", records=first["records"], version=1)
    assert today["explanations"] != first["explanations"]
    assert replica.post("/predict", 404, model="near", records=first["records"])["code"] == "record_not_found"


def test_a_replay_hides_what_is_hidden_today_and_what_a_lost_version_hid(service, tmp_path):
    made = service.post("/explain", model="near", instances=[[40.0, 5.0]])
    age = str(NUMBERS.age[NEAR.kneighbors(pd.DataFrame({"age": [40.0], "debt": [5.0]}))[1][0, 0]])[:8]
    assert age in str(made)
    service.write("near", 'record = true\nredact = ["age"]\n')
    assert age not in str(service.post("/explain", model="near", records=made["records"]))
    service.post("/predict", model="near", instances=[[40.0, 5.0]])
    models = tmp_path / "others"
    models.mkdir()
    replica = Service(replace(service.settings, models=models))
    assert age not in str(replica.post("/explain", model="near", records=made["records"]))
    shutil.copy(service.settings.models / "loans.joblib", models / "near.joblib")
    replica.write("near", "explain = false\n")
    replica.post("/explain", 403, model="near", records=made["records"])
    assert replica.post("/predict", model="near", records=made["records"])["digest"] == made["digest"]


@pytest.mark.parametrize("record", ["true", "false"])
def test_what_was_hidden_after_the_last_record_outlasts_the_model(service, tmp_path, record):
    made = service.post("/explain", model="near", instances=[[40.125, 5.0]])
    (tmp_path / "empty").mkdir()
    replica = Service(replace(service.settings, models=tmp_path / "empty"))
    for redact, is_shown in [('["age"]', False), ("[]", True)]:
        service.write("near", f"record = {record}\nredact = {redact}\n", 60)
        service.inference.expiry.step()
        assert ("40.125" in replica.app.test_client().get("/models/near/records").text) is is_shown
        assert (replica.post("/explain", model="near", records=made["records"]) == made) is is_shown


@pytest.mark.parametrize(("text", "wait"), [("", 60), ("record = tr", 60), ('description = "first half"\n', 1)])
def test_a_half_copied_settings_file_does_not_stop_recording(service, text, wait):
    service.write("loans", text, wait)
    assert "records" in service.post("/predict", model="loans", instances=ROWS)
    service.write("loans", "record = false\n", 60)
    assert "records" not in service.post("/predict", model="loans", instances=ROWS)


def test_keep_days_deletes_only_by_a_steady_setting(service):
    old = Request(
        model="loans", version=1, digest="d", native=lambda: b"x", decisions=[Decision(instance={}, prediction=1)]
    )
    service.store.add([replace(old, time=datetime.now(UTC) - timedelta(days=days)) for days in (10, 400)])
    expiry = Expiry(service.registry, service.inference.recorder, service.settings, lambda: service.now)
    copies = [("keep_days = 3", 99, 2), ("keep_days = 3\n", 5, 2), ("keep_days = 365\n", STEADY_SECONDS, 1)]
    for text, wait, left in copies:
        service.write("loans", f"record = true\n{text}")
        expiry.step()
        service.now += wait
        expiry.step()
        assert service.count() == left
    assert service.app.test_client().get("/models/loans").json["keep_days"] == 365


@pytest.mark.parametrize("key", ["keep_days", "keep_versions"])
def test_a_number_that_may_be_cut_off_is_left_out_and_reported(service, key):
    service.write("loans", f"record = true\r\n{key} = 3", 99)
    assert getattr(service.registry.resolve("loans").settings, key) is None
    assert f"{key} deletes nothing" in service.app.test_client().get("/models").text
    assert "records" in service.post("/predict", model="loans", instances=ROWS)


def test_the_card_of_a_record_is_that_of_the_version_that_made_it(service, tmp_path):
    card = service.app.test_client().get("/models/near").json
    (record,) = service.post("/predict", model="near", instances=[[40, 5]])["records"]
    (tmp_path / "empty").mkdir()
    (tmp_path / "keys").write_text(f"{'a' * 32} may=records\n{'b' * 32}\n{'c' * 32} may=records models=loans\n")
    elsewhere = Service(replace(service.settings, models=tmp_path / "empty", api_keys_file=tmp_path / "keys"))

    def get(key, query=f"record={record}"):
        return elsewhere.app.test_client().get(f"/models/near?{query}", headers={"Authorization": f"Bearer {key * 32}"})

    assert (get("a").json["digest"], get("a").json["classes"]) == (card["digest"], ["bad", "good"])
    refused = [get("b"), get("c"), get("a", "record=absent"), get("a", f"record={record}&version=1")]
    assert [reply.status_code for reply in refused] == [403, 404, 404, 422]
    elsewhere.store.close()


def test_one_record_of_a_batch_replays_to_the_bit(service):
    made = service.post("/predict", model="loans", instances=TABLE.to_dict("records"))
    alone = [service.post("/predict", model="loans", records=[record])["scores"][0] for record in made["records"]]
    assert alone == made["scores"]


def test_an_explanation_that_misses_the_recorded_answer_says_so(service):
    (made,) = service.post("/predict", model="loans", instances=ROWS[:1])["records"]
    first = service.store.get("loans", [made])[made]
    other = Decision(instance=first.instance, prediction={"good": "bad", "bad": "good"}[first.prediction])
    ((tipped,),) = service.store.add(
        [Request(model="loans", version=1, digest=first.digest, native=bytes, decisions=[other])]
    )
    (warning,) = service.post("/explain", model="loans", records=[made, tipped])["warnings"]
    assert (warning["code"], warning["rows"]) == ("not_as_recorded", [1])


def test_a_replay_goes_by_the_readers_key(service):
    made = service.post("/explain", model="near", instances=[[40.0, 5.0]])
    keys = "a may=explain\nb may=explain,records models=loans\nc may=explain,records\n"
    keys_file = service.settings.models.parent / "keys"
    keys_file.write_text(keys)
    guarded = Service(replace(service.settings, api_keys_file=keys_file))

    def replay(key, status):
        return guarded.post(
            "/explain", status, {"Authorization": f"Bearer {key}"}, model="near", records=made["records"]
        )

    assert replay("a", 403)["code"] == "forbidden"
    assert replay("b", 404)["code"] == "model_not_found"
    assert "training_row" in str(made)
    assert "'training_row': " not in str(replay("c", 200)).replace("'training_row': None", "")


@pytest.mark.full
def test_each_answer_has_one_record_though_the_server_is_killed(service):
    def ask_until_it_fails(caller):
        answered = []
        with Client(server.url, retries=0) as client, suppress(UnreachableError):
            for number in count():
                answered += client.predict("loans", ROWS[:1], ids=[f"{caller}-{number}"]).records
                if (caller, number) == (0, 30):
                    os.killpg(server.process.pid, signal.SIGKILL)
        return answered

    flags = "--database", service.settings.database
    with serving(service.settings.models, *flags, workers=2) as server, ThreadPoolExecutor(8) as pool:
        answered = [record for records in pool.map(ask_until_it_fails, range(8)) for record in records]
    stored = list(service.store.stream(Query("loans")))
    assert len(answered) > 30
    assert set(answered) <= {record.record for record in stored}
    assert len({record.id for record in stored}) == len(stored)
