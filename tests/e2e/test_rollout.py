"""A registry folder that changes under two real workers, each of which is asked without a break."""

import hashlib
import io
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import joblib
import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from tests.registry.folders import eventually, put
from tests.registry.workers import connection_to, watcher_ids, worker_ids
from tests.servers import serving

pytestmark = pytest.mark.full

ROWS = np.random.default_rng(0).normal(size=(60, 3))
QUERIES = np.random.default_rng(1).normal(size=(4, 3))


class Release:
    """A model whose labels no other release has, with scikit-learn's answers."""

    def __init__(self, number):
        labels = np.where(ROWS[:, number % 3] > 0, f"high{number}", f"low{number}")
        estimator = (SVC() if number % 2 else KNeighborsClassifier()).fit(ROWS, labels)
        file = io.BytesIO()
        joblib.dump(estimator, file)
        self.content = file.getvalue()
        self.digest = "sha256:" + hashlib.sha256(self.content).hexdigest()
        self.labels = estimator.predict(QUERIES).tolist()


def ask(worker, model, route="/predict"):
    return worker.post(route, {"model": model, "instances": QUERIES.tolist()})


def answer(worker, model, route="/predict"):
    """The version, the digest and the labels of a reply that must succeed."""
    reply = ask(worker, model, route)
    assert reply.status_code == 200, reply.text
    body = reply.json()
    return body["version"], body["digest"], body.get("predictions") or [e["prediction"] for e in body["explanations"]]


def serves(model, version, release):
    return lambda worker: answer(worker, model) == (version, release.digest, release.labels)


def reports(model, version, state, reason):
    def check(worker):
        listed = {each["name"]: each["versions"] for each in worker.get("/models").json()["models"]}
        found = next((each for each in listed.get(model, []) if each["version"] == version), {})
        return found.get("state") == state and reason in found.get("error", "")

    return check


def everywhere(workers, *conditions):
    for condition in conditions:
        for worker in workers:
            worker.wait_for(lambda: condition(worker))  # noqa: B023


@contextmanager
def two_workers(server):
    pids = worker_ids(server, 2)
    with ExitStack() as stack:
        yield [stack.enter_context(connection_to(server, pid, pids)) for pid in pids]


@contextmanager
def under_load(server, model, *history):
    """Asks both workers throughout. Each must go through `history`, pairs of a version and a release, and no more."""
    done = threading.Event()

    def keep_asking(worker):
        seen = []
        while True:
            last_round = done.is_set()
            for route in "/predict", "/explain":
                if (found := answer(worker, model, route)) not in seen[-1:]:
                    seen.append(found)
            assert worker.get("/health/ready").ok
            if last_round:
                return seen
            time.sleep(0.05)

    with two_workers(server) as workers, ThreadPoolExecutor(2) as pool:
        clients = [pool.submit(keep_asking, worker) for worker in workers]
        try:
            yield
        finally:
            done.set()
        for client in clients:
            assert client.result() == [(version, release.digest, release.labels) for version, release in history]


def test_good_half_copied_and_damaged_versions_roll_through_with_no_failed_or_mislabelled_reply(tmp_path):
    first, second, third = map(Release, (1, 2, 3))
    put(tmp_path / "credit/1/model.joblib", first.content)
    history = (1, first), (2, second), (2, third), (1, first)
    with (
        serving(tmp_path, workers=2) as server,
        two_workers(server) as workers,
        under_load(server, "credit", *history),
    ):
        file, half = tmp_path / "credit/2/model.joblib", len(second.content) // 2
        put(file, second.content[:half])
        everywhere(workers, reports("credit", 2, "failed", "credit/2"), serves("credit", 1, first))

        with file.open("ab") as copy:
            copy.write(second.content[half:])
        everywhere(workers, serves("credit", 2, second))

        put(file, third.content[:40] + bytes(200) + third.content[240:])
        put(tmp_path / "credit/3/model.joblib", b"<html>Not found</html>")
        everywhere(workers, reports("credit", 2, "ready", "credit/2"), reports("credit", 3, "failed", "credit/3"))
        everywhere(workers, serves("credit", 2, second))
        assert server.log.count('Version 2 of model "credit" keeps serving') == 1

        put(file, third.content)
        everywhere(workers, serves("credit", 2, third))

        shutil.rmtree(file.parent)
        everywhere(workers, serves("credit", 1, first))


def project(volume, generation, files):
    """Update a folder as the kubelet does: a new hidden folder, one rename of `..data`, then the visible links."""
    for name, content in files.items():
        put(volume / f"..{generation}" / name, content)
    (volume / "..data_tmp").symlink_to(f"..{generation}")
    (volume / "..data_tmp").replace(volume / "..data")
    wanted = {name.partition("/")[0] for name in files}
    linked = {path.name for path in volume.glob("[!.]*")}
    for name in wanted - linked:
        (volume / name).symlink_to(f"..data/{name}")
    for name in linked - wanted:
        (volume / name).unlink()
    shutil.rmtree(volume / f"..{generation - 1}", ignore_errors=True)


def test_link_swaps_settings_removal_and_a_vanishing_folder_reach_every_worker(tmp_path):
    first, second, third = map(Release, (1, 2, 3))
    volume = tmp_path / "models"
    project(volume, 1, {"credit/1/model.joblib": first.content, "churn.joblib": first.content})
    history = (1, first), (2, second), (1, first), (1, third)
    with serving(volume, workers=2) as server, two_workers(server) as workers, under_load(server, "credit", *history):
        both = {"credit/1/model.joblib": first.content, "credit/2/model.joblib": second.content}
        project(volume, 2, both | {"churn.joblib": first.content, "churn.toml": b"explain = false"})
        everywhere(workers, serves("credit", 2, second), lambda w: ask(w, "churn", "/explain").status_code == 403)

        pinned = {"credit.toml": b"default_version = 1"}
        project(volume, 3, both | pinned | {"churn.joblib": first.content, "churn.toml": b"explian = true"})
        everywhere(workers, serves("credit", 1, first), reports("churn", 1, "ready", "churn.toml"))
        assert [ask(worker, "churn", "/explain").status_code for worker in workers] == [403, 403]

        volume.rename(tmp_path / "away")
        server.wait_for(lambda: server.log.count("The registry folder") == 1)
        everywhere(workers, serves("credit", 1, first), serves("churn", 1, first))
        (tmp_path / "away").rename(volume)

        project(volume, 4, pinned | {"credit/1/model.joblib": third.content})
        everywhere(workers, serves("credit", 1, third), lambda w: ask(w, "churn").status_code == 404)
        assert len(watcher_ids(volume)) == 1
    eventually(lambda: not watcher_ids(volume))
