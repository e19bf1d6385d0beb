import subprocess
import time

import pytest

from kernelglass.core.settings import Settings
from kernelglass.registry import Registry, watch
from kernelglass.registry.compiling import child, compiler
from kernelglass.registry.shared import Shared


class InProcessChild:
    """Does the compiling process's work without the second that an interpreter takes to start."""

    def __init__(self, cache, limits):
        self.cache, self.memory_bytes = cache, limits[1]

    def compile(self, source, is_wanted):
        return child._answer({"path": str(source.path), "stamp": source.stamp}, self.cache, self.memory_bytes)

    def close(self):
        pass


@pytest.fixture
def models(tmp_path):
    (tmp_path / "models").mkdir()
    return tmp_path / "models"


@pytest.fixture
def new_registry(tmp_path, models, monkeypatch, request):
    """Makes registries. They compile in a real child process only if the test also asks for `children`."""
    if "children" not in request.fixturenames:
        monkeypatch.setattr(compiler, "_Child", InProcessChild)
    monkeypatch.setattr(watch, "_BUSY_SECONDS", 0.01)
    monkeypatch.setattr(watch, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(watch, "SWEEP_SECONDS", 0.05)
    made, shared = [], Shared()

    def make(start=False, clock=None, **options):
        """Those that are started or given a clock are workers of one server."""
        settings = Settings(**{"models": models, "cache_dir": tmp_path / "cache"} | options)
        made.append(Registry(settings, shared if start or clock else None, clock or time.monotonic))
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
            if "kernelglass.registry.compiling.child" in command:
                started.append(self)

    monkeypatch.setattr(subprocess, "Popen", Recorded)
    return started
