"""Models with scikit-learn's answers, raw connections and the server's processes, for the tests of faults."""

import json
import re
import socket
from contextlib import contextmanager, suppress
from http.client import HTTPResponse
from pathlib import Path

import joblib
import numpy as np
import pytest
from sklearn.neighbors import KNeighborsRegressor

from kernelglass.core.checkpoints import Watch
from kernelglass.core.context import CONTEXT, Connection, RequestContext
from tests.servers import PATIENCE_SECONDS

needs_proc = pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="looks at processes through /proc")
QUERIES = np.random.default_rng(99).normal(size=(8, 40))


class FakeConnection(Connection):
    """Counts what a request asks of its server."""

    def __init__(self, gone=False):
        self.gone, self.threads, self.yields = gone, 0, 0

    def client_has_gone(self):
        return self.gone

    def run_in_thread(self, work):
        self.threads += 1
        return work()

    def yield_thread(self):
        self.yields += 1


@contextmanager
def watched(seconds, connection):
    """Make what follows a request with a deadline."""
    token = CONTEXT.set(RequestContext(watch=Watch(seconds, connection), connection=connection))
    try:
        yield connection
    finally:
        CONTEXT.reset(token)


def publish(folder, name, seed=0, rows=5000, p=2):
    """Write a kNN model, by default large enough to be mapped, and return scikit-learn's answers to QUERIES."""
    training = np.random.default_rng(seed).normal(size=(rows, 40))
    estimator = KNeighborsRegressor(p=p).fit(training, training[:, 0])
    folder.mkdir(exist_ok=True)
    joblib.dump(estimator, folder / ".draft")
    (folder / ".draft").replace(folder / f"{name}.joblib")
    return pytest.approx(estimator.predict(QUERIES).tolist())


def question(model):
    return json.dumps({"model": model, "instances": QUERIES.tolist()}).encode()


def head(length, path="/predict", *headers):
    return "\r\n".join(
        [f"POST {path} HTTP/1.1", "Host: localhost", f"Content-Length: {length}", *headers, "", ""]
    ).encode()


def connect(server, first=b""):
    connection = socket.create_connection(("127.0.0.1", server.port), PATIENCE_SECONDS)
    connection.sendall(first)
    return connection


def reply_on(connection):
    with HTTPResponse(connection) as reply:
        reply.begin()
        return json.load(reply)


def ask(server, model):
    """On a new connection, as a client that has just come."""
    with connect(server, head(len(question(model))) + question(model)) as connection:
        return reply_on(connection)


def read_to_end(connection):
    """All that comes until the server closes or resets the connection."""
    pieces = []
    with suppress(ConnectionResetError):
        while piece := connection.recv(2**20):
            pieces.append(piece)
    return b"".join(pieces)


def children(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):  # the thread has just ended
            found += map(int, listing.read_text().split())
    return found


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
