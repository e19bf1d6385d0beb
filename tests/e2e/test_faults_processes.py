"""Workers, compiling children and the cache come to harm under a real server."""

import json
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection

import pytest

from tests.faults import ask, children, connect, head, needs_proc, publish, question, read_to_end, reply_on
from tests.registry.workers import paused, watcher_id, worker_ids
from tests.servers import PATIENCE_SECONDS, serving

pytestmark = [pytest.mark.full, needs_proc]


def in_flight(server, model):
    """A request that a worker has begun, and whose body is still to come."""
    connection = connect(server, head(len(question(model)), "/predict", "Expect: 100-continue"))
    assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    return connection


def finish(connection, model):
    connection.sendall(question(model))
    return reply_on(connection)["predictions"]


def recovers(server, model, expected):
    """Until the right answer comes, every reply must be a clear 503."""
    answer = server.wait_for(lambda: (reply := ask(server, model)).get("status") not in (404, 503) and reply)
    return answer["predictions"] == expected


def failure_of(server, model):
    return server.wait_for(lambda: (reply := ask(server, model)).get("code") == "model_failed" and reply["detail"])


def test_a_killed_worker_loses_only_its_own_requests_and_sigterm_loses_none(tmp_path):
    expected = publish(tmp_path, "near")
    with serving(tmp_path, workers=2) as server, ExitStack() as stack:
        victim, survivor = worker_ids(server, 2)
        with paused(survivor):
            lost = stack.enter_context(in_flight(server, "near"))
        with paused(victim):
            kept = stack.enter_context(in_flight(server, "near"))
        os.kill(victim, signal.SIGKILL)
        assert read_to_end(lost) == b""
        assert finish(kept, "near") == expected
        assert [ask(server, "near")["predictions"] for _ in range(20)] == [expected] * 20
        with paused(survivor):  # so that only a new worker can answer
            assert ask(server, "near")["predictions"] == expected

        begun = [stack.enter_context(in_flight(server, "near")) for _ in range(10)]
        server.session.close()
        server.process.terminate()
        server.wait_for(lambda: read_to_end(kept) == b"")  # a stopping worker closes its idle connections
        assert [finish(connection, "near") for connection in begun] == [expected] * 10
        stack.close()
        assert server.process.wait(PATIENCE_SECONDS) == 0


def test_sighup_and_sigterm_lose_no_request_of_busy_clients(tmp_path):
    expected = publish(tmp_path, "near", rows=100)
    answers = []

    def keep_asking(server):
        """On one connection for as long as the server allows, until it refuses a new one."""
        with closing(HTTPConnection("127.0.0.1", server.port, PATIENCE_SECONDS)) as connection:
            while True:
                try:
                    connection.request("POST", "/predict", question("near"))
                except ConnectionRefusedError:
                    return
                answers.append(json.load(connection.getresponse())["predictions"])

    with ThreadPoolExecutor() as pool, serving(tmp_path) as server:
        [old_worker] = worker_ids(server, 1)
        clients = [pool.submit(keep_asking, server) for _ in range(4)]
        server.wait_for(lambda: len(answers) > 20)
        server.process.send_signal(signal.SIGHUP)
        server.wait_for(lambda: old_worker not in children(server.process.pid))
        so_far = len(answers)
        server.wait_for(lambda: len(answers) > so_far + 20)
        assert server.stop() == 0
        for client in clients:
            client.result()
    assert all(answer == expected for answer in answers)


def test_a_deleted_or_damaged_cache_and_a_killed_child_are_got_over(tmp_path):
    models, cache = tmp_path / "models", tmp_path / "cache"
    expected = publish(models, "near")
    with serving(models, "--cache-dir", str(cache)) as server:
        [worker] = children(server.process.pid)
        watcher = watcher_id(models)
        assert ask(server, "near")["predictions"] == expected
        mapped = max(cache.glob("*/entries/*/*"), key=lambda file: file.stat().st_size)
        with mapped.open("r+b") as file:
            file.seek(4096)
            file.write(bytes(2**20))
        assert ask(server, "near")["predictions"] == expected
        assert "missing or damaged" in server.log

        server.wait_for(lambda: not children(watcher))
        later = publish(models, "later", seed=1)
        os.kill(server.wait_for(lambda: children(watcher))[0], signal.SIGKILL)
        assert "killed by signal 9" in failure_of(server, "later")
        assert ask(server, "near")["predictions"] == expected
        assert recovers(server, "later", later)
        assert children(server.process.pid) == [worker]

        shutil.rmtree(cache, ignore_errors=True)
        assert ask(server, "near")["predictions"] == expected

        # A new worker finds nothing to map, and its requests wait until there is.
        os.kill(worker, signal.SIGKILL)
        server.wait_for(lambda: worker not in children(server.process.pid))
        assert ask(server, "near")["predictions"] == expected
        assert ask(server, "later")["predictions"] == later


def test_a_full_disk_is_reported_and_got_over(tmp_path, small_disk):
    models, filler = tmp_path / "models", small_disk / "filler"
    expected = publish(models, "near")
    with serving(models, "--cache-dir", str(small_disk / "cache")) as server:
        with suppress(OSError):
            filler.write_bytes(bytes(16 * 2**20))
        later = publish(models, "later", seed=1)
        assert "KERNELGLASS_CACHE_DIR" in failure_of(server, "later")
        assert ask(server, "near")["predictions"] == expected
        assert server.get("/health/ready").ok
        filler.unlink()
        assert recovers(server, "later", later)
