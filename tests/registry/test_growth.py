"""Opening a folder takes work in proportion to its models."""

import time
from itertools import count
from types import SimpleNamespace

from kernelglass.registry import watcher
from kernelglass.registry.compiling import compiler
from tests.registry.folders import model_bytes, put


def test_the_folder_is_not_scanned_again_for_each_model(models, new_registry, monkeypatch):
    content = model_bytes()
    for number in range(12):
        put(models / f"m{number}.joblib", content)
    # On this clock, each model takes most of a poll's time.
    slow_time = SimpleNamespace(monotonic=count(step=0.6 * watcher.POLL_SECONDS).__next__, time=time.time)
    monkeypatch.setattr(watcher, "time", slow_time)
    monkeypatch.setattr(compiler, "time", slow_time)
    scans, scan = [], watcher.scan
    monkeypatch.setattr(watcher, "scan", lambda *arguments: scans.append(1) or scan(*arguments))
    listing = new_registry().refresh().listing()
    assert [model["versions"][0]["state"] for model in listing] == ["ready"] * 12
    assert len(scans) <= 2
