"""Pushing and promoting, through the routes. A second app on the same folder stands for a replica or a restart."""

import errno
import hashlib
import io
import os
import shutil
import stat
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from wsgiref.simple_server import make_server

import joblib
import pytest
import skops.io
from sklearn.datasets import load_iris
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import kernelglass
from kernelglass.core.settings import Settings
from kernelglass.errors import ForbiddenError, ModelFileError
from kernelglass.registry import Registry
from kernelglass.registry.compiling import compiler
from kernelglass.service.inference import Inference
from kernelglass.service.rollout import Rollout
from kernelglass.web.app import build_app

pytestmark = pytest.mark.full

X, Y = load_iris(return_X_y=True)
KEYS = "ci-key name=ci may=manage,predict\nnarrow-key name=narrow may=manage models=other\nbare-key\n"


def saved(thing):
    file = io.BytesIO()
    joblib.dump(thing, file)
    return file.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def link_entry():
    entry = zipfile.ZipInfo("model.joblib")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


FIRST, SECOND, THIRD = (saved(SVC(C=cost).fit(X, Y)) for cost in (1, 2, 3))
SCALER = StandardScaler().fit(X)
SCALED = SVC().fit(SCALER.transform(X), Y)
PIECES = {"model.joblib": saved(SCALED), "scaler.joblib": saved(SCALER)}


class Server:
    def __init__(self, settings):
        self.settings, self.models = settings, settings.models
        self.registry = Registry(settings).refresh()
        self.client = build_app(Inference(self.registry, settings), settings).test_client()
        self.client.environ_base["HTTP_AUTHORIZATION"] = "Bearer ci-key"

    def replica(self, **changes):
        return Server(replace(self.settings, **changes))

    def push(self, body, name="iris", **options):
        return self.client.post(f"/models/{name}/versions", data=body, **options)

    def promote(self, version, name="iris", headers=None, **more):
        return self.client.put(f"/models/{name}/default", json={"version": version, **more}, headers=headers)

    def predict(self, **options):
        return self.client.post("/predict", json={"model": "iris", "instances": X.tolist(), **options}).json

    def default(self):
        return self.predict().get("version")

    def files(self):
        found = (path for path in self.models.rglob("*") if ".versions" not in path.parts)
        return {path: path.is_file() and path.read_bytes() for path in found}


@pytest.fixture
def empty(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "keys").write_text(KEYS)
    return Server(Settings(models=tmp_path / "models", cache_dir=tmp_path / "cache", api_keys_file=tmp_path / "keys"))


@pytest.fixture
def server(empty):
    """Version 1 was copied in by hand, and version 2 pushed."""
    (empty.models / "iris.joblib").write_bytes(FIRST)
    assert empty.push(SECOND).status_code == 201
    return empty


def test_a_first_version_is_the_default_at_once(empty):
    reply = empty.push(FIRST)
    digest = f"sha256:{hashlib.sha256(FIRST).hexdigest()}"
    assert (reply.status_code, reply.json) == (201, {"name": "iris", "version": 1, "digest": digest, "default": True})
    assert empty.predict()["predictions"] == SVC().fit(X, Y).predict(X).tolist()


def test_a_pushed_version_takes_no_traffic_until_it_is_promoted(server):
    assert (server.default(), server.replica().default(), server.predict(version=2)["version"]) == (1, 1, 2)
    assert server.client.get("/models").json["models"][0]["versions"][1]["staged"] is True
    assert server.promote(2).json == {"name": "iris", "default_version": 2, "previous": 1}
    assert (server.default(), server.replica().default()) == (2, 2)
    assert server.promote(2).status_code == 200
    assert server.promote(1).json["previous"] == 2
    assert (server.default(), server.replica().default()) == (1, 1)


def test_nor_when_the_other_versions_are_gone(server):
    (server.models / "iris.joblib").unlink()
    server.registry.refresh()
    assert "Promote one" in server.predict()["detail"]
    assert server.replica().default() is None
    assert server.promote(2).status_code == 200
    assert server.default() == 2


def test_nor_when_its_record_is_damaged(server):
    (server.models / "iris/2/.published").write_text("{")
    server.registry.refresh()
    assert (server.default(), server.replica().default()) == (1, 1)


def test_other_versions_roll_out_past_a_pushed_one_until_a_promotion_pins(server):
    shutil.copytree(server.models / "iris/2", server.models / "iris/3")
    assert kernelglass.load(server.models / "iris").predict(X[:1]).version == 3
    assert kernelglass.publish(SVC(C=4).fit(X, Y), "iris", models=server.models).version == 4
    assert server.replica().default() == 4
    server.promote(server.push(THIRD).json["version"])
    assert server.replica().default() == 5
    (server.models / "iris.toml").unlink()
    assert server.replica().default() == 5


def test_the_same_content_is_one_version(server):
    for body, version in (FIRST, 1), (SECOND, 2), (zipped({"v/other.pkl": SECOND}), 2):
        reply = server.replica().push(body)
        assert (reply.status_code, reply.json["version"], reply.json["default"]) == (200, version, version == 1)


def test_the_card_says_when_and_by_which_key(server):
    published = server.client.get("/models/iris?version=2").json["published"]
    assert (published["key"], published["time"][-1]) == ("ci", "Z")
    assert "published" not in server.client.get("/models/iris").json


@pytest.mark.parametrize("form", ["pieces", "wrapped", "skops", "native"])
def test_every_form_answers_as_scikit_learn(empty, tmp_path, form):
    expected = SCALED.predict(SCALER.transform(X))
    body = zipped(PIECES)
    if form == "wrapped":
        body = zipped({f"7\\{name}": content for name, content in PIECES.items()} | {"__MACOSX/._x": b"?"})
    elif form != "pieces":
        plain = SVC(C=0.01).fit(X, Y)
        expected, folder = plain.predict(X), kernelglass.publish(plain, "m", models=tmp_path / "laptop").path
        files = {path.name: path.read_bytes() for path in folder.iterdir()}
        body = skops.io.dumps(plain) if form == "skops" else zipped(files)
    assert empty.push(body).status_code == 201
    assert empty.predict()["predictions"] == expected.tolist()


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"", 422, "empty"),
        (b"not a model", 422, "Nothing was published"),
        (THIRD[:-200], 422, "Nothing was published"),
        (zipped({"notes.txt": b"x"}), 422, "no model file"),
        (zipped({"model.joblib": THIRD})[:-30], 422, "damaged"),
        (zipped({"../model.joblib": THIRD}), 422, "outside"),
        (zipped({link_entry(): b"../../iris.joblib"}), 422, "link"),
        (zipped({"a": b"", "a/model.joblib": THIRD}), 422, "one name"),
        (zipped({"model.joblib": THIRD}, zipfile.ZIP_BZIP2), 422, "deflate"),
        (zipped({"model.joblib": THIRD, "settings.toml": b"explain = false"}), 422, "settings"),
        (zipped({"model.joblib": bytes(200_000)}), 413, "expands"),
        (bytes(200_000), 413, "MAX_UPLOAD_BYTES"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_upload_changes_nothing(server, body, status, words):
    before = server.files()
    for name in "iris", "new":
        reply = server.replica(max_upload_bytes=100_000).push(body, name)
        assert (reply.status_code, words in reply.json["detail"]) == (status, True)
        assert ".publishing" not in reply.json["detail"]
    assert server.files() == before


def test_nor_does_one_that_lacks_a_scaler_which_lies_in_the_registry(empty):
    (empty.models / "iris_scaler.joblib").write_bytes(PIECES["scaler.joblib"])
    before = empty.files()
    reply = empty.push(PIECES["model.joblib"])
    assert (reply.status_code, "iris_scaler.joblib" in reply.json["detail"]) == (422, True)
    assert empty.files() == before


def test_an_upload_has_its_own_limit_and_is_whole(server):
    assert server.replica(max_body_bytes=100).push(THIRD).status_code == 201
    chunked = {"environ_overrides": {"wsgi.input_terminated": True, "HTTP_TRANSFER_ENCODING": "chunked"}}
    assert server.replica(max_upload_bytes=100).push(THIRD, **chunked).status_code == 413
    assert server.push(THIRD, environ_overrides={"CONTENT_LENGTH": str(len(THIRD) + 1)}).status_code == 400


def test_an_upload_is_read_in_the_limited_child(empty, real_child, monkeypatch):
    monkeypatch.setattr(compiler, "_Child", real_child)
    settings = replace(empty.settings, compile_memory_bytes=1)
    with pytest.raises(ModelFileError, match=r"memory|MEMORY"):
        Rollout(empty.registry, settings).push("iris", [saved(SVC().fit(X.repeat(3000, axis=1), Y))])


@pytest.mark.parametrize("name", [".hidden", "a b", "iris.joblib", "iris.toml", "x" * 300, "%2E%2E"])
def test_bad_names(empty, name):
    assert empty.push(FIRST, name).status_code == 422
    assert empty.promote(1, name).status_code == 404
    assert os.listdir(empty.models) == []


@pytest.mark.parametrize(("number", "code"), [(errno.ENOSPC, "cannot_store"), (errno.EROFS, "read_only")])
def test_a_failed_write_changes_nothing(server, monkeypatch, number, code):
    def fail(descriptor):
        raise OSError(number, os.strerror(number))

    before = server.files()
    monkeypatch.setattr(os, "fsync", fail)
    replies = server.push(THIRD), server.push(THIRD, "new"), server.promote(2)
    assert [reply.json["code"] for reply in replies] == [code] * 3
    assert server.files() == before


def test_writers_on_several_replicas_lose_nothing(empty):
    bodies = [FIRST, SECOND, THIRD] * 2
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(Server.push, [empty.replica() for _ in bodies], bodies))
    assert sorted(reply.status_code for reply in replies) == [200] * 3 + [201] * 3, [each.text for each in replies]
    assert sorted(reply.json["version"] for reply in replies) == [1, 1, 2, 2, 3, 3]
    assert empty.replica().default() == 1


def test_uploads_are_read_one_at_a_time(empty, monkeypatch):
    replicas, finish = [empty.replica() for _ in range(4)], compiler.Compiler.finish
    reading, counts = [], []

    def counted(self, sources):
        reading.append(self)
        counts.append(len(reading))
        try:
            time.sleep(0.02)  # room for another to begin
            return finish(self, sources)
        finally:
            reading.remove(self)

    monkeypatch.setattr(compiler.Compiler, "finish", counted)
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(Server.push, replicas, [b"no model"] * 4, "abcd"))
    assert ([reply.status_code for reply in replies], max(counts)) == ([422] * 4, 1)


def test_promotions_on_several_replicas_take_turns(server):
    server.push(THIRD)
    (server.models / "iris.toml").write_text("# ours\n")
    with ThreadPoolExecutor(2) as pool:
        replies = list(pool.map(Server.promote, [server.replica(), server.replica()], [2, 3]))
    successors = {reply.json["previous"]: reply.json["default_version"] for reply in replies}
    assert successors in ({1: 2, 2: 3}, {1: 3, 3: 2})
    assert server.replica().default() == successors[successors[1]]
    assert "# ours" in (server.models / "iris.toml").read_text()


def test_the_client_raises_forbidden_for_a_missing_right(server):
    with make_server("127.0.0.1", 0, server.client.application) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        try:
            client = kernelglass.Client(f"http://127.0.0.1:{http.server_port}", api_key="ci-key")
            with client, pytest.raises(ForbiddenError, match='lacks the right "explain"'):
                client.explain("iris", X[:1])
        finally:
            http.shutdown()


@pytest.mark.parametrize(
    ("estimator", "words"),
    [(SVC().fit(X[:, :3], Y), 'lacks the features "x3"'), (SVC().fit(X, Y % 2), "lacks the classes 2")],
)
def test_a_version_that_differs_needs_force(server, estimator, words):
    server.push(saved(estimator))
    reply = server.promote(3)
    assert (reply.status_code, reply.json["code"], words in reply.json["detail"]) == (409, "incompatible", True)
    assert server.default() == 1
    assert server.promote(3, force=True).json["default_version"] == 3


def test_so_does_one_that_lacks_its_scaler(empty):
    empty.push(zipped(PIECES))
    empty.push(PIECES["model.joblib"])
    assert "no scaler" in empty.promote(2).json["detail"]


def test_only_a_ready_version_is_promoted(server):
    (server.models / "iris/3").mkdir()
    (server.models / "iris/3/model.joblib").write_bytes(b"?")
    assert server.promote(3, force=True).json["code"] == "not_promotable"
    assert [server.promote(version).status_code for version in (9, "two", True, None)] == [404, 422, 422, 422]


def test_the_settings_file_keeps_all_else(server):
    text = '# Ours\ndescription = "Flowers"  # short\n\n[counterfactual]\nmargin = 0.05\n'
    file = server.models / "iris.toml"
    file.write_text(text)
    file.chmod(0o640)
    assert server.promote(2).status_code == 200
    assert file.read_text().replace("default_version = 2\n", "") == text
    assert stat.S_IMODE(file.stat().st_mode) == 0o640


@pytest.mark.parametrize(("file", "text"), [("iris.toml", "# redact\n"), ("Iris_settings.toml", 'redact = "*"')])
def test_a_promotion_shows_nothing_that_was_hidden_in_doubt(server, file, text):
    (server.models / file).write_text(text)
    assert server.promote(2).status_code == 200
    assert server.replica().client.get("/models/iris").json["redact"] == "*"


@pytest.mark.parametrize(
    ("file", "content", "model"),
    [("acme_scaler.joblib", saved(SCALER), saved(SCALED)), ("iris_acme.toml", b'redact = "*"', FIRST)],
    ids=["scaler", "settings"],
)
def test_a_limited_key_is_not_told_of_files_near_its_model(empty, file, content, model):
    (empty.models / "iris.joblib").write_bytes(model)
    (empty.models / file).write_bytes(content)
    empty.settings.api_keys_file.write_text("staff\npartner models=iris\n")
    client, body = empty.replica().client, {"model": "iris", "instances": X[:1].tolist()}
    for key, is_told in [("staff", True), ("partner", False)]:
        client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {key}"
        replies = [client.get("/models"), client.post("/explain", json=body)]
        assert ["acme" in reply.text for reply in replies] == [is_told] * 2
    assert "acme" not in client.get("/models/iris").text + client.get("/v2/models/iris/ready").text


def test_who_may_write(server):
    def statuses(on, **headers):
        return on.push(SECOND, headers=headers).status_code, on.promote(1, headers=headers).status_code

    assert statuses(server, Authorization="Bearer bare-key") == (403, 403)
    assert statuses(server, Authorization="Bearer narrow-key") == (403, 404)
    assert statuses(server.replica(api_keys_file=None)) == (403, 403)
    assert statuses(server, Origin="https://app.example") == statuses(server, Origin="null") == (403, 403)
    assert statuses(server.replica(cors_origins="https://app.example"), Origin="https://app.example") == (200, 200)
    assert statuses(server, Origin="http://localhost") == (200, 200)
