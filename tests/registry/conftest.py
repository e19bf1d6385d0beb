import subprocess

import pytest

from kernelglass.registry import Registry, watch
from kernelglass.settings import Settings


@pytest.fixture
def models(tmp_path):
    (tmp_path / "models").mkdir()
    return tmp_path / "models"


@pytest.fixture
def new_registry(tmp_path, models, monkeypatch):
    monkeypatch.setattr(watch, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(watch, "SWEEP_SECONDS", 0.05)
    made = []

    def make(start=False, **options):
        made.append(Registry(Settings(**{"models": models, "cache_dir": tmp_path / "cache"} | options)))
        if start:
            made[-1].start()
        return made[-1]

    yield make
    for registry in made:
        registry.stop()


@pytest.fixture
def children(monkeypatch):
    """The compiling processes started so far."""
    started = []

    class Recorded(subprocess.Popen):
        def __init__(self, command, **options):
            super().__init__(command, **options)
            if "kernelglass.registry.child" in command:
                started.append(self)

    monkeypatch.setattr(subprocess, "Popen", Recorded)
    return started
