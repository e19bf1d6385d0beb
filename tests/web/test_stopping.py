"""Requests that are stopped: what the client is told and what is counted. Also which ones are heavy."""

import itertools
from dataclasses import replace

import joblib
import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import kernelglass
from kernelglass.core import checkpoints
from kernelglass.core.context import CONNECTION_KEY, CONTEXT
from kernelglass.errors import DeadlineExceededError, OverloadedError
from kernelglass.service.inference import ExplainOptions, Inference
from tests.faults import FakeConnection, watched

FLOWER = [5.0, 3.0, 1.5, 0.2]
BODY = {"model": "iris-svm", "instances": [FLOWER] * 8}


@pytest.fixture
def slow_machine(monkeypatch):
    monkeypatch.setattr(checkpoints, "monotonic", itertools.count().__next__)


def stopped(client):
    return [line for line in client.get("/metrics").text.splitlines() if line.startswith("kernelglass_stopped")]


@pytest.mark.parametrize("path", ["/predict", "/explain"])
def test_the_deadline_is_an_error_that_is_not_worth_retrying(client_with, slow_machine, path):
    client = client_with(deadline_seconds=1)
    reply = client.post(path, json=BODY)
    assert (reply.status_code, reply.json["code"]) == (422, "deadline_exceeded")
    assert "KERNELGLASS_DEADLINE_SECONDS" in reply.json["detail"]
    assert "Retry-After" not in reply.headers
    assert stopped(client) == ['kernelglass_stopped_total{model="iris-svm",reason="deadline_exceeded",version="1"} 1.0']
    assert CONTEXT.get().watch is None


def test_a_client_that_has_gone_is_counted_as_such(client_with, slow_machine):
    client = client_with()
    for gone, status in (True, 499), (False, 200):
        reply = client.post("/predict", json=BODY, environ_overrides={CONNECTION_KEY: FakeConnection(gone)})
        assert reply.status_code == status
    assert stopped(client) == ['kernelglass_stopped_total{model="iris-svm",reason="client_gone",version="1"} 1.0']


def test_a_token_pattern_that_backtracks_is_stopped_at_the_deadline(tmp_path):
    pipeline = make_pipeline(TfidfVectorizer(token_pattern=r"(?:a|aa)+b"), SVC()).fit(["ab", "aab"], [0, 1])
    joblib.dump(pipeline, tmp_path / "model.joblib")
    model = kernelglass.load(tmp_path / "model.joblib")
    with watched(0.3, FakeConnection()) as connection, pytest.raises(DeadlineExceededError):
        model.predict(["a" * 10**6 + " b"])  # its own time-out would be 12 seconds
    assert connection.threads == 1


@pytest.fixture
def is_heavy(web_registry, tmp_path):
    def ask(estimator, instances, **options):
        joblib.dump(estimator, tmp_path / "model.joblib")
        served = kernelglass.load(tmp_path / "model.joblib")._served
        registry, settings = web_registry
        no_slots = Inference(registry, replace(settings, threads=0, queue_length=0))
        try:
            no_slots.explain(served, instances, ExplainOptions(**options))
        except OverloadedError:
            return True
        return False

    return ask


def test_baselines_attributions_and_ngrams_of_long_texts_are_heavy(is_heavy):
    def fitted(**options):
        return make_pipeline(TfidfVectorizer(**options), SVC()).fit(["red fox", "blue hen"], [0, 1])

    words, text = fitted(), "red fox " * 4000
    assert not is_heavy(words, [text])
    assert is_heavy(words, ["red"], baseline=[text * 4])
    assert is_heavy(words, [text], baseline=["hen"] * 4, include=["attributions"])
    assert is_heavy(fitted(analyzer="char", ngram_range=(1, 5)), [text])


def test_a_distance_with_powers_is_heavy_sooner(is_heavy):
    rows = np.random.default_rng(0).normal(size=(2000, 40))
    lanes = [is_heavy(KNeighborsRegressor(p=p).fit(rows, rows[:, 0]), rows[:40], include=[]) for p in (2, 3)]
    assert lanes == [False, True]
