"""The order in which a worker answers its connections, on socket pairs. Each request is one letter."""

import socket
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from kernelglass.core.settings import Settings
from kernelglass.service.budgets.admission import Admission, Lane
from kernelglass.web.server import rota
from kernelglass.web.server.connection import Capacity, Connection


@pytest.fixture
def connect():
    """Gives a client's socket and the outcome of its connection. `answer` gets each request and the server's end."""
    turns = rota.Rota(50)

    def connect(answer, sent=b""):
        client, accepted = socket.socketpair()
        stack.enter_context(client).settimeout(30)
        client.sendall(sent)

        def handle(conn):
            if request := conn.sock.recv(1):
                answer(request, conn.sock)
                conn.sock.sendall(request)
            return bool(request)

        sock = stack.enter_context(Connection(accepted, Capacity(2**20)))
        return client, turns.submit(handle, SimpleNamespace(sock=sock))

    with ExitStack() as stack:
        yield connect
        turns.shutdown(wait=True)


@pytest.fixture
def no_time_limits(monkeypatch):
    monkeypatch.setattr(rota, "_TURN_SECONDS", 3600)
    monkeypatch.setattr(rota, "_ROUND_SECONDS", 3600)


def test_busy_connections_get_one_answer_each_in_turn_from_one_thread(no_time_limits, connect):
    order, threads, all_there = [], set(), threading.Event()

    def answer(request, sock):
        all_there.wait(30)
        order.append(request)
        threads.add(threading.get_ident())

    outcomes = [connect(answer, letter * 20)[1] for letter in (b"a", b"b", b"c")]
    all_there.set()
    assert [outcome.result(30) for outcome in outcomes] == [True] * 3
    assert (len(order), len(threads)) == (60, 1)
    assert all(len(set(order[start : start + 3])) == 3 for start in range(1, 55))


@pytest.mark.parametrize("cause", ["heavy work", "a full lane", "a slow client"])
def test_a_request_that_is_known_to_take_long_holds_up_no_other(no_time_limits, connect, cause):
    began, full = threading.Event(), Lane(1, 1, 30, brief=True)

    def slowly(request, sock):
        began.set()
        if cause == "a slow client":
            sock.recv(1)
        elif cause == "a full lane":
            with full:
                pass
        else:
            with Admission(Settings()).lane_for(10**12, 1):
                done.wait(60)

    done = threading.Event()
    with full:
        slow, outcome = connect(slowly, b"s")
        began.wait(30)
        assert connect(lambda *_: None, b"q")[0].recv(1) == b"q"
        assert not outcome.done()
    done.set()
    if cause == "a slow client":
        slow.sendall(b"!")
    assert slow.recv(1) == b"s"


def test_requests_that_turn_out_slow_run_side_by_side_and_their_connections_go_on(connect):
    together = threading.Barrier(10, timeout=30)
    clients = [connect(lambda *_: together.wait(), b"12")[0] for _ in range(10)]
    assert [client.recv(1) + client.recv(1) for client in clients] == [b"12"] * 10


def test_the_outcome_says_whether_the_connection_paused_closed_or_failed(connect):
    (_, paused), (client, closed), (_, failed) = connect(print), connect(print), connect(lambda *_: 1 / 0, b"x")
    client.close()
    assert (paused.result(30), closed.result(30)) == (True, False)
    assert isinstance(failed.exception(30), ZeroDivisionError)
    assert connect(lambda *_: None, b"q")[0].recv(1) == b"q"
