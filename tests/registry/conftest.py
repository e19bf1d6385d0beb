import pickle
import subprocess
import time
from contextlib import suppress

import pytest

from kernelglass.core.settings import Settings
from kernelglass.errors import KernelglassError
from kernelglass.registry import Registry
from kernelglass.registry.compiling import compiler
from kernelglass.registry.compiling.cache import Cache
from kernelglass.registry.watcher import POLL_SECONDS, Watcher


@pytest.fixture
def models(tmp_path):
    (tmp_path / "models").mkdir()
    return tmp_path / "models"


@pytest.fixture
def new_registry(tmp_path, models):
    """Makes registries. They compile in a real child process only if the test also asks for `children`."""
    made = []

    def make(start=False, clock=time.monotonic, **options):
        """One that is started has a real watcher process."""
        settings = Settings(**{"models": models, "cache_dir": tmp_path / "cache"} | options)
        made.append(Registry(settings, clock))
        if start:
            made[-1].start()
        return made[-1]

    yield make
    for registry in made:
        registry.stop()


class SteppedWatcher(Watcher):
    """A server's watcher, on a clock that the test moves."""

    def __init__(self, settings, memory=None, now=1000.0):
        self.now = now
        super().__init__(settings, Cache.for_registry(settings.models, settings.cache_dir), lambda: self.now, memory)

    def run(self, seconds):
        """How many of its steps had anything to do."""
        active = 0
        for _ in range(round(seconds / POLL_SECONDS)):
            self.now += POLL_SECONDS
            active += self.step([])
        return active

    def until(self, condition):
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            self.run(POLL_SECONDS)
            with suppress(KernelglassError):
                if result := condition():
                    return result
        pytest.fail("it never happened")


@pytest.fixture
def new_watcher(tmp_path, models, new_registry):
    made = []

    def make(after=None, **options):
        """With `after`, it replaces that one as if it had died."""
        settings = Settings(**{"models": models, "cache_dir": tmp_path / "cache"} | options)
        inherited = (pickle.loads(pickle.dumps(after.memory)), after.now) if after else ()
        made.append(SteppedWatcher(settings, *inherited))
        return made[-1]

    yield make
    for watcher in made:
        watcher.stop()


@pytest.fixture
def children(monkeypatch, real_child):
    """Brings back real compiling processes, and lists those started so far."""
    monkeypatch.setattr(compiler, "_Child", real_child)
    started = []

    class Recorded(subprocess.Popen):
        def __init__(self, command, **options):
            super().__init__(command, **options)
            if "kernelglass.registry.compiling.child" in command:
                started.append(self)

    monkeypatch.setattr(subprocess, "Popen", Recorded)
    return started
