"""`push` and `promote`, which say and do the same on a folder and on a server."""

import joblib
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import kernelglass
from kernelglass import errors
from kernelglass.cli import main
from kernelglass.core.settings import unknown_variables
from tests.oracles import blobs
from tests.servers import serving

ROWS, LABELS, _ = blobs(rows=40, width=3)
FIRST, SECOND = SVC().fit(ROWS, LABELS), LogisticRegression().fit(ROWS, LABELS[::-1])
MANAGER, READER = "m" * 32, "r" * 32


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KERNELGLASS_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "models").mkdir()
    (tmp_path / "second").mkdir()
    joblib.dump(FIRST, "first.joblib")
    joblib.dump(SECOND, "second/model.pkl")
    joblib.dump(SVC().fit(ROWS[:, :2], LABELS), "narrow.joblib")
    return tmp_path


def roll_out(flags, predict):
    def run(line):
        result = CliRunner().invoke(main, [*line.split(), *flags])
        return result.exit_code, result.output.strip()

    assert run("push first.joblib --name m") == (0, "m has this model as version 1. It is the default.")
    waiting = "m has this model as version 2. It answers only by its number until you promote it."
    assert [run("push second --name m") for _ in range(2)] == [(0, waiting)] * 2
    assert predict() == FIRST.predict(ROWS).tolist()
    assert run("promote m 2") == (0, "The default of m is version 2. It was version 1.")
    assert run("promote m 2") == (0, "The default of m is version 2.")
    assert predict() == SECOND.predict(ROWS).tolist()
    run("push narrow.joblib --name m")
    status, said = run("promote m 3")
    assert (status, "x2" in said) == (1, True)
    assert run("promote m 3 --force")[0] == 0


def test_on_the_local_folder(files):
    roll_out([], lambda: kernelglass.load("models/m").predict(ROWS).predictions)


@pytest.mark.full
def test_on_a_server(files, monkeypatch):
    (files / "keys").write_text(f"{MANAGER} name=ci may=manage,predict\n{READER}\n")
    monkeypatch.setenv("KERNELGLASS_API_KEY", MANAGER)
    with serving(files / "models", "--api-keys-file", "keys", wait=False) as server:
        with kernelglass.Client(server.url, api_key=MANAGER) as client:
            roll_out(["--server", server.url], lambda: client.predict("m", ROWS).predictions)
            with pytest.raises(errors.IncompatibleError):
                client.promote("m", 1)
            (files / "large.joblib").write_bytes(bytes(20 * 2**20))  # more than a socket holds
            with pytest.raises(errors.ModelFileError):
                client.push("m", "large.joblib")
        with kernelglass.Client(server.url, api_key=READER) as client, pytest.raises(errors.ForbiddenError):
            client.push("m", "large.joblib")


def test_a_local_folder_and_a_server_exclude_each_other():
    result = CliRunner().invoke(main, ["promote", "m", "1", "--server", "http://127.0.0.1", "--models", "models"])
    assert (result.exit_code, "--models is for a local folder" in result.output) == (1, True)


def test_the_key_for_a_server_is_no_misspelt_setting():
    assert unknown_variables({"KERNELGLASS_API_KEY": "k", "KERNELGLASS_APIKEY": "k"}) == ["KERNELGLASS_APIKEY"]
