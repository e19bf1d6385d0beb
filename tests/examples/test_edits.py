"""Edits as versions of a registry, through the route, the client and the command."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor
from wsgiref.simple_server import make_server

import joblib
import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kernelglass
from kernelglass.cli import main
from kernelglass.cli.flags import CLIENT_KEY_VARIABLE
from kernelglass.core.settings import Settings
from tests.registry.test_pushing import KEYS, Server

BARE = {"Authorization": "Bearer bare-key"}
ROWS, LABELS, IDS = [[float(row), 0.0] for row in range(8)], list("aabbaabb"), [f"r{row}" for row in range(8)]


class Tickets(Server):
    def edit(self, headers=None, **body):
        return self.client.post("/models/tickets/edits", json=body, headers=headers)

    def relabel(self, name, label, **more):
        return self.edit(relabel=[{"id": name, "label": label}], **more)

    def answers(self, **options):
        reply = self.client.post("/predict", json={"model": "tickets", "instances": ROWS, **options}).json
        return reply["version"], "".join(reply["predictions"])

    def versions(self):
        return sorted(int(path.name) for path in (self.models / "tickets").iterdir())


@pytest.fixture
def server(tmp_path):
    fitted = KNeighborsClassifier(1).fit(ROWS, LABELS)
    kernelglass.publish(fitted, "tickets", models=tmp_path / "models", data=ROWS, ids=IDS)
    (tmp_path / "keys").write_text(KEYS)
    return Tickets(Settings(models=tmp_path / "models", cache_dir=tmp_path / "cache", api_keys_file=tmp_path / "keys"))


def test_an_edit_serves_at_once_and_shares_its_rows_with_its_base(server):
    reply = server.relabel("r0", "c", base=1)
    assert (reply.status_code, reply.json["version"], reply.json["default"]) == (201, 2, True)
    assert (server.answers(), server.answers(version=1)) == ((2, "cabbaabb"), (1, "aabbaabb"))
    own = [file.name for file in (server.models / "tickets" / "2").glob("*.npy") if file.stat().st_nlink == 1]
    assert [name.rsplit(".", 2)[1] for name in own] == ["targets"]

    again, no_change = server.relabel("r0", "c", base=1), server.relabel("r1", "a")
    assert (again.status_code, again.json) == (no_change.status_code, no_change.json) == (200, reply.json)
    stale = server.relabel("r1", "c", base=1)
    assert (stale.status_code, stale.json["code"]) == (409, "stale")
    for body in ({}, {"remove": "r1"}, {"remove": [1.5]}, {"add": [{"id": "x"}]}, {"relabel": [["r1", "b"]]}):
        assert server.edit(**body).status_code == 422
    assert server.relabel("r1", "c", headers=BARE).status_code == 403
    assert server.relabel("r1", "c", headers={"Authorization": "Bearer narrow-key"}).status_code == 404
    assert server.versions() == [1, 2]


@pytest.mark.full
def test_a_repeat_is_known_after_other_edits_and_a_change_back_is_none(server):
    removal = server.edit(remove=["r7"]).json
    assert [server.relabel("r0", label).status_code for label in "cdc"] == [201] * 3
    assert server.edit(remove=["r7"]).json == removal | {"default": False}
    assert server.answers() == (5, "cabbaabb")


@pytest.mark.full
def test_concurrent_edits_are_all_kept(server):
    replicas = [server, Tickets(server.settings), Tickets(server.settings)]
    with ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(Tickets.relabel, replicas, IDS, "xyz"))
    assert sorted(reply.json["version"] for reply in replies) == [2, 3, 4]
    assert Tickets(server.settings).answers() == (4, "xyzbaabb")


@pytest.mark.full
def test_a_pin_moves_and_old_versions_go(server):
    server.relabel("r0", "x")
    server.relabel("r1", "y")
    settings = server.models / "tickets.toml"
    settings.write_text("default_version = 1\nkeep_versions = 2\n")
    assert server.relabel("r2", "z").json["default"]
    assert (server.answers(), server.versions()) == ((4, "aazbaabb"), [3, 4])
    assert settings.read_text() == "default_version = 4\nkeep_versions = 2\n"


@pytest.mark.full
@pytest.mark.parametrize("remote", [False, True])
def test_the_command(server, remote, tmp_path):
    (tmp_path / "new.csv").write_text("name;x1;x0;label\nn1;0;6,9;new\n")
    arguments = ["edit", "tickets", "--add", str(tmp_path / "new.csv"), "--id-column", "name"]
    arguments += ["--relabel", "r0=b", "--remove", "r7"]
    with make_server("127.0.0.1", 0, server.client.application) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        place = ["--server", f"http://127.0.0.1:{http.server_port}"] if remote else ["--models", str(server.models)]
        result = CliRunner().invoke(main, arguments + place, env={CLIENT_KEY_VARIABLE: "ci-key"})
        http.shutdown()
    assert result.stdout == "tickets has this edit in version 2. It is the default.\n"
    assert Tickets(server.settings).answers() == (2, "babbaabnew")


@pytest.mark.full
def test_a_relabel_shares_its_rows_in_the_cache_and_answers_as_a_fresh_compile(server, tmp_path):
    rows = np.random.default_rng(0).normal(size=(3000, 64))
    fitted = KNeighborsClassifier(3).fit(rows, list("ab") * 1500)
    kernelglass.publish(fitted, "tickets", models=server.models, data=rows, ids=range(3000))

    def large_files():
        return {file.stat().st_ino for file in tmp_path.rglob("*.npy") if file.stat().st_size > 2**20}

    server.registry.refresh()
    before = large_files()
    assert server.relabel(0, "0 is new").json["version"] == 3
    assert large_files() == before != set()
    body = {"model": "tickets", "instances": rows[:3].tolist(), "include": ["novelty"]}
    fresh = server.replica(cache_dir=tmp_path / "other")
    one, other = (each.client.post("/explain", json=body, headers=BARE).json for each in (server, fresh))
    assert one["explanations"] == other["explanations"]
    assert one["explanations"][0]["neighbors"][0]["label"] == "0 is new"


@pytest.mark.full
def test_every_new_version_prunes(server):
    def publish():
        kernelglass.publish(KNeighborsClassifier(1).fit(ROWS, LABELS), "tickets", server.models, ROWS, ids=IDS)
        return server.versions()

    settings = server.models / "tickets.toml"
    assert publish() == [1, 2]
    settings.write_text("keep_versions = 1")  # perhaps cut off
    with pytest.warns(UserWarning, match="cut off"):
        assert publish() == [1, 2, 3]
    settings.write_text("keep_versions = 2\n")
    joblib.dump(KNeighborsClassifier(2).fit(ROWS, LABELS), pushed := io.BytesIO())
    assert server.client.post("/models/tickets/versions", data=pushed.getvalue()).status_code == 201
    assert server.versions() == [2, 3, 4]
    assert publish() == [3, 4, 5]
    assert server.client.put("/models/tickets/default", json={"version": 4, "force": True}).status_code == 200
    assert server.versions() == [4, 5]
    settings.write_text("default_version = 4\nkeep_versions = 1\n")
    assert publish() == [4, 6]


@pytest.mark.full
@pytest.mark.parametrize("scaled", [False, True])
def test_added_and_removed_rows_answer_as_a_fresh_compile_and_as_a_refit(server, tmp_path, scaled):
    rows, labels = np.random.default_rng(0).normal(size=(3010, 64)), list("ab") * 1505
    steps = make_pipeline(StandardScaler(with_mean=scaled, with_std=scaled), KNeighborsClassifier(3, metric="cosine"))
    steps.fit(rows[:3000], labels[:3000])
    kernelglass.publish(steps, "tickets", models=server.models, data=rows[:3000], ids=range(3000))
    added = [{"id": row, "instance": rows[row].tolist(), "label": labels[row]} for row in range(3000, 3010)]
    reply = server.edit(add=added, remove=[0, 1]).json

    body = {"model": "tickets", "instances": (rows[:20] + rows[-20:]).tolist(), "include": ["novelty"]}
    fresh = server.replica(cache_dir=tmp_path / "other")
    one, other = (each.client.post("/explain", json=body, headers=BARE).json for each in (server, fresh))
    assert one["explanations"] == other["explanations"]
    assert reply["digest"] == fresh.registry.resolve("tickets").digest
    steps[-1].fit(steps[0].transform(rows[2:]), labels[2:])
    assert [each["prediction"] for each in one["explanations"]] == steps.predict(body["instances"]).tolist()
    large = [file for file in (server.models / "tickets" / "3").iterdir() if file.stat().st_size > 2**20]
    assert len(large) == 1 + scaled
