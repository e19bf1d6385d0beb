"""What share of a one-row request goes to checking its key, among 1,000?"""

import io
import json
import secrets
import tempfile
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from werkzeug.test import EnvironBuilder

import kernelglass
from benchmarks.report import block, conditions, duration, table, verdict
from benchmarks.timing import race
from kernelglass.core.keys import hash_of
from kernelglass.core.settings import Settings
from kernelglass.registry import Registry
from kernelglass.service.inference import Inference
from kernelglass.web.access import access_check
from kernelglass.web.app import build_app

KEYS = 1000
CALLS = 200
TARGET = 0.03


def measure(folder: Path, rounds: int) -> dict[str, float]:
    rows = np.random.default_rng(0).normal(size=(100, 5))
    kernelglass.publish(LogisticRegression().fit(rows, rows[:, 0] > 0), "model", folder / "models")
    keys = [secrets.token_hex(32) for _ in range(KEYS)]
    lines = [f"sha256:{hash_of(key)} name=app-{number} may=predict models=model\n" for number, key in enumerate(keys)]
    (folder / "keys").write_text("".join(lines))
    settings = Settings(models=folder / "models", cache_dir=folder / "cache", api_keys_file=folder / "keys")
    app = build_app(Inference(Registry(settings).refresh(), settings), settings)
    check_access = access_check(settings)
    body = json.dumps({"model": "model", "instances": rows[:1].tolist()}).encode()
    headers = {"Authorization": f"Bearer {keys[-1]}", "Content-Type": "application/json"}
    environ = EnvironBuilder("/predict", method="POST", data=body, headers=headers).get_environ()

    def expect_answer(status: str, headers: object) -> None:
        if status != "200 OK":
            raise SystemExit(f"The request got {status}.")

    def requests() -> None:
        for _ in range(CALLS):
            b"".join(app(environ | {"wsgi.input": io.BytesIO(body)}, expect_answer))

    def checks() -> None:
        with app.request_context(dict(environ)):
            for _ in range(CALLS):
                check_access()

    requests()
    return {name: seconds / CALLS for name, seconds in race({"request": requests, "check": checks}, rounds).items()}


def run(quick: bool) -> str:
    with tempfile.TemporaryDirectory() as folder:
        seconds = measure(Path(folder), 5 if quick else 40)
    share = seconds["check"] / seconds["request"]
    figures = [duration(seconds["request"]), duration(seconds["check"]), f"{share:.1%}"]
    row = [f"{KEYS:,}", *figures, f"{TARGET:.0%}: {verdict(share < TARGET)}"]
    return block(table(["Keys", "The request", "The check", "Share", "Target"], [row]), conditions("flask"))
