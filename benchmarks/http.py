"""Requests a second over HTTP, beside MLServer, with wrk on loopback."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd

from benchmarks import mlserver_peer
from benchmarks.figures import Row, lead, rate
from benchmarks.resources import wait_until_idle
from benchmarks.workloads import SVC_SPAMBASE, mixed_pipeline
from tests.servers import Server, serving


class Call(NamedTuple):
    server: Server
    path: str
    body: dict

    def reply(self) -> dict:
        reply = self.server.post(self.path, self.body)
        if reply.status_code != 200:
            raise RuntimeError(f"{self.path} answered {reply.status_code}: {reply.text}\n{self.server.log[-2000:]}")
        return reply.json()

    def predictions(self) -> list:
        reply = self.reply()
        if "outputs" in reply:
            return reply["outputs"][0]["data"]
        return reply.get("predictions") or [each["prediction"] for each in reply["explanations"]]


def our_request(name: str, rows: np.ndarray | pd.DataFrame, path: str = "/predict") -> tuple[str, dict]:
    return path, {
        "model": name,
        "instances": rows.tolist() if isinstance(rows, np.ndarray) else rows.to_dict("records"),
    }


def without_c_parser(folder: Path) -> dict[str, str]:
    """Variables under which a server cannot import the extra `parser`, which the image does not have."""
    (folder / "gunicorn_h1c.py").write_text("raise ImportError")
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}


def under_load(call: Call, seconds: int) -> float:
    """Requests a second."""
    with tempfile.NamedTemporaryFile("w") as body:
        json.dump(call.body, body, separators=(",", ":"))
        body.flush()
        command = ["wrk", "-t1", "-c8", f"-d{seconds}s", "--timeout", "30s", "-s", Path(__file__).with_name("post.lua")]
        output = subprocess.check_output([*command, call.server.url + call.path, "--", body.name], text=True)
    figures = json.loads(output.splitlines()[-1])
    if figures["failed"] or not figures["rate"]:
        raise RuntimeError(f"Not every request to {call.path} got a 200:\n{output}\n{call.server.log[-2000:]}")
    wait_until_idle(call.server.process.pid)
    return figures["rate"]


def race(calls: Sequence[Call], expected: np.ndarray, quick: bool) -> list[float]:
    """Seconds between replies: the median over rounds in which the calls take turns."""
    if not shutil.which("wrk"):
        raise RuntimeError("This benchmark needs wrk. On Debian or Ubuntu: apt-get install wrk")
    for call in calls:
        np.testing.assert_array_equal(call.predictions(), expected, err_msg=f"{call.path} differs from scikit-learn")
        wait_until_idle(call.server.process.pid)
    rounds, seconds = (1, 1) if quick else (3, 2)
    turns = [[under_load(call, seconds) for call in calls] for _ in range(rounds)]
    return [1 / statistics.median(rates) for rates in zip(*turns, strict=True)]


def run(quick: bool) -> Iterator[Row]:
    (pipeline, mixed_rows), emails = mixed_pipeline(), SVC_SPAMBASE.batch()
    estimators = {"spambase": joblib.load(SVC_SPAMBASE.model_file()), "mixed": pipeline}
    with ExitStack() as stack:
        our_models, their_models, stubs = (Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(3))
        mlserver_peer.write_models(estimators, their_models)
        for name, estimator in estimators.items():
            joblib.dump(estimator, our_models / f"{name}.joblib")
        peer = stack.enter_context(mlserver_peer.serving(their_models))
        server = stack.enter_context(serving(our_models, environment=without_c_parser(stubs)))
        for work, name, rows, targets in (
            ("SVC Spambase, one row", "spambase", emails[:1], {"/predict": 2}),
            ("SVC Spambase, 256 rows", "spambase", emails[:256], {"/predict": 5}),
            ("pipeline, one row", "mixed", mixed_rows[:1], {"/predict": 6, "/explain": 10}),
        ):
            calls = [Call(peer, *mlserver_peer.request(name, rows))]
            calls += [Call(server, *our_request(name, rows, path)) for path in targets]
            theirs, *ours = race(calls, estimators[name].predict(rows), quick)
            for (path, target), seconds in zip(targets.items(), ours, strict=True):
                yield lead(f"`{path}`, {work}", "MLServer", theirs, seconds, target, rate)
