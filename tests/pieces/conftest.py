import pytest
from click.testing import CliRunner

from kernelglass.cli import main
from tests.registry.conftest import models, new_registry

__all__ = ["models", "new_registry"]


@pytest.fixture
def save(models):
    def write(files):
        for name, content in files.items():
            (models / name).parent.mkdir(parents=True, exist_ok=True)
            (models / name).write_bytes(content)

    return write


@pytest.fixture
def run(models, new_registry, monkeypatch):
    monkeypatch.chdir(models.parent)
    monkeypatch.setenv("KERNELGLASS_CACHE_DIR", str(models.parent / "cache"))
    return lambda *words: CliRunner().invoke(main, words, catch_exceptions=False)
