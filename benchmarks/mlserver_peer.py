"""MLServer at its fastest: inference in the serving process, with no access log, metrics or compression."""

import json
import socket
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import requests
from sklearn.base import BaseEstimator

from tests.servers import Server

PROGRAM = Path(__file__).parent.parent / ".venv-mlserver" / "bin" / "mlserver"
SETTINGS = {"parallel_workers": 0, "debug": False, "metrics_endpoint": None, "gzip_enabled": False, "host": "127.0.0.1"}


def write_models(estimators: Mapping[str, BaseEstimator], folder: Path) -> None:
    for name, estimator in estimators.items():
        (folder / name).mkdir(parents=True)
        joblib.dump(estimator, folder / name / "model.joblib")
        settings = {
            "name": name,
            "implementation": "mlserver_sklearn.SKLearnModel",
            "parameters": {"uri": "./model.joblib"},
        }
        (folder / name / "model-settings.json").write_text(json.dumps(settings))


def request(name: str, rows: np.ndarray | pd.DataFrame) -> tuple[str, dict]:
    """The path and body of a prediction."""
    path = f"/v2/models/{name}/infer"
    if isinstance(rows, np.ndarray):
        return path, {"inputs": [{"name": "x", "shape": rows.shape, "datatype": "FP64", "data": rows.ravel().tolist()}]}
    numbers, text = {"datatype": "FP64"}, {"datatype": "BYTES", "parameters": {"content_type": "str"}}
    inputs = [
        {"name": column, "shape": [len(rows)], "data": values.tolist()}
        | (numbers if pd.api.types.is_numeric_dtype(values) else text)
        for column, values in rows.items()
    ]
    return path, {"parameters": {"content_type": "pd"}, "inputs": inputs}


def _free_ports(*names: str) -> dict[str, int]:
    with ExitStack() as stack:
        return {name: stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in names}


def _is_ready(server: Server, names: list[str]) -> bool:
    with suppress(requests.ConnectionError):
        return all(server.get(f"/v2/models/{name}/ready").ok for name in names)
    return False


@contextmanager
def serving(folder: Path) -> Iterator[Server]:
    """Handed over once the models that `write_models` put in the folder are ready."""
    if not PROGRAM.exists():
        raise RuntimeError(f"{PROGRAM} is missing. Run make bench, which installs it.")
    ports = _free_ports("http_port", "grpc_port", "metrics_port")
    (folder / "settings.json").write_text(json.dumps(SETTINGS | ports))
    names = [file.parent.name for file in folder.glob("*/model-settings.json")]
    with (folder / "server.log").open("wb") as log, requests.Session() as session:
        session.trust_env = False  # No proxy stands between us and loopback.
        process = subprocess.Popen([PROGRAM, "start", "."], cwd=folder, stdout=log, stderr=log)
        server = Server(process, Path(log.name), session, f"http://127.0.0.1:{ports['http_port']}")
        try:
            server.wait_for(lambda: _is_ready(server, names))
            yield server
        finally:
            process.kill()
            process.wait()
