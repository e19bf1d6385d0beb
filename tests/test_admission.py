import itertools
import threading
import time
from contextlib import contextmanager

import pytest

from kernelglass.core import checkpoints
from kernelglass.core.checkpoints import ClientGoneError, checkpoint
from kernelglass.core.settings import Settings
from kernelglass.errors import DeadlineExceededError, OverloadedError
from kernelglass.service.budgets.admission import Admission, Lane
from tests.faults import FakeConnection, watched


@pytest.fixture
def admission():
    return Admission(Settings(threads=1, queue_length=0))


@pytest.fixture
def slow_machine(monkeypatch):
    """Its clocks gain a second at each reading."""
    monkeypatch.setattr(checkpoints, "monotonic", itertools.count().__next__)
    monkeypatch.setattr(checkpoints, "thread_time", itertools.count().__next__)


@contextmanager
def heavy_request_running(admission):
    began, may_end = threading.Event(), threading.Event()

    def compute():
        began.set()
        may_end.wait(30)

    thread = threading.Thread(target=admission.run, args=(compute,), kwargs={"heavy": True, "kind": "other"})
    thread.start()
    assert began.wait(30)
    try:
        yield
    finally:
        may_end.set()
        thread.join()


def work():
    for _ in range(5):
        checkpoint()
    return "done"


@contextmanager
def slot_in(lane):
    lane.enter()
    try:
        yield
    finally:
        lane.leave()


def test_a_full_heavy_lane_refuses_heavy_work_and_lets_light_work_pass(admission):
    with heavy_request_running(admission):
        assert admission.run(work, heavy=False, kind="a") == "done"
        with pytest.raises(OverloadedError):
            admission.run(work, heavy=True, kind="a")
    assert admission.run(work, heavy=True, kind="a") == "done"


def test_heavy_requests_and_the_first_light_one_of_a_kind_get_a_thread(admission):
    def gets_a_thread(heavy, kind):
        with watched(30, FakeConnection()) as connection:
            admission.run(list, heavy=heavy, kind=kind)
        return connection.threads > 0

    asked = [(False, "a"), (False, "a"), (True, "a"), (False, "b")]
    assert [gets_a_thread(*each) for each in asked] == [True, False, True, True]


def test_a_light_request_that_turns_out_slow_yields_and_needs_a_heavy_slot(admission, slow_machine):
    with heavy_request_running(admission), watched(1000, FakeConnection()), pytest.raises(OverloadedError):
        admission.run(work, heavy=False, kind="a")
    with watched(1000, FakeConnection()) as connection:
        assert admission.run(work, heavy=False, kind="a") == "done"
    assert connection.yields == 5
    assert admission.run(work, heavy=True, kind="a") == "done", "it gave the slot back"


def test_a_waiting_request_gets_its_turn_or_gives_up():
    patient, hasty, done = Lane(1, 1, seconds=30), Lane(1, 1, seconds=0.01), threading.Event()

    def wait():
        with slot_in(patient):
            done.set()

    with slot_in(patient):
        threading.Thread(target=wait).start()
        assert not done.wait(0.05)
    assert done.wait(30)
    with slot_in(hasty), pytest.raises(OverloadedError), slot_in(hasty):
        pass


@pytest.mark.parametrize(("seconds", "gone", "error"), [(1, False, DeadlineExceededError), (99, True, ClientGoneError)])
def test_a_waiting_request_is_stopped_and_leaves_the_queue(slow_machine, seconds, gone, error):
    lane = Lane(1, 1, seconds=30)
    with slot_in(lane):
        for _ in range(2):
            with watched(seconds, FakeConnection(gone)), pytest.raises(error), slot_in(lane):
                pass


def test_requests_that_wait_through_checkpoints_keep_their_order():
    lane, served, threads = Lane(1, 9, seconds=30), [], []

    def wait(number):
        with slot_in(lane):
            served.append(number)

    with slot_in(lane):
        for number in range(5):
            threads.append(threading.Thread(target=wait, args=(number,)))
            threads[-1].start()
            while len(lane._waiting) <= number:
                time.sleep(0.06)
    for thread in threads:
        thread.join()
    assert served == [0, 1, 2, 3, 4]
