"""Talk to one chosen worker of a real server."""

import os
import signal
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import requests


def _processes():
    """The id, the parent's id and the command line of each that runs."""
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, parent = (folder / "stat").read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                yield int(folder.name), int(parent), (folder / "cmdline").read_bytes().decode(errors="replace")


def worker_ids(server, count):
    """The process ids of the live workers, once there are that many."""

    def started():
        found = sorted(pid for pid, parent, _ in _processes() if parent == server.process.pid)
        return len(found) >= count and found

    return server.wait_for(started)


def watcher_ids(models):
    return [pid for pid, _, command in _processes() if "watcher_process" in command and f"\0{models}\0" in command]


def watcher_id(models):
    (pid,) = watcher_ids(models)
    return pid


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
