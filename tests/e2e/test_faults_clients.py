"""Clients that are slow, silent, too many or too large, against one real worker."""

import gzip
import json
import re
import resource
import select
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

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

pytestmark = needs_proc
MIB = 2**20
LIVE = b"GET /health/live HTTP/1.1\r\nHost: localhost\r\n\r\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


@pytest.fixture(scope="module")
def expected(folder):
    return publish(folder, "near")


@pytest.fixture(scope="module")
def server(folder, expected):
    with serving(folder, "--threads", "1", "--queue-length", "1") as server:
        workers = children(server.process.pid)
        yield server
        assert children(server.process.pid) == workers
        assert "Traceback" not in server.log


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


def test_slow_clients_hold_up_nobody_and_are_cut_off(server, expected, descriptors):
    with ExitStack() as stack:

        def begin(first, count=1):
            return [stack.enter_context(connect(server, first)) for _ in range(count)]

        # Replies to more requests than the buffers between us hold, none of which is read.
        body, asked = explanation(1, "features", "vectors"), 3000
        [deaf] = begin(b"")
        deaf.settimeout(1)
        with suppress(TimeoutError):
            for _ in range(asked):
                deaf.sendall(head(len(body), "/explain") + body)
        deaf.settimeout(PATIENCE_SECONDS)
        idle = begin(b"", 100)
        begin(LIVE.replace(b"1.1", b"1.0"), 100)  # answered, and then they neither read nor close
        in_head, in_body = begin(LIVE[:20], 300), begin(head(30 * MIB) + b"[", 300)
        [trickle] = begin(head(MIB))

        assert server.get("/health/ready").ok
        assert ask(server, "near")["predictions"] == expected
        assert post(server, question("near") + b" " * 8 * MIB).json()["predictions"] == expected
        assert not has_news(in_body[-1]), "those answers came only once the slow clients had gone"

        for _ in range(5 * PATIENCE_SECONDS):
            with suppress(ConnectionError):
                trickle.sendall(b" ")
            time.sleep(0.2)
            if has_news(trickle):
                break
        assert has_news(trickle)
        assert {read_to_end(connection) for connection in in_head} == {b""}
        assert all("too slowly" in reply_on(connection)["detail"] for connection in in_body)
        hung_up = select.poll()
        hung_up.register(deaf, select.POLLHUP)
        server.wait_for(lambda: hung_up.poll(0))
        idle[0].sendall(head(len(question("near"))) + question("near"))
        assert reply_on(idle[0])["predictions"] == expected


def test_more_connections_than_descriptors_shut_nobody_out(folder, expected, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import resource\nresource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))"
    )
    with serving(folder, environment={"PYTHONPATH": str(tmp_path)}) as server, ExitStack() as stack:
        workers = children(server.process.pid)
        crowd = [stack.enter_context(connect(server, first)) for first in [b"", LIVE[:20]] * 70]
        assert ask(server, "near")["predictions"] == expected
        assert has_news(crowd[0]), "the longest idle connection makes way"
        assert children(server.process.pid) == workers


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


def test_endless_headers_are_refused(server):
    assert server.get("/health/live", headers={f"X-{n}": "x" * 8000 for n in range(12)}).status_code == 431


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

    def logged(name):
        return [json.loads(line) for line in server.log.splitlines() if f'"request_id":"{name}"' in line]

    with socket.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)  # which keeps the server's buffer small too
        connection.connect(("127.0.0.1", server.port))
        connection.sendall(head(len(body), "/explain", "X-Request-ID: left") + body)
        assert connection.recv(1)
    assert server.wait_for(lambda: logged("left"))[0]["cut_off"] is True
    assert post(server, body, "/explain", **{"X-Request-ID": "stayed"}).ok
    assert "cut_off" not in server.wait_for(lambda: logged("stayed"))[0]


def test_overload_is_refused_while_health_checks_and_light_requests_pass(server, expected):
    body = explanation(256, "features", "vectors", "attributions")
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
