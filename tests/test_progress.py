"""Long work names its stage on a terminal, and prints nothing anywhere else."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, suppress

import pytest
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from kernelglass.cli import main


@pytest.fixture
def on_terminal(monkeypatch):
    """Runs some work with a real terminal as standard error, and gives what was drawn."""
    monkeypatch.setenv("TERM", "xterm")

    def read_all(screen):
        drawn = b""
        with suppress(OSError):  # as Linux reports the end
            while block := os.read(screen, 65536):
                drawn += block
        os.close(screen)
        return drawn.decode()

    def run(work):
        screen, device = os.openpty()
        with ThreadPoolExecutor(1) as reader:
            drawn = reader.submit(read_all, screen)
            with open(device, "w", encoding="utf-8") as terminal, redirect_stderr(terminal):
                work()
                assert sys.stderr is terminal
            return drawn.result()

    return run


def test_publish_shows_its_stage_only_on_a_terminal(on_terminal, tmp_path, capfd, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")  # which makes rich take a pipe for a terminal
    X, y = load_iris(return_X_y=True)
    tree = DecisionTreeClassifier(random_state=0).fit(X, y)
    assert "Writing the version" in on_terminal(lambda: kernelglass.publish(tree, "iris", tmp_path, data=X))
    kernelglass.publish(tree, "iris", tmp_path, data=X)
    assert capfd.readouterr() == ("", "")


def test_commands_keep_their_results_on_standard_output(on_terminal, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    load_iris(as_frame=True).frame.to_csv("iris.csv", index=False)

    def drawn_by(command):
        return on_terminal(lambda: main(command.split(), standalone_mode=False))

    drawn = drawn_by("train iris.csv --target target --name iris --kind tree")
    assert "Reading the data" in drawn
    assert "Published" not in drawn
    assert "Published iris" in capsys.readouterr().out
    assert "150 rows" in drawn_by("predict iris iris.csv")
    assert len(capsys.readouterr().out.splitlines()) == 151
