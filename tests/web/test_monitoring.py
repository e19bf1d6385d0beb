import random
import re
import time
from pathlib import Path

import joblib
import pytest
from sklearn.svm import SVC

from kernelglass.core.settings import Settings
from kernelglass.registry import Registry
from kernelglass.service.inference import Inference
from kernelglass.web.app import build_app
from kernelglass.web.monitoring import metrics
from tests.scraping import total


@pytest.fixture
def client(client_with):
    return client_with(workers=1)


def test_requests_rows_latency_and_warnings_are_counted(client):
    client.post("/predict", json={"instances": [{"x0": 3, "x1": 0, "a": 1, "b": 1}] * 2 + [{"x0": 3, "x1": 0}]})
    client.post("/predict", json={"instances": [["many", 0]]})
    text, tiny = client.get("/metrics").text, {"model": "tiny", "version": "1"}
    for status in ("200", "422"):
        assert total(text, "requests_total", route="/predict", method="POST", status=status, **tiny) == 1
    assert total(text, "rows_total", route="/predict", **tiny) == 3
    assert total(text, "warnings_total", code="unknown_feature", **tiny) == 2
    assert total(text, "request_duration_seconds_bucket", le="30.0", **tiny) == 2
    assert total(text, "request_duration_seconds_count", **tiny) == 2
    assert total(text, "request_duration_seconds_sum", **tiny) > 0
    assert [total(text, "version_ready", model=name) for name in ("tiny", "broken")] == [1, 0]
    assert total(text, "version_broken") == total(text, "load_failures_total", model="broken") == 1
    manual = (Path(__file__).parents[2] / "docs" / "deploy.md").read_text()
    assert all(f"`{name}`" in manual for name in re.findall(r"# TYPE (\w+)", text))


def test_nothing_that_a_client_sends_becomes_a_label(client):
    for number in random.Random(0).sample(range(10**6), 10):
        word = f"ZZZ{number}"
        client.open("/predict", method=word)
        client.get(f"/{word}")
        client.get(f"/v2/models/{word}/versions/{number}")
        client.post("/predict", json={"model": word, "instances": []})
        client.post("/predict", json={"version": number + 2, "instances": []})
        client.post("/predict", json={"instances": [{"x0": 3, "x1": 0, word: 1}]})
    text = client.get("/metrics").text
    assert "ZZZ" not in text
    assert (total(text, "requests_total"), text.count("\nkernelglass_requests_total")) == (60, 5)


def test_old_versions_are_forgotten_and_each_failure_counts_once(tmp_path, monkeypatch):
    clock = [time.monotonic()]
    monkeypatch.setattr(metrics, "monotonic", lambda: clock[0])
    settings = Settings(models=tmp_path, cache_dir=tmp_path / ".cache", workers=1)
    registry = Registry(settings)
    client = build_app(Inference(registry, settings), settings).test_client()
    folder = tmp_path / "m" / "1"
    folder.mkdir(parents=True)
    joblib.dump(SVC().fit([[0], [1]], [0, 1]), folder / "model.joblib")
    for version in (1, 2, 3):
        folder = folder.rename(folder.with_name(str(version)))
        for toml in ("", "explain = 3"):
            (tmp_path / "m.toml").write_text(toml)
            registry.refresh()
            clock[0] += 100
            client.post("/predict", json={"instances": [[0]]})
            text = client.get("/metrics").text
    assert [total(text, "rows_total", version=version) for version in "123"] == [0, 2, 2]
    assert 'version="1"' not in text
    assert total(text, "load_failures_total") == 3


@pytest.mark.parametrize("path", ["/health/live", "/nowhere"])
def test_a_plain_request_id_is_echoed_and_any_other_replaced(client, path):
    def echo(sent):
        return client.get(path, environ_overrides={"HTTP_X_REQUEST_ID": sent}).headers["X-Request-ID"]

    assert echo("order-17.a") == "order-17.a"
    made = {echo(sent) for sent in ("", "a\n", "a\r\nb: c", "<b>", "=1+1", "é", "a" * 129)}
    assert len(made) == 7
    assert all(re.fullmatch("[0-9a-f]{32}", each) for each in made)
