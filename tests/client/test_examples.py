"""Filters, `like` and listings through the client and `examples --server`, with a key that has a filter."""

import threading

import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.neighbors import KNeighborsClassifier
from werkzeug.serving import make_server

import kernelglass
from kernelglass.cli import main
from kernelglass.cli.flags import CLIENT_KEY_VARIABLE
from kernelglass.core.settings import Settings
from kernelglass.errors import InvalidInputError
from kernelglass.registry import Registry
from kernelglass.service.inference import Inference
from kernelglass.web.app import build_app

ROWS = [[0.0], [1.0], [3.0], [7.0], [15.0], [31.0]]
KEPT = pd.DataFrame({"tenant": ["acme", "other"] * 3, "desk": ["a:b,c", "x", "x", "x", "a:b,c", "x"]})


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    (folder / "keys").write_text("secret may=predict,explain,examples where=tenant:acme\n")
    settings = Settings(models=folder / "models", cache_dir=folder / "cache", api_keys_file=folder / "keys")
    fitted = KNeighborsClassifier(1).fit(ROWS, list("pqpqrq"))
    kernelglass.publish(fitted, "m", settings.models, ROWS, ids=list("ABCDEF"), metadata=KEPT)
    app = build_app(Inference(Registry(settings).refresh(), settings), settings)
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()
    server.server_close()


def test_the_client_filters_and_lists(url):
    with kernelglass.Client(url, api_key="secret") as client:
        assert client.predict("m", [[8]]).predictions == ["p"]
        assert client.predict("m", [[8]], where={"desk": "a:b,c"}).predictions == ["r"]
        assert client.explain("m", like=["A"]).explanations[0].neighbors[0].id == "C"
        with pytest.raises(InvalidInputError):
            client.predict("m", like=["B"])
        assert [each["id"] for each in client.examples("m")] == ["A", "C", "E"]
        assert [each["id"] for each in client.examples("m", where={"desk": "a:b,c"})] == ["A", "E"]
        assert [(each["id"], each["suggested"]) for each in client.examples("m", doubtful=True)] == [("E", "p")]


def test_the_command_lists_a_server_s_examples(url, tmp_path):
    words = ["examples", "m", "--server", url, "--where", "desk=x", "-o", str(tmp_path / "found.csv")]
    result = CliRunner().invoke(main, words, env={CLIENT_KEY_VARIABLE: "secret"}, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert pd.read_csv(tmp_path / "found.csv")["id"].tolist() == ["C"]
