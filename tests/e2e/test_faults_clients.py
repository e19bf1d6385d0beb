"""Clients that are slow, silent, too many or too large, against one real worker."""

import gzip
import json
import os
import re
import resource
import select
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
import pytest
import requests

from tests.faults import (
    ask,
    children,
    connect,
    head,
    needs_proc,
    peak_megabytes,
    publish,
    question,
    read_to_end,
    reply_on,
)
from tests.servers import PATIENCE_SECONDS, serving

pytestmark = [pytest.mark.full, needs_proc]
MIB = 2**20
LIVE = b"GET /health/live HTTP/1.1\r\nHost: localhost\r\n\r\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


@pytest.fixture(scope="module")
def expected(folder):
    publish(folder, "slow", rows=1000, p=3)
    return publish(folder, "near")


@contextmanager
def unharmed(folder, *flags, **options):
    limits = ["--max-predict-rows", "100000", "--max-work", str(10**13)]
    with serving(folder, *limits, *flags, **options) as server:
        processes = children(server.process.pid)
        yield server
        assert children(server.process.pid) == processes
        assert "Traceback" not in server.log


@pytest.fixture(scope="module")
def server(folder, expected):
    with unharmed(folder, "--threads", "1", "--queue-length", "1", "--cors-origins", "http://a.test") as server:
        yield server


@pytest.fixture(scope="module")
def hasty(folder, expected, tmp_path_factory):
    """A server with little patience, and with room for 64 connections."""
    site = tmp_path_factory.mktemp("site")
    (site / "sitecustomize.py").write_text("import resource\nresource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))")
    environment = {"PYTHONPATH": os.pathsep.join([str(site), *sys.path])}
    with unharmed(folder, "--stall-seconds", "1", "--deadline-seconds", "2", environment=environment) as server:
        yield server


@pytest.fixture
def descriptors():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 4096), limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def post(server, body, path="/predict", **headers):
    with requests.Session() as session:
        session.trust_env = False
        return session.post(server.url + path, body, headers=headers, timeout=PATIENCE_SECONDS)


def has_news(connection):
    waiting = select.poll()
    waiting.register(connection, select.POLLIN)
    return bool(waiting.poll(0))


def explanation(rows, *include):
    instances = np.random.default_rng(0).normal(size=(rows, 40)).tolist()
    return json.dumps({"model": "near", "instances": instances, "include": include}).encode()


def logged(server, request_id):
    """The request's line in the log, once it is there."""
    pattern = f'.*"request_id":"{request_id}".*\n'
    return json.loads(server.wait_for(lambda: re.search(pattern, server.log))[0])


def endless(request_id):
    """A heavy request that would take many seconds."""
    body = json.dumps({"model": "slow", "instances": [[1] * 40] * 100_000}).encode()
    return head(len(body), "/predict", f"X-Request-ID: {request_id}") + body


def test_slow_clients_hold_up_nobody(server, expected, descriptors):
    with ExitStack() as stack:

        def begin(first, count):
            return [stack.enter_context(connect(server, first)) for _ in range(count)]

        begin(b"", 100)
        begin(LIVE.replace(b"1.1", b"1.0"), 100)  # answered, and then they neither read nor close
        stalled = begin(LIVE[:20], 300) + begin(head(30 * MIB) + b"[", 100) + begin(head(100) + b"[", 200)
        assert server.get("/health/ready").ok
        assert ask(server, "near")["predictions"] == expected
        assert post(server, question("near") + b" " * 8 * MIB).json()["predictions"] == expected
        assert not has_news(stalled[-1]), "those answers came only once the slow clients had gone"


def test_clients_that_stall_or_trickle_are_cut_off_and_idle_ones_are_not(hasty, expected):
    with ExitStack() as stack:
        firsts = [b"", b"", LIVE[:20], head(100) + b"[", head(30 * MIB) + b"[", head(MIB)]
        idle, deaf, in_head, *in_body, trickle = [stack.enter_context(connect(hasty, first)) for first in firsts]
        # Replies that are more than the buffers between us hold, none of which is read.
        body = explanation(256, "features", "vectors")
        deaf.setblocking(False)
        unsent = (head(len(body), "/explain") + body) * 20

        def keep_sending():
            nonlocal unsent
            with suppress(OSError):
                trickle.send(b" ")
            with suppress(OSError):
                unsent = unsent[deaf.send(unsent) :]

        hung_up = select.poll()
        hung_up.register(deaf, select.POLLHUP)
        hasty.wait_for(lambda: keep_sending() or (has_news(trickle) and hung_up.poll(0)))
        assert read_to_end(in_head) == b""
        assert all("too slowly" in reply_on(connection)["detail"] for connection in in_body)
        idle.sendall(head(len(question("near"))) + question("near"))
        assert reply_on(idle)["predictions"] == expected


def test_more_connections_than_descriptors_shut_nobody_out(hasty, expected):
    with ExitStack() as stack:
        crowd = [stack.enter_context(connect(hasty, first)) for first in [b"", b"", b"", LIVE[:20]] * 25]
        assert ask(hasty, "near")["predictions"] == expected
        assert has_news(crowd[0]), "the longest idle connection makes way"


def test_the_deadline_stops_a_request_while_light_ones_pass(hasty, expected):
    with connect(hasty, endless("late")) as connection:
        assert ask(hasty, "near")["predictions"] == expected
        assert not has_news(connection)
        assert reply_on(connection)["code"] == "deadline_exceeded"


@pytest.mark.parametrize("pipelined", [b"", LIVE * 500], ids=["alone", "pipelined"])
def test_a_request_whose_client_has_gone_is_stopped(server, pipelined):
    request_id = f"gone-{len(pipelined)}"
    with connect(server, endless(request_id)) as connection:
        assert server.get("/health/live").ok
        connection.sendall(pipelined)
    assert logged(server, request_id)["stopped"] == "client_gone"


def test_pipelined_requests_are_answered_in_order(server, expected):
    requests_ = [head(len(question(name))) + question(name) for name in ("near", "absent", "near")]
    with connect(server, b"".join([LIVE, *requests_, LIVE.replace(b"1.1", b"1.0")])) as connection:
        statuses = re.findall(rb"HTTP/1\.\d (\d+)", read_to_end(connection))
    assert statuses == [b"200", b"200", b"404", b"200", b"200"]


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/predict", lambda: bytes(33 * MIB), 413),
        ("/predict", lambda: (bytes(MIB) for _ in range(40)), 413),
        ("/nowhere", lambda: bytes(8 * MIB), 404),
        ("/nowhere", lambda: iter([b"{}"]), 404),
    ],
)
def test_a_reply_before_the_end_of_the_body_arrives_and_says_that_it_is_the_last(server, expected, path, body, status):
    reply = server.post(path, data=body())
    assert (reply.status_code, reply.headers["Connection"]) == (status, "close")
    for whole in question("near"), iter([question("near")]):
        reply = server.post("/predict", data=whole)
        assert (reply.json()["predictions"], reply.headers["Connection"]) == (expected, "keep-alive")


def test_a_reply_without_a_body_arrives_and_the_connection_goes_on(server):
    with connect(server) as connection:
        for _ in range(2):
            connection.sendall(LIVE.replace(b"GET", b"HEAD"))
            assert re.fullmatch(rb"HTTP/1.1 200 .*keep-alive.*\r\n\r\n", connection.recv(2**16), re.DOTALL)


@pytest.mark.parametrize(
    ("query", "headers", "status"),
    [("?baseline=" + "1" * 5000, {}, 414), ("", {"Cookie": "a" * 9000}, 431), ("", {"SCRIPT_NAME": "/else"}, 400)],
    ids=["address", "header", "script-name"],
)
def test_a_fault_in_the_head_is_an_error_like_any_other(server, query, headers, status):
    request_id = f"head-{status}"
    reply = server.post("/explain" + query, headers={"X-Request-ID": request_id, "Origin": "http://a.test", **headers})
    assert (reply.status_code, reply.json()["status"], logged(server, request_id)["status"]) == (status,) * 3
    assert reply.headers["Content-Type"] == "application/problem+json"
    assert reply.headers["Access-Control-Allow-Origin"] == "http://a.test"
    assert f'status="{status}"' in server.get("/metrics").text


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"GET /" + b"a" * 100_000, 414),
        (LIVE[:-2] + b"X: %b\r\n" % (b"a" * 8000) * 12, 431),
        (LIVE[:-2] + b"X: a\r\n" * 101 + b"\r\n", 431),
        (LIVE[:-2] + b"Authorization Bearer hunter2\r\n\r\n", 400),
    ],
    ids=["endless-address", "endless-headers", "many-headers", "malformed"],
)
def test_what_cannot_be_parsed_is_refused_and_quoted_nowhere(server, sent, status):
    with connect(server, sent) as connection:
        problem = reply_on(connection)
    assert problem["status"] == status
    server.wait_for(lambda: f'"route":"other","status":{status}' in server.log)
    assert "hunter2" not in problem["detail"] + server.log


def test_many_huge_bodies_at_once_stay_under_a_memory_cap(server, expected):
    [worker] = children(server.process.pid)
    before, size = peak_megabytes(worker), 30 * MIB
    lists, nested, objects = b"[" + b"[]," * (size // 3) + b"[]]", b"[" * size, b'{"":' * (size // 4)
    packed = gzip.compress(lists, 1)
    sends = [
        lambda: post(server, lists),
        lambda: post(server, nested),
        lambda: post(server, objects),
        lambda: post(server, (bytes(MIB) for _ in range(40))),
        lambda: post(server, packed, "/v2/models/near/infer", **{"Content-Encoding": "gzip"}),
    ]
    assert [send().status_code for send in sends] == [413] * 5
    with ThreadPoolExecutor(30) as pool:
        assert {reply.status_code for reply in pool.map(lambda send: send(), sends * 6)} <= {413, 503}
    assert peak_megabytes(worker) - before < 400  # they come to 900 MB as sent, and one list of lists to 800 parsed
    assert ask(server, "near")["predictions"] == expected


def test_stalled_uploads_give_up_their_room(server, expected):
    large = question("near") + b" " * 8 * MIB
    with ExitStack() as stack:
        for _ in range(10):  # the newcomer may overtake the last bytes of an upload, which is then the one refused
            stack.close()
            stalled = [stack.enter_context(connect(server, head(32 * MIB) + bytes(31 * MIB))) for _ in range(2)]
            time.sleep(0.2)
            if not (refusal := post(server, large)).ok:
                break
        assert (refusal.json()["code"], refusal.headers["Retry-After"]) == ("overloaded", "1")
        assert post(server, question("near") + b" " * (MIB // 2)).json()["predictions"] == expected
        server.wait_for(lambda: post(server, large).ok)
        assert any(map(has_news, stalled))


def test_a_reply_that_is_cut_off_is_logged_as_such(server):
    body = explanation(256, "features", "vectors")
    with socket.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)  # which keeps the server's buffer small too
        connection.connect(("127.0.0.1", server.port))
        connection.sendall(head(len(body), "/explain", "X-Request-ID: left") + body)
        assert connection.recv(1)
    assert logged(server, "left")["cut_off"] is True
    assert post(server, body, "/explain", **{"X-Request-ID": "stayed"}).ok
    assert "cut_off" not in logged(server, "stayed")


def test_overload_is_refused_while_health_checks_and_light_requests_pass(server, expected):
    body = explanation(16, "features", "vectors", "attributions")
    with ExitStack() as stack:
        heavy = [stack.enter_context(connect(server, head(len(body), "/explain") + body[:-1])) for _ in range(12)]
        for connection in heavy:
            connection.sendall(body[-1:])
        assert server.get("/health/ready").ok
        assert ask(server, "near")["predictions"] == expected
        for connection in heavy:
            connection.shutdown(socket.SHUT_WR)
        replies = [read_to_end(connection) for connection in heavy]
    assert {reply[9:12] for reply in replies} == {b"200", b"503"}
    assert all(b"Retry-After: 1" in reply and b"overloaded" in reply for reply in replies if reply[9:12] == b"503")
