"""What only a real server shows: chunks, broken connections, workers and signals."""

import errno
import json
import socket
import subprocess
from contextlib import ExitStack
from http.client import HTTPResponse
from pathlib import Path

import joblib
import pytest
from sklearn.svm import SVC

from tests.servers import PATIENCE_SECONDS, serving

pytestmark = pytest.mark.full

BODY = b'{"instances": [[3, 0]]}'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    joblib.dump(SVC(kernel="linear").fit([[0, 0], [2, 2]], ["no", "yes"]), folder / "tiny.joblib")
    return folder


@pytest.fixture(scope="module")
def server(folder):
    with serving(folder, "--max-body-bytes", "1000") as server:
        yield server


def begin_post(server, header):
    connection = socket.create_connection(("127.0.0.1", server.port), PATIENCE_SECONDS)
    connection.sendall(f"POST /predict HTTP/1.1\r\nHost: localhost\r\n{header}\r\n\r\n".encode())
    return connection


def reply_on(connection):
    with HTTPResponse(connection) as reply:
        reply.begin()
        return json.load(reply)


def test_the_body_limit_holds_for_chunks(server):
    def send(size):
        return server.post("/predict", data=iter([BODY, b" " * (size - len(BODY))])).json()

    assert send(1000)["predictions"] == ["yes"]
    assert send(1001)["code"] == "too_large"


@pytest.mark.parametrize(
    ("header", "body", "code"),
    [
        ("Content-Length: 100000000000", b"", "too_large"),
        ("Content-Length: 100", BODY, "unreadable_input"),
        ("Transfer-Encoding: chunked", b"zz\r\n", "unreadable_input"),
        ("Transfer-Encoding: chunked", b"ff\r\n" + BODY, "unreadable_input"),
        ("Accept: */*", b"", "unreadable_input"),
    ],
)
def test_a_body_that_breaks_off_is_refused(server, header, body, code):
    with begin_post(server, header) as connection:
        connection.sendall(body)
        connection.shutdown(socket.SHUT_WR)
        assert reply_on(connection)["code"] == code


@pytest.mark.parametrize(
    "lines",
    [
        b"GET / HTTP/1.1\r\nAuthorization Bearer sesame",
        b"GET / HTTP/1.1\r\nsesame",
        b"GET / HTTP/1.1\r\nAuthorization: Bearer\r\n sesame",
        b"GET / HTTP/1.1\r\nExpect: sesame",
        b"GET / HTTP/1.1\r\nTransfer-Encoding: sesame",
        b"GET http://[sesame HTTP/1.1",
        b"GET / sesame",
        b"Authorization: Bearer sesame",
    ],
)
def test_a_malformed_request_is_logged_without_its_text(server, lines):
    before = server.log.count("A malformed request from 127.0.0.1 was refused")
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE_SECONDS) as connection:
        connection.sendall(lines + b"\r\n\r\n")
        assert int(connection.recv(100).split()[1]) >= 400
    assert "sesame" not in server.log
    assert server.log.count("A malformed request from 127.0.0.1 was refused") == before + 1


def test_requests_that_arrive_together_keep_their_own_answers(server):
    bodies = [b'{"instances": [[-3, 0]]}', b'{"instances": [[+3, 0]]}', b'{"instances": [[ 3, 0]]}'] * 20
    with ExitStack() as stack:
        connections = [stack.enter_context(socket.create_connection(("127.0.0.1", server.port))) for _ in bodies]
        for number, (connection, body) in enumerate(zip(connections, bodies, strict=True)):
            head = f"POST /predict HTTP/1.1\r\nX-Request-ID: {number}\r\nContent-Length: {len(body)}\r\n\r\n"
            connection.sendall(head.encode() + body)
        for number, connection in enumerate(connections):
            connection.settimeout(PATIENCE_SECONDS)
            reply = stack.enter_context(HTTPResponse(connection))
            reply.begin()
            assert reply.headers["X-Request-ID"] == str(number)
            assert json.load(reply).get("predictions") == [["no"], None, ["yes"]][number % 3]  # +3 is not JSON


def refuses_connections(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) == errno.ECONNREFUSED


def test_sigterm_finishes_the_request_in_flight(folder):
    header = f"Content-Length: {len(BODY)}\r\nExpect: 100-continue"
    with serving(folder) as server:
        with begin_post(server, header) as connection:
            assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
            server.session.close()  # gunicorn would linger for this idle connection too.
            server.process.terminate()
            with pytest.raises(subprocess.TimeoutExpired):
                server.process.wait(0.3)
            server.wait_for(lambda: refuses_connections(server))
            connection.sendall(BODY)
            assert reply_on(connection)["predictions"] == ["yes"]
        assert server.process.wait(PATIENCE_SECONDS) == 0
        assert "Traceback" not in server.log


@pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="counts threads through /proc")
def test_the_parent_has_no_thread_to_lose_in_a_fork(server):
    assert len(list(Path(f"/proc/{server.process.pid}/task").iterdir())) == 1
