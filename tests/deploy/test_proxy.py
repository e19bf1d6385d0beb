"""Two real servers behind nginx. Like containers, they share a port and differ in address."""

import json
import os
import re
import signal
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

import joblib
import pytest
import requests
from sklearn.svm import SVC

from tests.deploy.proxy import CONFIGURATION, find_nginx, free_port, proxying
from tests.faults import read_to_end
from tests.oracles import blobs
from tests.servers import PATIENCE_SECONDS, serving

pytestmark = pytest.mark.full

ROWS, LABELS, _ = blobs(rows=60, width=3)
SVM = SVC().fit(ROWS, LABELS)
BODY, EXPECTED = {"instances": ROWS.tolist()}, SVM.predict(ROWS).tolist()
STEADY, OTHER = "127.0.0.1", "127.0.0.2"
CLIENTS = 4


@pytest.fixture(scope="module")
def replica(tmp_path_factory):
    find_nginx()
    models, cache = tmp_path_factory.mktemp("models"), tmp_path_factory.mktemp("cache")
    joblib.dump(SVM, models / "svm.joblib")
    port = free_port()
    return lambda host: serving(models, "--host", host, "--port", str(port), "--cache-dir", str(cache))


@pytest.fixture(scope="module")
def steady(replica):
    with replica(STEADY) as server:
        yield server


def post(url, **options):
    with requests.Session() as session:
        session.trust_env = False
        return session.post(f"{url}/predict", timeout=PATIENCE_SECONDS, **options)


@contextmanager
def load_on(url):
    """Gives a list that grows by the predictions of each reply, or by what went wrong."""
    outcomes, done = [], threading.Event()

    def keep_asking():
        while not done.is_set() and len(outcomes) < 20_000:
            try:
                reply = post(url, json=BODY)
                outcomes.append(reply.json().get("predictions", reply.text))
            except requests.RequestException as error:
                outcomes.append(error)

    with ThreadPoolExecutor(CLIENTS) as pool:
        for _ in range(CLIENTS):
            pool.submit(keep_asking)
        try:
            yield outcomes
        finally:
            done.set()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL], ids=lambda stop: stop.name)
def test_no_request_fails_when_a_replica_stops_under_load(replica, steady, stop, capfd):
    with replica(OTHER) as doomed, proxying([STEADY, OTHER], steady.port) as url, load_on(url) as outcomes:
        doomed.wait_for(lambda: doomed.log.count("/predict") >= 20)
        # Docker sends SIGTERM to the first process, while SIGKILL ends the whole container.
        (os.kill if stop == signal.SIGTERM else os.killpg)(doomed.process.pid, stop)
        doomed.session.close()
        doomed.process.wait(PATIENCE_SECONDS)
        enough = len(outcomes) + 60
        steady.wait_for(lambda: len(outcomes) >= enough)
    assert [outcome for outcome in outcomes if outcome != EXPECTED] == []
    assert f"http://{OTHER}:" in capfd.readouterr().err  # nginx did try the dead one


def test_without_a_replica_the_answer_is_503_until_a_new_one_is_found(steady):
    addresses = [OTHER, "127.0.0.3"]
    with proxying(addresses, steady.port) as url:
        reply = post(url, json=BODY)
        assert (reply.status_code, reply.json()["code"], reply.headers["Retry-After"]) == (503, "not_ready", "2")
        addresses[:] = [STEADY]
        assert steady.wait_for(lambda: post(url, json=BODY)).json()["predictions"] == EXPECTED


def test_bodies_up_to_the_limit_pass(steady):
    body, headers = json.dumps(BODY).encode().ljust(32 * 2**20), {"Content-Type": "application/json"}
    with proxying([STEADY], steady.port) as url:
        assert post(url, data=body, headers=headers).json()["predictions"] == EXPECTED
        refused = post(url, data=body + b" ", headers=headers)
    assert (refused.status_code, refused.json()["code"]) == (413, "too_large")
    assert refused.headers["Content-Type"] == "application/problem+json"


def test_the_request_id_reaches_the_log_and_comes_back(steady):
    with proxying([STEADY], steady.port) as url:
        assert post(url, json=BODY, headers={"X-Request-ID": "order-17"}).headers["X-Request-ID"] == "order-17"
        made = post(url, json=BODY).headers["X-Request-ID"]
    steady.wait_for(lambda: "order-17" in steady.log and made in steady.log)


@contextmanager
def stand_ins(addresses, port, behave):
    """Replicas that take a request and then `behave`. Gives a list of the requests' first bytes."""
    asked = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            asked.append(self.request.recv(2**16).decode())
            behave(self.request)

    with ExitStack() as stack:
        for address in addresses:
            server = stack.enter_context(socketserver.TCPServer((address, port), Handler))
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            stack.callback(server.shutdown)
        yield asked


def test_a_hung_replica_is_passed_over(steady):
    addresses, sooner = ["127.0.0.3", STEADY], {"proxy_read_timeout 55s;": "proxy_read_timeout 1s;"}
    assert "proxy_next_upstream_timeout" not in CONFIGURATION.read_text()  # it could end before the read time-out
    with stand_ins(addresses[:1], steady.port, read_to_end) as asked, proxying(addresses, steady.port, sooner) as url:
        for _ in range(40):  # nginx begins at any address
            assert post(url, json=BODY).json()["predictions"] == EXPECTED
            if asked:
                break
    assert asked


@pytest.mark.parametrize(
    ("said", "status", "tries"),
    [(b"", 500, 2), (b"HTTP/1.1 422 Unprocessable Entity\r\nContent-Length: 0\r\n\r\n", 422, 1)],
    ids=["crash", "deadline"],
)
def test_a_request_that_ends_badly_does_not_reach_every_replica(said, status, tries):
    addresses, port = [f"127.0.0.{last}" for last in range(3, 7)], free_port()
    with stand_ins(addresses, port, lambda peer: peer.sendall(said)) as asked, proxying(addresses, port) as url:
        assert post(url, json={}).status_code == status
    assert len(asked) == tries


@pytest.mark.parametrize("sent", [None, "order-17", "order 17", "7" * 129], ids=["none", "plain", "space", "long"])
def test_both_tries_have_one_id_that_the_server_takes(steady, sent):
    addresses, port = ["127.0.0.3", "127.0.0.4"], free_port()
    with stand_ins(addresses, port, lambda peer: None) as asked, proxying(addresses, port) as url:
        post(url, json={}, headers={"X-Request-ID": sent})
    first, second = (re.search(r"X-Request-ID: (.*)\r", request)[1] for request in asked)
    assert first == second
    assert post(steady.url, json=BODY, headers={"X-Request-ID": first}).headers["X-Request-ID"] == first


def test_the_replica_sees_the_host_that_the_caller_named(steady):
    with proxying([STEADY], steady.port) as url:
        assert post(url, json=BODY, headers={"Host": "site.example"}).json()["code"] == "unknown_host"


@pytest.mark.parametrize(
    ("path", "size", "passes"),
    [("/models/m/versions", 2**30, True), ("/models/m/versions", 2**30 + 1, False), ("/predict", 2**30, False)],
)
def test_only_a_push_may_be_large_and_it_is_passed_on_as_it_comes(path, size, passes):
    port, refusal = free_port(), b"HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n"

    def refuse(peer):
        peer.sendall(refusal)
        read_to_end(peer)

    with (
        stand_ins([OTHER], port, refuse),
        proxying([OTHER], port) as url,
        closing(HTTPConnection(url.removeprefix("http://"), timeout=PATIENCE_SECONDS)) as connection,
    ):
        connection.request("POST", path, b"only the start", {"Content-Length": str(size)})
        assert connection.getresponse().status == (401 if passes else 413)
