"""Whatever happens to the server or its database under load, each 200 has its record, exactly once."""

import itertools
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
import requests
from sklearn.linear_model import LogisticRegression

import kernelglass
from tests.faults import children, needs_proc
from tests.oracles import blobs
from tests.postgres import PASSWORD, postgres, postgres_url  # noqa: F401
from tests.registry.workers import paused, worker_ids
from tests.servers import PATIENCE_SECONDS, serving

pytestmark = [pytest.mark.full, needs_proc]

ROWS, LABELS, _ = blobs(rows=60, width=3)
MODEL = LogisticRegression().fit(ROWS, LABELS)
EXPECTED = MODEL.predict(ROWS).tolist()
CALLERS = 6
MOST_REQUESTS = 20_000


class Load:
    """Callers that send a request again, under its first id, until it is answered."""

    def __init__(self, server, pool):
        self.server = server
        self.answered = []  # the caller's id, the record and the prediction of each row of each 200
        self.refusals = []
        self._is_over = threading.Event()
        self._numbers = itertools.count()
        self._callers = [pool.submit(self._keep_asking) for _ in range(CALLERS)]

    def goes_on(self):
        enough = len(self.answered) + 100
        self.server.wait_for(lambda: len(self.answered) >= enough)

    def finish(self):
        self._is_over.set()
        for caller in self._callers:
            caller.result()

    def _keep_asking(self):
        with requests.Session() as session:
            session.trust_env = False
            while not self._is_over.is_set() and (number := next(self._numbers)) < MOST_REQUESTS:
                self._ask_until_answered(session, number)

    def _ask_until_answered(self, session, number):
        rows = [(number + offset) % len(ROWS) for offset in range(1 + number % 3)]
        ids = [f"{number}-{row}" for row in rows]
        body = {"model": "credit", "instances": ROWS[rows].tolist(), "ids": ids}
        headers = {"X-Request-ID": f"order-{number}"}
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                reply = session.post(f"{self.server.url}/predict", json=body, headers=headers, timeout=PATIENCE_SECONDS)
                if reply.ok:
                    self.answered += list(zip(ids, reply.json()["records"], (EXPECTED[r] for r in rows), strict=True))
                    return
                assert reply.status_code == 503, reply.text
                self.refusals.append(reply.text)
            time.sleep(0.05)
        pytest.fail(f"Request {number} was never answered.")


@contextmanager
def load_on(server):
    with ThreadPoolExecutor(CALLERS) as pool:
        load = Load(server, pool)
        try:
            yield load
        finally:
            load.finish()


def recorded(server):
    found, place = [], {}
    while True:
        page = server.get("/models/credit/records", params=place).json()
        found += [(record["id"], record["record"], record["prediction"]) for record in page["records"]]
        if page["next"] is None:
            return sorted(found)
        place = {"after": page["next"]}


def ask(server, model):
    return server.post("/predict", {"model": model, "instances": ROWS.tolist()})


def only_the_recording_model_is_refused(server):
    refused = ask(server, "credit")
    assert (refused.status_code, refused.json()["code"]) == (503, "records_unavailable")
    assert "Retry-After" in refused.headers
    assert ask(server, "other").json()["predictions"] == EXPECTED
    assert server.get("/health/ready").ok


@pytest.fixture
def models(tmp_path):
    folder = tmp_path / "models"
    for name in ("credit", "other"):
        kernelglass.publish(MODEL, name, folder)
    (folder / "credit.toml").write_text("record = true\n")
    return folder


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_killed_workers_and_a_killed_server_lose_no_record_and_double_none(models, tmp_path, database, request):
    variables = {"KERNELGLASS_CACHE_DIR": str(tmp_path / "cache")}
    if database == "postgres":
        variables["KERNELGLASS_DATABASE"] = request.getfixturevalue("postgres_url")
    with serving(models, workers=2, environment=variables) as first, load_on(first) as load:
        load.goes_on()
        for _ in range(3):
            os.kill(worker_ids(first, 2)[0], signal.SIGKILL)
            load.goes_on()
        os.killpg(first.process.pid, signal.SIGKILL)
        with serving(models, workers=2, environment=variables) as second:
            load.server = second
            load.goes_on()
            load.finish()
            assert recorded(second) == sorted(load.answered)


def test_a_full_disk_refuses_answers_until_there_is_room(models, small_disk):
    filler = small_disk / "filler"
    with serving(models, "--database", f"sqlite:///{small_disk}/records.db", workers=2) as server:
        with load_on(server) as load:
            load.goes_on()
            with suppress(OSError):
                filler.write_bytes(bytes(16 * 2**20))
            server.wait_for(lambda: len(load.refusals) > 5 * CALLERS)
            only_the_recording_model_is_refused(server)
            filler.unlink()
            load.goes_on()
        assert recorded(server) == sorted(load.answered)


def test_recording_resumes_whenever_postgresql_is_back(models, postgres, postgres_url):  # noqa: F811
    postgres.stop()
    with serving(models, workers=2, environment={"KERNELGLASS_DATABASE": postgres_url}) as server:
        with load_on(server) as load:
            only_the_recording_model_is_refused(server)
            for mode in ("fast", "immediate"):
                postgres.start()
                load.goes_on()
                postgres.stop(mode)
                only_the_recording_model_is_refused(server)
            postgres.start()
            load.goes_on()
        assert recorded(server) == sorted(load.answered)
        assert PASSWORD not in server.log + "".join(load.refusals)


def test_a_frozen_postgresql_holds_no_request_for_ever(models, postgres, postgres_url):  # noqa: F811
    with serving(models, "--deadline-seconds", "2", "--database", postgres_url) as server:
        with load_on(server) as load:
            load.goes_on()
            with paused(postgres.pid), paused(*children(postgres.pid)):
                server.wait_for(lambda: len(load.refusals) > 5 * CALLERS)
                only_the_recording_model_is_refused(server)
            load.goes_on()
        assert recorded(server) == sorted(load.answered)
