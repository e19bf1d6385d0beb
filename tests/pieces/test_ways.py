"""Copy the files in: the model answers as its author's code does, or `kernelglass models` says what to do."""

import pytest

from kernelglass.service import inference
from tests.pieces.ways import all_ways

WAYS = all_ways()


def test_at_least_thirty_two_of_forty_need_nothing_more():
    assert len(WAYS) == 40
    assert sum(way.refusal is None for way in WAYS.values()) >= 32


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_a_way_of_saving(way, save, new_registry, run):
    save(way.files)
    if way.refusal:
        assert way.refusal in run("models").stderr
    snapshot = new_registry().refresh()
    if way.refusal and not snapshot.ready:
        return
    reply = inference.predict(snapshot.resolve("m"), way.rows, None)
    expected = way.answers.tolist()
    assert reply["predictions"] == (pytest.approx(expected, rel=1e-9) if way.answers.dtype == float else expected)
