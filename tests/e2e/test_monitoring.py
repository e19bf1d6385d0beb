"""Keys, metrics and the request log on real gunicorn."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import joblib
import pytest
from sklearn.svm import SVC

from tests.faults import needs_proc
from tests.registry.workers import connection_to, worker_ids
from tests.scraping import total
from tests.servers import PATIENCE_SECONDS, clean_environment, serving

pytestmark = pytest.mark.full

BODY = {"model": "tiny", "instances": [{"x0": 1.2345678, "x1": 0, "private": "text"}]}


@pytest.fixture
def models(tmp_path):
    joblib.dump(SVC().fit([[0, 0], [2, 2]], [0, 1]), tmp_path / "tiny.joblib")
    (tmp_path / "broken.joblib").write_text("not a model")
    return tmp_path


@needs_proc
def test_sums_cover_all_workers_and_outlive_them(models):
    with serving(models, "--request-log", "off", workers=2) as server:
        workers = worker_ids(server, 2)
        for worker in workers:
            with connection_to(server, worker, workers) as pinned:
                assert all(pinned.post("/predict", BODY).ok for _ in range(10))
        server.session.close()
        server.session.headers["Connection"] = "close"
        server.wait_for(lambda: total(server.get("/metrics").text, "rows_total") == 20)
        for worker in workers:
            os.kill(worker, signal.SIGTERM)
        server.wait_for(lambda: set(worker_ids(server, 2)).isdisjoint(workers))
        text = server.get("/metrics").text
        assert (total(text, "rows_total"), total(text, "load_failures_total")) == (20, 1)
        assert "request_id" not in server.log


def test_each_request_gets_one_line_with_nothing_private(models):
    with serving(models, environment={"KERNELGLASS_API_KEYS": "sesame"}) as server:
        reply = server.post("/predict?include=scores", BODY, headers={"X-Request-ID": "mine"})
        refused = server.post("/predict", BODY, headers={"Authorization": "Bearer barley"})
        server.stop()
        lines = [json.loads(line) for line in server.log.splitlines() if line.startswith("{")]
        assert not re.search("sesame|barley|private|2345678|scores|no API key", server.log)
    first, second = (line for line in lines if line["route"] == "/predict")
    expected = {"request_id": "mine", "status": 200, "model": "tiny", "version": 1, "digest": reply.json()["digest"]}
    assert first == first | expected | {"rows": 1, "warnings": {"unknown_feature": 1}}
    assert (first["key"], second["key"]) == ("variable-line-1", None)
    assert (second["request_id"], second["status"]) == (refused.headers["X-Request-ID"], 401)


@pytest.mark.parametrize("stdout", ["full", "broken", "closed"])
def test_replies_and_stopping_do_not_depend_on_standard_output(models, stdout):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with suppress(BlockingIOError):
        while True:
            os.write(writer, b"." * 4096)
    os.set_blocking(writer, True)
    with open(reader) as reading, open(writer, "w"):
        if stdout == "broken":
            reading.close()
        options = {"preexec_fn": lambda: os.close(1)} if stdout == "closed" else {}
        with serving(models, stdout=writer, **options) as server:
            assert all(server.post("/predict", BODY).ok for _ in range(20))
            assert total(server.get("/metrics").text, "rows_total") == 20
            assert server.stop() == 0
            assert not re.search("Traceback|SIGKILL", server.log)


@pytest.mark.parametrize("flags", [["--api-keys-file", os.devnull], ["--api-keys=sesame"]])
def test_the_server_does_not_start_open_by_mistake(models, flags):
    command = [sys.executable, "-m", "kernelglass", "serve", "--port", "0", "--models", models, *flags]
    environment = clean_environment(KERNELGLASS_CACHE_DIR=str(models / ".cache"))
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert done.returncode != 0
    assert "--api-keys-file" in done.stderr
    assert not re.search("Traceback|sesame|Serving", done.stderr)
