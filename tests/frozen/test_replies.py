"""Today's code answers as the release did. With FROZEN_WORDING=1, its prose has to be the same too.

These are our own replies, so they show that nothing changed. That they are right is for tests/parity to show.
"""

import os

import pytest

from tests.frozen.replay import RECORDINGS, Replay, differences, recorded

TOPICS = sorted(RECORDINGS.glob("*.jsonl"))


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    return Replay(tmp_path_factory.mktemp("replay"))


@pytest.mark.parametrize("path", TOPICS, ids=lambda path: path.stem)
def test_every_recorded_field_has_its_recorded_value(replay, path):
    wording = os.environ.get("FROZEN_WORDING") == "1"
    found = [
        f"{path.name}:{line} {difference}"
        for line, exchange in enumerate(recorded(path), 1)
        for difference in differences(exchange["answer"], replay.answer(exchange["question"]), wording)
    ]
    assert not found, "\n".join(found)


def test_what_counts_as_a_difference():
    then = {"label": 1, "scores": [0.5], "summary": "Yes."}
    allowed = then | {"scores": [0.5 + 1e-13], "summary": "Indeed.", "new": 2}
    assert not list(differences(then, allowed))
    assert list(differences(then, allowed, wording=True)) == [".summary: was 'Yes.', is 'Indeed.'"]
    changes = {"label": [1.0, True, 2], "scores": [[0.5 + 1e-8], [0.5, 0.5], None], "summary": [None, ""]}
    for key, values in changes.items():
        assert all(list(differences(then, then | {key: value})) for value in values)
    assert list(differences(then, {"label": 1, "scores": [0.5]})) == [".summary: is gone"]
