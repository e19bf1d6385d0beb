"""`kernelglass.create_app`, in Flask's test client, mounted in another app, and under plain gunicorn."""

import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urljoin

import joblib
import pytest
import requests
from flask import Flask, request
from sklearn.svm import SVC
from werkzeug.middleware.dispatcher import DispatcherMiddleware

import kernelglass
from kernelglass.errors import SettingsError
from tests.servers import PATIENCE_SECONDS

ROW = {"model": "tiny", "instances": [[3, 0]]}
KEY = {"Authorization": "Bearer sesame"}


def save(folder, name):
    # A worked example: w = (0.5, 0.5) and b = -1, so [3, 0] is "yes".
    joblib.dump(SVC(kernel="linear", C=1000).fit([[0, 0], [2, 2]], ["no", "yes"]), folder / f"{name}.joblib")


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    save(models, "tiny")
    return {"models": str(models), "cache_dir": str(tmp_path_factory.mktemp("cache")), "request_log": False}


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def predictions_counted(metrics):
    lines = [line for line in metrics.splitlines() if line.startswith("kernelglass_rows_total")]
    return sum(float(line.split()[-1]) for line in lines)


def test_the_first_request_is_answered_and_a_hook_may_read_its_body(folders, monkeypatch):
    monkeypatch.setenv("KERNELGLASS_MAX_PREDICT_ROWS", "1")
    monkeypatch.setenv("KERNELGLASS_MODELS", "elsewhere")
    app, seen = kernelglass.create_app(**folders), []
    app.before_request(lambda: seen.append(request.get_json()))
    client = app.test_client()
    assert client.post("/predict", json=ROW).json["predictions"] == ["yes"]
    assert seen == [ROW]
    assert client.post("/predict", json={"instances": [[3, 0]] * 2}).json["max_rows"] == 1


def test_mounted_under_a_prefix(folders):
    outer = Flask("outer")
    inner = kernelglass.create_app(**folders, api_keys=["other", "sesame"])
    outer.wsgi_app = DispatcherMiddleware(outer.wsgi_app, {"/ml": inner})
    client = outer.test_client()
    assert client.post("/ml/predict", json=ROW).status_code == 401
    assert client.post("/ml/predict", json=ROW, headers=KEY).json["predictions"] == ["yes"]
    assert predictions_counted(client.get("/ml/metrics", headers=KEY).text) == 1

    assert client.get("/ml").location == "http://localhost/ml/"
    for link in client.get("/ml/").json["links"].values():
        assert client.get(urljoin("/ml/", link), headers=KEY).status_code == 200
    [server] = client.get("/ml/openapi.json").json["servers"]
    assert urljoin("/ml/openapi.json", server["url"]) == "/ml/"

    models = Path(folders["models"])
    save(models, "later")
    wait_until(lambda: client.post("/ml/predict", json=ROW | {"model": "later"}, headers=KEY).status_code == 200)
    (models / "later.joblib").unlink()


def test_without_keys_it_answers_only_this_machine(folders):
    def status(address, host="localhost", **settings):
        client = kernelglass.create_app(**folders, **settings).test_client()
        return client.get("/models", headers={"Host": host}, environ_base={"REMOTE_ADDR": address}).status_code

    assert status("192.0.2.7") == 401
    assert status("192.0.2.7", open=True) == 200
    assert status("::ffff:127.0.0.1", host="evil.example.com") == 421


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"api_key": "sesame"}, "Did you mean api_keys"),
        ({"api_keys": []}, "is empty"),
        ({"api_keys": b"sesame"}, "expected text"),
        ({"max_predict_rows": 0}, "at least 1"),
        ({"open": "perhaps"}, "true or false"),
        ({"models": "nowhere"}, "does not exist"),
        ({"cors_origins": "*"}, "any web site"),
    ],
)
def test_a_wrong_setting_is_refused(folders, settings, advice):
    with pytest.raises(SettingsError, match=advice):
        kernelglass.create_app(**folders | settings)


@pytest.mark.full
@pytest.mark.parametrize("flags", [[], ["--preload"]])
def test_plain_gunicorns_workers_all_answer_and_count_together(folders, flags):
    factory = f"kernelglass:create_app({', '.join(f'{name}={value!r}' for name, value in folders.items())})"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, descriptor = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
        # Each worker is replaced after 12 requests, so several must have answered.
        options = ["--workers=2", "--max-requests=12", f"--bind=fd://{descriptor}", "--no-control-socket", *flags]
        server = subprocess.Popen([sys.executable, "-m", "gunicorn", *options, factory], pass_fds=[descriptor])
    try:
        with ThreadPoolExecutor(2) as pool:
            replies = list(pool.map(lambda _: requests.post(f"{url}/predict", json=ROW, timeout=60), range(14)))
        assert [reply.json()["predictions"] for reply in replies] == [["yes"]] * 14
        wait_until(lambda: predictions_counted(requests.get(f"{url}/metrics", timeout=60).text) == 14)
    finally:
        server.terminate()
        server.wait()
