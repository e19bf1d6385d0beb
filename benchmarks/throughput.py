"""Requests a second and p99 latency over HTTP, against MLServer, with wrk on loopback."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd

from benchmarks import mlserver_peer
from benchmarks.processes import wait_until_idle
from benchmarks.report import Target, block, conditions, duration, table, targets_table
from benchmarks.workloads import SVC_SPAMBASE, mixed_pipeline
from tests.servers import Server, serving

_TAIL_CASE = "Spambase, one row"  # whose p99 has a target too


class Call(NamedTuple):
    server: Server
    path: str
    body: dict

    def reply(self) -> dict:
        reply = self.server.post(self.path, self.body)
        if reply.status_code != 200:
            raise SystemExit(f"{self.path} answered {reply.status_code}: {reply.text}\n{self.server.log[-2000:]}")
        return reply.json()

    def predictions(self) -> list:
        reply = self.reply()
        if "outputs" in reply:
            return reply["outputs"][0]["data"]
        return reply.get("predictions") or [each["prediction"] for each in reply["explanations"]]


class Load(NamedTuple):
    rate: float
    p99: float


def our_request(name: str, rows: np.ndarray | pd.DataFrame, path: str = "/predict") -> tuple[str, dict]:
    return path, {
        "model": name,
        "instances": rows.tolist() if isinstance(rows, np.ndarray) else rows.to_dict("records"),
    }


def without_c_parser(folder: Path) -> dict[str, str]:
    """Variables under which a server cannot import the extra `parser`, which the image does not have."""
    (folder / "gunicorn_h1c.py").write_text("raise ImportError")
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}


def under_load(call: Call, seconds: int) -> Load:
    with tempfile.NamedTemporaryFile("w") as body:
        json.dump(call.body, body, separators=(",", ":"))
        body.flush()
        command = ["wrk", "-t1", "-c8", f"-d{seconds}s", "--timeout", "30s", "-s", Path(__file__).with_name("post.lua")]
        output = subprocess.check_output([*command, call.server.url + call.path, "--", body.name], text=True)
    figures = json.loads(output.splitlines()[-1])
    if figures.pop("failed") or not figures["rate"]:
        raise SystemExit(f"Not every request to {call.path} got a 200:\n{output}\n{call.server.log[-2000:]}")
    wait_until_idle(call.server.process.pid)
    return Load(**figures)


def race(calls: Mapping[str, Call], expected: np.ndarray, quick: bool) -> dict[str, Load]:
    """The median of each figure, over rounds in which the servers take turns."""
    for name, call in calls.items():
        np.testing.assert_array_equal(call.predictions(), expected, err_msg=f"{name} differs from scikit-learn")
        wait_until_idle(call.server.process.pid)
    rounds, seconds = (1, 1) if quick else (3, 2)
    loads = [{name: under_load(call, seconds) for name, call in calls.items()} for _ in range(rounds)]
    return {name: Load(*map(statistics.median, zip(*(each[name] for each in loads), strict=True))) for name in calls}


def run(quick: bool) -> str:
    if not shutil.which("wrk"):
        raise SystemExit("The HTTP benchmark needs wrk. On Debian or Ubuntu: apt-get install wrk")
    spambase, (pipeline, mixed_rows) = SVC_SPAMBASE, mixed_pipeline()
    estimators = {"spambase": joblib.load(spambase.model_file()), "mixed": pipeline}
    cases = [  # the model, the rows, and a target for each of our routes
        (_TAIL_CASE, "spambase", spambase.batch()[:1], {"/predict": 1.5}),
        ("Spambase, 256 rows", "spambase", spambase.batch()[:256], {"/predict": 4}),
        ("pipeline, one row", "mixed", mixed_rows[:1], {"/predict": 6, "/explain": 8}),
    ]
    targets, details = [], []
    with ExitStack() as stack:
        our_models, their_models = (Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2))
        mlserver_peer.write_models(estimators, their_models)
        for name, estimator in estimators.items():
            joblib.dump(estimator, our_models / f"{name}.joblib")
        peer = stack.enter_context(mlserver_peer.serving(their_models))
        environment = without_c_parser(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        servers = {n: stack.enter_context(serving(our_models, workers=n, environment=environment)) for n in (1, 2)}
        for case, name, rows, goals in cases:
            calls = {"MLServer": Call(peer, *mlserver_peer.request(name, rows))} | {
                f"{path} with {workers}": Call(server, *our_request(name, rows, path))
                for path in goals
                for workers, server in servers.items()
            }
            loads = race(calls, estimators[name].predict(rows), quick)
            for path, goal in goals.items():
                work, theirs = f"{path}, {case}", loads["MLServer"]
                one, two = (loads[f"{path} with {workers}"] for workers in servers)
                rates = [f"{load.rate:,.0f}/s" for load in (theirs, one, two)]
                targets.append(Target(work, "MLServer", *rates[:2], one.rate / theirs.rate, goal))
                if case == _TAIL_CASE:
                    tails = duration(theirs.p99), duration(one.p99)
                    targets.append(Target(f"{work}, p99", "MLServer", *tails, theirs.p99 / one.p99, 1))
                latencies = (duration(load.p99) for load in (theirs, one, two))
                details.append([work, *latencies, rates[2], f"{two.rate / one.rate:.2f}x"])
    headings = ["Work", "p99, MLServer", "p99, one worker", "p99, two workers", "Two workers", "Two against one"]
    return block(targets_table(targets), table(headings, details), conditions("gunicorn", also=mlserver_peer.version()))
