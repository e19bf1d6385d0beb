"""Talk to one chosen worker of a real server."""

import os
import re
import signal
from contextlib import contextmanager
from dataclasses import replace

import requests


def worker_ids(server, count):
    """The workers' process ids, which they give when they first log a model."""

    def logged():
        found = sorted({int(pid) for pid in re.findall(r"\[(\d+)\] \w+ Version \d+ of model", server.log)})
        return len(found) >= count and found

    return server.wait_for(logged)


@contextmanager
def paused(*pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)


@contextmanager
def connection_to(server, pid, pids):
    """The server as one worker shows it: only that one can accept the connection, which is then kept alive."""
    with requests.Session() as session:
        session.trust_env = False
        pinned = replace(server, session=session)
        with paused(*(other for other in pids if other != pid)):
            pinned.get("/health/live").raise_for_status()
        yield pinned
