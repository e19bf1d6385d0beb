"""A signal leaves no draft behind."""

import os
import signal

import pytest
from sklearn.svm import SVC

import kernelglass
from kernelglass.offline.scoring.output_file import open_output


def write_output(folder):
    with open_output(folder / "out.csv", may_replace=lambda _: False, force=False) as write:
        write("a\n")


def publish(folder):
    kernelglass.publish(SVC().fit([[0], [1]], [0, 1]), "m", folder)


@pytest.fixture(params=[signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
def number(request, monkeypatch):
    """The signal, which arrives when a draft is flushed."""

    def interrupt(descriptor):
        assert signal.getsignal(request.param) != signal.SIG_DFL, "this would end the process on the spot"
        signal.raise_signal(request.param)

    monkeypatch.setattr(os, "fsync", interrupt)
    earlier = signal.signal(request.param, signal.SIG_DFL)
    yield request.param
    signal.signal(request.param, earlier)


@pytest.mark.parametrize("write", [write_output, publish])
def test_a_signal_removes_the_draft(tmp_path, number, write):
    with pytest.raises(SystemExit) as stopped:
        write(tmp_path)
    assert stopped.value.code == 128 + number
    assert {path.name for path in tmp_path.rglob("*")} <= {"m"}
    assert signal.getsignal(number) == signal.SIG_DFL


def test_an_ignored_signal_stays_ignored_as_under_nohup(tmp_path, number):
    signal.signal(number, signal.SIG_IGN)
    write_output(tmp_path)
    assert (tmp_path / "out.csv").read_text() == "a\n"
