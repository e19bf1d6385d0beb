"""One thread answers the busy connections in turn, and is replaced as soon as a request would hold up the others.

A thread for each connection would be simpler, but threads pass the GIL around at every read and write, in no order.
That makes small requests slower, and leaves some waiting several times as long as the rest.
"""

import os
import select
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from kernelglass.service.budgets.admission import STEP_ASIDE

_TURN_SECONDS = 0.01  # a request that takes between one and two of these is left to finish on its own
_ROUND_SECONDS = 0.05  # after which those still in line get a thread each, and queue in the lanes of `Admission`
_QUIET_SECONDS = 0.2


@dataclass(slots=True)
class _Seat:
    answer: Callable[[Any], bool]
    conn: Any
    outcome: Future[bool] = field(default_factory=Future)
    quiet_since: float = 0.0


class Rota:
    """Stands in for gunicorn's pool of threads. The thread whose turn it is to answer is the leader."""

    def __init__(self, most_connections: int) -> None:
        self._threads = ThreadPoolExecutor(most_connections + 2)
        self._arrivals: list[_Seat] = []
        self._arriving = threading.Lock()
        self._led = threading.Event()
        self._bell, self._bell_pull = os.pipe()
        os.set_blocking(self._bell_pull, False)
        # Held by whoever may change the rest: the leader between requests, or the one who replaces it during one.
        self._turn = threading.Lock()
        self._turn.acquire()
        self._line: deque[_Seat] = deque()
        self._round_ends = 0.0
        self._quiet: dict[int, _Seat] = {}  # by descriptor, the longest quiet first
        self._poll = select.poll()
        self._poll.register(self._bell, select.POLLIN)
        threading.Thread(target=self._watch, name="kernelglass-rota", daemon=True).start()

    def submit(self, answer: Callable[[Any], bool], conn: Any) -> Future[bool]:
        """Call `answer` for each request. The result is False once that is, or True once the client pauses."""
        seat = _Seat(answer, conn)
        self._arrive(seat)
        return seat.outcome

    def shutdown(self, wait: bool) -> None:
        self._threads.shutdown(wait)

    def _arrive(self, seat: _Seat) -> None:
        with self._arriving:
            self._arrivals.append(seat)
            if self._led.is_set():
                with suppress(BlockingIOError):
                    os.write(self._bell_pull, b"!")
            else:
                self._led.set()
                self._start(self._lead)

    def _start(self, work: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # Either we are stopping, or the work waits for one of the threads that there are.
            self._threads.submit(work)

    def _lead(self) -> None:
        while self._line or self._form_line():
            if time.monotonic() > self._round_ends:
                self._disperse()
                continue
            seat = self._line.popleft()
            turn = self._turn = threading.Lock()
            STEP_ASIDE.set(partial(self._replace_leader, turn))
            stays = _answer(seat)
            if not turn.acquire(blocking=False):
                if stays:
                    self._arrive(seat)
                return
            if stays:
                self._seat(seat)

    def _form_line(self) -> bool:
        """Wait until some connections have a request. False if none is left, which ends the leader's work."""
        while not self._line:
            with self._arriving:
                arrivals, self._arrivals = self._arrivals, []
                if not (arrivals or self._quiet):
                    self._led.clear()
                    return False
            for seat in arrivals:
                self._seat(seat)
            for descriptor, _ in self._poll.poll(_QUIET_SECONDS * 1000):
                if descriptor == self._bell:
                    os.read(self._bell, 4096)
                else:
                    self._line.append(self._unseat(descriptor))
            long_ago = time.monotonic() - _QUIET_SECONDS
            while self._quiet and self._quiet[first := next(iter(self._quiet))].quiet_since <= long_ago:
                self._unseat(first).outcome.set_result(True)
        self._round_ends = time.monotonic() + _ROUND_SECONDS
        return True

    def _seat(self, seat: _Seat) -> None:
        seat.quiet_since, descriptor = time.monotonic(), seat.conn.sock.fileno()
        self._quiet[descriptor] = seat
        self._poll.register(descriptor, select.POLLIN)

    def _unseat(self, descriptor: int) -> _Seat:
        self._poll.unregister(descriptor)
        return self._quiet.pop(descriptor)

    def _replace_leader(self, turn: threading.Lock, *, overdue: bool = False) -> None:
        """Does nothing if that turn has ended, or if its leader has been replaced already."""
        if turn.acquire(blocking=False):
            if overdue:  # The next may be as slow, and the last in line must not wait for each to be found out.
                self._round_ends = 0.0
            self._start(self._lead)

    def _disperse(self) -> None:
        """Starting many threads takes a while, so the leader has it done and goes on to those who come next."""
        line, self._line = self._line, deque()
        if line:
            self._start(partial(self._start_each, line))

    def _start_each(self, line: deque[_Seat]) -> None:
        for seat in line:
            self._start(partial(self._answer_apart, seat))

    def _answer_apart(self, seat: _Seat) -> None:
        if _answer(seat):
            self._arrive(seat)

    def _watch(self) -> None:
        while self._led.wait():
            turn = self._turn
            time.sleep(_TURN_SECONDS)
            self._replace_leader(turn, overdue=True)


def _answer(seat: _Seat) -> bool:
    """Whether the connection stays open."""
    try:
        if seat.answer(seat.conn):
            return True
        seat.outcome.set_result(False)
    except BaseException as error:  # as a pool of threads would: gunicorn then closes the connection
        seat.outcome.set_exception(error)
    return False
