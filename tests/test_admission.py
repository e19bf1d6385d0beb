import threading

import pytest

from kernelglass.admission import Admission, Lane
from kernelglass.errors import OverloadedError
from kernelglass.settings import Settings

HEAVY, LIGHT = (10**10, 10), (10**4, 10)


def test_a_full_heavy_lane_refuses_heavy_work_and_lets_light_work_pass():
    admission = Admission(Settings(threads=1, queue_length=0))
    with admission.lane_for(*HEAVY):
        with admission.lane_for(*LIGHT), pytest.raises(OverloadedError), admission.lane_for(*HEAVY):
            pass
        assert admission.lane_for(1, 10**6) is admission.lane_for(*HEAVY)


def test_a_waiting_request_gets_its_turn_or_gives_up():
    patient, hasty, done = Lane(1, 1, seconds=30), Lane(1, 1, seconds=0.01), threading.Event()

    def wait():
        with patient:
            done.set()

    with patient:
        threading.Thread(target=wait).start()
        assert not done.wait(0.05)
    assert done.wait(30)
    with hasty, pytest.raises(OverloadedError), hasty:
        pass
