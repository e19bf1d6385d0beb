"""What `Client.push` sends, as a stand-in for the server receives it."""

import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import joblib
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import kernelglass
from kernelglass.errors import ModelFileError, SettingsError
from tests.oracles import blobs

ROWS, LABELS, _ = blobs(rows=40, width=3)
PIPELINE = make_pipeline(StandardScaler(), SVC()).fit(ROWS * 100 + 500, LABELS)


@pytest.fixture
def server():
    """Hangs up on as many uploads as `losses` says, and takes the next."""
    seen = SimpleNamespace(paths=[], bodies=[], losses=0)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.paths.append(self.path)
            seen.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            if len(seen.bodies) > seen.losses:
                self.send_response(201)
                self.end_headers()
                self.wfile.write(json.dumps({"digest": "abc"}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        with kernelglass.Client(f"http://127.0.0.1:{http.server_port}") as seen.client:
            yield seen
        http.shutdown()


def test_a_second_try_sends_the_whole_file_again(server, tmp_path):
    file = tmp_path / "a&b.joblib"
    joblib.dump(PIPELINE, file)
    server.losses = 1
    assert server.client.push("m", file) == {"digest": "abc"}
    assert server.bodies == [file.read_bytes()] * 2
    assert server.paths == ["/models/m/versions?filename=a%26b.joblib"] * 2


def test_a_folder_goes_without_the_data_and_secrets_in_it(server, tmp_path):
    (tmp_path / "m/preprocessing").mkdir(parents=True)
    joblib.dump(PIPELINE[1], tmp_path / "m/model.pkl")
    joblib.dump(PIPELINE[0], tmp_path / "m/preprocessing/scaler.pkl")
    (tmp_path / "m/.env").write_text("PASSWORD=1")
    (tmp_path / "m/customers.csv").write_text("name,age\nAda,36\n")
    server.client.push("m", tmp_path / "m")
    assert zipfile.ZipFile(io.BytesIO(server.bodies[0])).namelist() == ["model.pkl", "preprocessing/scaler.pkl"]


def test_a_range_file_beside_the_model_is_not_left_behind(server, tmp_path):
    header = "svm_type epsilon_svr\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 0\nSV\n"
    (tmp_path / "m.libsvm").write_text(header + "2 1:1\n")
    (tmp_path / "m.range").write_text("x\n0 1\n1 0 100\n")
    server.client.push("m", tmp_path / "m.libsvm")
    zipfile.ZipFile(io.BytesIO(server.bodies[0])).extractall(tmp_path / "sent/1")
    assert kernelglass.load(tmp_path / "sent/1").predict([[25]]).predictions == [pytest.approx(2 * 25 / 100)]


def test_a_scaler_beside_the_file_stops_only_a_model_that_lacks_it(server, tmp_path):
    joblib.dump(PIPELINE[0], tmp_path / "scaler.pkl")
    joblib.dump(PIPELINE[1], tmp_path / "model.pkl")
    with pytest.raises(ModelFileError, match=r"scaler\.pkl"):
        server.client.push("m", tmp_path / "model.pkl")
    joblib.dump(PIPELINE, tmp_path / "model.pkl")
    server.client.push("m", tmp_path / "model.pkl")
    assert len(server.bodies) == 1


@pytest.mark.parametrize(("path", "message"), [("gone.pkl", "No such file"), ("m", "holds versions")])
def test_what_is_no_version_is_refused_before_it_is_sent(server, tmp_path, path, message):
    (tmp_path / "m/1").mkdir(parents=True)
    with pytest.raises(ModelFileError, match=message):
        server.client.push("m", tmp_path / path)
    assert server.bodies == []


@pytest.mark.parametrize("settings", ['redact = "*"', "explain = false", 'redact = ["x0"'])
@pytest.mark.parametrize("file", ["m.joblib", "m/2/model.joblib"])
def test_settings_that_hide_data_are_not_left_behind_unasked(server, tmp_path, settings, file):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    joblib.dump(PIPELINE, tmp_path / file)
    (tmp_path / "m.toml").write_text(settings)
    with pytest.raises(SettingsError, match=r"m\.toml may hide"):
        server.client.push("m", tmp_path / file)
    assert server.bodies == []
    assert server.client.push("m", tmp_path / file, without_settings=True) == {"digest": "abc"}
