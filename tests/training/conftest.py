from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner

import kernelglass
from kernelglass.cli import main


@dataclass
class Trained:
    model: kernelglass.LoadedModel
    output: str

    @property
    def report(self):
        return self.model.card["provenance"]["training"]


@pytest.fixture
def run_train(tmp_path, monkeypatch):
    """Takes a data frame or a file's text. The target is the column y, if there is one."""
    monkeypatch.chdir(tmp_path)

    def run(data, flags):
        text = data if isinstance(data, str) else data.to_csv(index=False)
        Path("data.csv").write_text(text)
        target = ["--target", "y"] if "y" in text.splitlines()[0].split(",") else []
        return CliRunner().invoke(main, ["train", "data.csv", "--name", "m", *target, *flags.split()])

    return run


@pytest.fixture
def train(run_train):
    def succeed(data, flags=""):
        result = run_train(data, flags)
        assert result.exit_code == 0, (result.output, result.exception)
        return Trained(kernelglass.load("models/m"), result.output)

    return succeed


@pytest.fixture
def refusal(run_train):
    def fail(data, flags=""):
        result = run_train(data, flags)
        assert isinstance(result.exception, SystemExit), (result.output, result.exception)
        assert not Path("models").exists()
        return result.stderr

    return fail
