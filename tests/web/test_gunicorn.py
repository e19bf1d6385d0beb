"""What web/server/ relies on in gunicorn, which promises none of it. Run this before widening the pin in pyproject."""

import ast
import inspect
import socket
import time
import tomllib
from pathlib import Path
from textwrap import dedent

import gunicorn
import pytest
from gunicorn import util
from gunicorn.config import Config
from gunicorn.http import wsgi
from gunicorn.http.errors import LimitRequestHeaders, ParseException
from gunicorn.workers.base import Worker
from gunicorn.workers.gthread import TConn, ThreadWorker
from packaging.requirements import Requirement

from kernelglass.web.server.connection import Capacity, Connection
from kernelglass.web.server.shortcuts import RememberingRequest, take_shortcuts
from kernelglass.web.server.worker import ConnectionWorker

ADDRESS = ("127.0.0.1", 1)
GET = b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"
CLASSES = {"Worker": Worker, "ThreadWorker": ThreadWorker, "TConn": TConn}
OVERRIDDEN = [name for name in vars(ConnectionWorker) if not name.startswith(("__", "_free_"))]
# A function of gunicorn's, an expression that it must hold, and what we need that for.
RELIED_ON = [
    ("Worker.init_process", "self.load_wsgi()", "to wrap the application"),
    ("ThreadWorker.handle_request", "self.wsgi(environ, resp.start_response)", "to reach the reply's force_close"),
    ("ThreadWorker.handle_request", "self.max_keepalived", "to keep some connections free for newcomers"),
    ("ThreadWorker.init_process", "self.get_thread_pool()", "to answer the connections in turn"),
    ("ThreadWorker.enqueue_req", "self.tpool.submit(self.handle, conn)", "to put deadlines on each connection"),
    ("ThreadWorker.enqueue_req", "fs.add_done_callback", "to hand a quiet connection back to the poller"),
    ("ThreadWorker.accept", "self.enqueue_req(conn)", "to set up a new connection"),
    ("ThreadWorker.run", "self.tpool.shutdown(wait=False)", "to let the threads end"),
    ("ThreadWorker.finish_request", "self.keepalived_conns.append(conn)", "to find the longest idle connections"),
    ("ThreadWorker.set_accept_enabled", "self.accept", "to survive running out of descriptors"),
    ("ThreadWorker.run", "self.set_accept_enabled(False)", "to refuse new connections when stopping"),
    ("ThreadWorker.run", "self.nr_conns < self.worker_connections", "to limit the connections"),
    ("ThreadWorker.run", "self.murder_keepalived()", "to notice that connections have run out"),
    ("ThreadWorker.murder_keepalived", "conn.timeout - now", "to close an idle connection early"),
    ("TConn.set_timeout", "time.monotonic() + self.cfg.keepalive", "to tell how long a connection has been idle"),
    ("ThreadWorker.handle", "errno.ECONNRESET", "to cut off a slow client without a traceback in the log"),
    ("Worker.handle_error", "LimitRequestHeaders", "to refuse endless headers with 431"),
]


@pytest.fixture
def ends():
    """A client's socket, and gunicorn's record of the other end, set up as our worker does it."""
    client, accepted = socket.socketpair()
    client.settimeout(30)
    conn = TConn(Config(), accepted, ADDRESS, ADDRESS)
    assert not conn.initialized, "TConn.initialized no longer marks a new connection"
    conn.sock = Connection(conn.sock, Capacity(2**20))
    conn.init()
    with client, conn.sock:
        yield client, conn


def exchange(conn):
    return wsgi.create(next(conn.parser), conn.sock, ADDRESS, ADDRESS, conn.cfg)


def test_gunicorn_is_held_to_the_minor_release_under_test():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    [allowed] = [each.specifier for each in map(Requirement, project["dependencies"]) if each.name == "gunicorn"]
    major, minor = gunicorn.version_info[:2]
    assert gunicorn.__version__ in allowed
    assert f"{major}.{minor + 1}" not in allowed


@pytest.mark.parametrize("name", OVERRIDDEN)
def test_an_overridden_method_is_still_there_with_the_same_parameters(name):
    assert hasattr(ThreadWorker, name), f"gunicorn's ThreadWorker no longer has {name}"
    theirs, ours = (list(inspect.signature(getattr(cls, name)).parameters) for cls in (ThreadWorker, ConnectionWorker))
    assert theirs == ours, f"gunicorn changed the parameters of ThreadWorker.{name}"


@pytest.mark.parametrize(("function", "expression", "purpose"), RELIED_ON, ids=[row[1] for row in RELIED_ON])
def test_gunicorn_still_uses_what_we_override_or_set(function, expression, purpose):
    owner, name = function.split(".")
    method = getattr(CLASSES[owner], name, None)
    assert method, f"gunicorn no longer has {function}. We need it {purpose}"
    found = {ast.unparse(node) for node in ast.walk(ast.parse(dedent(inspect.getsource(method))))}
    assert expression in found, f"gunicorn's {function} no longer has `{expression}`. We need it {purpose}"


def test_a_pipelined_request_waits_in_the_buffer_that_we_look_at(ends):
    client, conn = ends
    client.sendall(GET * 2)
    next(conn.parser)
    assert conn.parser.unreader.buf.getvalue() == GET, "gunicorn keeps what it has read ahead somewhere else"


def test_requests_are_read_through_our_recv(ends):
    client, conn = ends
    client.sendall(GET)
    conn.sock.header_bytes_left = 0
    with pytest.raises(LimitRequestHeaders):
        next(conn.parser)


def test_a_malformed_chunk_raises_an_error_that_we_catch(ends):
    client, conn = ends
    client.sendall(b"POST / HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n")
    _, environ = exchange(conn)
    assert environ["HTTP_TRANSFER_ENCODING"] == "chunked", "gunicorn no longer passes Transfer-Encoding on"
    with pytest.raises((ParseException, OSError)):
        environ["wsgi.input"].read(1)


@pytest.mark.parametrize("body", [b"", b"answer"])
def test_a_reply_is_written_through_our_sendall_and_can_be_made_the_last(ends, body):
    client, conn = ends
    client.sendall(GET)
    reply, environ = exchange(conn)
    assert environ["gunicorn.socket"] is conn.sock, "gunicorn.socket is no longer the connection's socket"
    reply.start_response("200 OK", [("Content-Length", str(len(body)))])
    reply.start_response.__self__.force_close()
    conn.sock.delay_next_write = True
    reply.send_headers()
    client.setblocking(False)
    with pytest.raises(BlockingIOError):
        client.recv(1)
    if body:
        reply.write(body)
    else:
        assert conn.sock.flush()
    headers, _, received = client.recv(2**16).partition(b"\r\n\r\n")
    assert b"Connection: close" in headers, "force_close no longer closes the connection"
    assert received == body


@pytest.mark.parametrize(("client_address", "scheme"), [("127.0.0.1", "https"), ("192.0.2.1", "http")])
def test_whether_the_client_is_a_proxy_is_remembered(ends, client_address, scheme):
    client, conn = ends
    conn.parser.mesg_class, conn.parser.source_addr = RememberingRequest, (client_address, 1)
    client.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\nX-Forwarded-Proto: https\r\n\r\n" * 2)
    assert [next(conn.parser).scheme for _ in range(2)] == [scheme] * 2
    assert conn.sock.from_proxy == (scheme == "https"), "gunicorn no longer calls _peer_is_trusted_proxy"


def test_the_remembered_date_moves_on(ends, monkeypatch):
    client, conn = ends
    monkeypatch.setattr(util, "http_date", util.http_date)  # so that it is put back
    take_shortcuts(conn.cfg)
    for now, date in [(59.9, "00:00:59"), (60.1, "00:01:00")]:
        monkeypatch.setattr(time, "time", lambda now=now: now)
        client.sendall(GET)
        reply, _ = exchange(conn)
        reply.start_response("204 No Content", [])
        assert f"Date: Thu, 01 Jan 1970 {date} GMT\r\n" in reply.default_headers()
