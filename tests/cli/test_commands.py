import socket
import subprocess
import sys

import joblib
import pytest
from click.testing import CliRunner
from sklearn.neighbors import KNeighborsRegressor

from kernelglass.cli import main
from tests.servers import PATIENCE_SECONDS, clean_environment


@pytest.fixture
def run(tmp_path):
    def run(*arguments, **variables):
        environment = clean_environment(KERNELGLASS_CACHE_DIR=str(tmp_path / "cache"), COLUMNS="120", **variables)
        command = [sys.executable, "-m", "kernelglass", *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=PATIENCE_SECONDS
        )

    return run


@pytest.fixture
def list_models(tmp_path, monkeypatch):
    """`kernelglass models`, in this process."""
    monkeypatch.chdir(tmp_path)
    return lambda **variables: CliRunner().invoke(main, ["models", "--cache-dir", "cache"], env=variables)


def only_error(result):
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    return line


def test_help_imports_nothing_heavy(run):
    result = run("serve", "--help", PYTHONPROFILEIMPORTTIME="1")
    assert "--default-model" in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert imported & {"click", "numpy", "flask", "rich", "gunicorn"} == {"click"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["serve"], '"models" does not exist'),
        (["models", "--models", "no\nwhere"], r'"no\nwhere" does not exist'),
        (["serve", "--models", __file__], "is a file"),
        (["serve", "--demo", "--models", "."], "Give one of them"),
        (["serve", "--demo", "--port", "http"], "--port: expected a whole number"),
    ],
)
def test_a_mistake_is_one_line(run, arguments, message):
    assert message in only_error(run(*arguments))


def test_a_port_in_use_is_one_line(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} on 127.0.0.1 is in use" in only_error(run("serve", "--demo", "--port", str(port)))


def test_models_lists_each_version_and_fails_on_a_broken_one(run, list_models, tmp_path):
    folder = tmp_path / "models"
    folder.mkdir()
    joblib.dump(KNeighborsRegressor(1).fit([[0, 1], [1, 0]], [0, 1]), folder / "rent.joblib")
    sound = list_models()
    assert (sound.exit_code, sound.stderr) == (0, "")
    assert sound.stdout.splitlines()[-1].split() == ["rent", "1", "ready", "knn", "regression", "2"]

    (folder / "[red]old\x1b[2J.pkl").write_text("not a model")
    broken = run("models")
    assert broken.returncode == 1
    assert "rent" in broken.stdout
    assert r"[red]old\x1b[2J" in broken.stdout
    assert r"[red]old\x1b[2J, version 1: " in broken.stderr


def test_an_empty_folder_and_a_misspelt_variable_get_advice(list_models, tmp_path):
    (tmp_path / "models").mkdir()
    result = list_models(KERNELGLASS_MODEL="elsewhere")
    assert result.exit_code == 0
    assert "No models" in result.stdout
    assert "Did you mean KERNELGLASS_MODELS?" in result.stderr
