"""Requests that are stopped: what the client is told, what is counted, and how a client that has gone is known."""

import itertools
import select
import socket

import joblib
import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import kernelglass
from kernelglass.core import checkpoints
from kernelglass.errors import DeadlineExceededError
from kernelglass.service.budgets.admission import STEP_ASIDE
from kernelglass.service.inference import ExplainOptions, Inference
from kernelglass.web.posts import GONE_KEY
from kernelglass.web.server.connection import Capacity, Connection
from tests.faults import read_to_end

FLOWER = [5.0, 3.0, 1.5, 0.2]
BODY = {"model": "iris-svm", "instances": [FLOWER] * 8}
REPLY = b"HTTP/1.1 200 OK\r\n\r\n"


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
    assert checkpoints.WATCH.get() is None


def test_a_client_that_has_gone_is_counted_as_such(client, slow_machine):
    assert client.post("/predict", json=BODY, environ_overrides={GONE_KEY: lambda: True}).status_code == 499
    assert client.post("/predict", json=BODY, environ_overrides={GONE_KEY: lambda: False}).status_code == 200
    assert stopped(client) == ['kernelglass_stopped_total{model="iris-svm",reason="client_gone",version="1"} 1.0']


def test_a_token_pattern_that_backtracks_is_stopped_at_the_deadline(tmp_path):
    pipeline = make_pipeline(TfidfVectorizer(token_pattern=r"(?:a|aa)+b"), SVC()).fit(["ab", "aab"], [0, 1])
    joblib.dump(pipeline, tmp_path / "model.joblib")
    model, token = kernelglass.load(tmp_path / "model.joblib"), checkpoints.WATCH.set(checkpoints.Watch(0.05))
    try:
        with pytest.raises(DeadlineExceededError):
            model.predict(["a" * 10**6 + " b"])  # its own time-out would be 12 seconds
    finally:
        checkpoints.WATCH.reset(token)


@pytest.fixture
def ends():
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as peer,
        Connection(listener.accept()[0], Capacity(1)) as connection,
    ):
        yield peer, connection


def await_event(connection, event):
    waiting = select.poll()
    waiting.register(connection, event)
    assert waiting.poll(30_000)


def test_a_client_that_has_closed_has_gone(ends):
    peer, connection = ends
    assert not connection.client_has_gone()
    peer.close()
    await_event(connection, select.POLLIN)
    if not connection.client_has_gone():
        await_event(connection, select.POLLERR)
        assert connection.client_has_gone()


def test_a_client_that_has_only_finished_sending_gets_its_reply_unchanged(ends):
    peer, connection = ends
    peer.shutdown(socket.SHUT_WR)
    await_event(connection, select.POLLIN)
    for _ in range(10):
        connection._next_probe = 0
        assert not connection.client_has_gone()
    connection.sendall(REPLY)
    connection.close()
    assert read_to_end(peer) == REPLY


def test_a_pipelined_request_is_left_unread(ends):
    peer, connection = ends
    peer.sendall(b"GET")
    await_event(connection, select.POLLIN)
    assert not connection.client_has_gone()
    assert connection.recv(9) == b"GET"


@pytest.fixture
def is_heavy(web_registry, tmp_path):
    def ask(estimator, instances, **options):
        joblib.dump(estimator, tmp_path / "model.joblib")
        served, steps = kernelglass.load(tmp_path / "model.joblib")._served, []
        token = STEP_ASIDE.set(lambda: steps.append(None))
        Inference(*web_registry).explain(served, instances, ExplainOptions(**options))
        STEP_ASIDE.reset(token)
        return bool(steps)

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
