"""Commands, flags, settings, Python signatures, routes and the fields of requests and replies stay as released."""

import pytest

from tests.frozen.interface import LOCK, grow, todays_lines


def test_every_line_of_the_lock_is_still_true():
    locked = set(LOCK.read_text().splitlines())
    assert {line.split()[0] for line in locked} >= {"command", "variable", "model", "python", "route", "reply"}
    assert sorted(locked - todays_lines()) == []


def test_the_lock_only_grows(tmp_path):
    lock = tmp_path / "interface.lock"
    lock.write_text("b: default 1\n")
    grow(lock, {"a: new", "b: default 1"})
    with pytest.raises(SystemExit, match="b: default 1"):
        grow(lock, {"a: new", "b: default 2"})
    assert lock.read_text() == "a: new\nb: default 1\n"
