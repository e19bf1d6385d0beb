import itertools
import threading
import time

import pytest

from kernelglass.core import checkpoints
from kernelglass.core.checkpoints import WATCH, ClientGoneError, Watch, checkpoint
from kernelglass.core.settings import Settings
from kernelglass.errors import DeadlineExceededError, OverloadedError
from kernelglass.service.budgets.admission import Admission, Lane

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


@pytest.fixture
def watch(monkeypatch):
    """Sets a watch whose clocks gain a second at each reading."""
    monkeypatch.setattr(checkpoints, "monotonic", itertools.count().__next__)
    monkeypatch.setattr(checkpoints, "thread_time", itertools.count().__next__)
    yield lambda *arguments: WATCH.set(Watch(*arguments))
    WATCH.set(None)


def work():
    for _ in range(5):
        checkpoint()


def test_a_light_request_that_turns_out_slow_moves_to_the_heavy_lane(watch):
    admission = Admission(Settings(threads=1, queue_length=0, queue_seconds=0))
    watch(1000)
    with admission.lane_for(*LIGHT):
        work()
        with admission.lane_for(*LIGHT), pytest.raises(OverloadedError), admission.lane_for(*HEAVY):
            pass
    with admission.lane_for(*HEAVY):
        with pytest.raises(OverloadedError), admission.lane_for(*LIGHT):
            work()
        with admission.lane_for(*LIGHT):
            pass


@pytest.mark.parametrize(("seconds", "gone", "error"), [(1, False, DeadlineExceededError), (99, True, ClientGoneError)])
def test_a_waiting_request_is_stopped_and_leaves_the_queue(watch, seconds, gone, error):
    lane = Lane(1, 1, seconds=30)
    with lane:
        for _ in range(2):
            watch(seconds, lambda: gone)
            with pytest.raises(error), lane:
                pass


def test_requests_that_wait_through_checkpoints_keep_their_order():
    lane, served, threads = Lane(1, 9, seconds=30), [], []

    def wait(number):
        with lane:
            served.append(number)

    with lane:
        for number in range(5):
            threads.append(threading.Thread(target=wait, args=(number,)))
            threads[-1].start()
            while len(lane._waiting) <= number:
                time.sleep(0.06)
    for thread in threads:
        thread.join()
    assert served == [0, 1, 2, 3, 4]
