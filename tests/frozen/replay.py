"""Puts a recorded question to today's code, and compares the answer with the recorded one."""

import csv
import io
import json
import math
import re
import shutil
from dataclasses import asdict
from pathlib import Path

from click.testing import CliRunner

import kernelglass
from tests.frozen import surfaces

RECORDINGS = Path(__file__).with_name("replies")
DEMO_FOLDER = Path(__file__).parents[2] / "models"
DEMOS = ("penguins-knn", "penguins-mass", "penguins-svm", "spirals")
# Written for people, so a release may reword them.
PROSE = {"summary", "message", "detail", "title", "error"}
# Attributes of every explanation, though `asdict` lists them only for their own family.
_OF_ONE_FAMILY = ("votes", "decisions", "neighbors", "ballots", "tie")
_HEADERS = ("Content-Type", "Kernelglass-Model-Version", "Kernelglass-Digest")


class Replay:
    def __init__(self, folder):
        self.folder, self.models, self.cache = folder, folder / "models", folder / "cache"
        for demo in DEMOS:
            shutil.copytree(DEMO_FOLDER / demo, self.models / demo)
            shutil.copy(DEMO_FOLDER / f"{demo}.toml", self.models)
        # Lists of models are asked of the demos alone, so that recording another model does not change them.
        self.demo_client = surfaces.http_client(self.models, self.cache)
        shutil.copytree(RECORDINGS / "models", self.models, dirs_exist_ok=True)
        self.client = surfaces.http_client(self.models, self.cache)

    def answer(self, question):
        ((surface, details),) = question.items()
        return getattr(self, f"_{surface}")(**details)

    def _http(self, method, path, **body):
        client = self.demo_client if path.endswith("/models") else self.client
        reply = client.open(path, method=method, **body)
        headers = {name: reply.headers[name] for name in _HEADERS if name in reply.headers}
        return {"status": reply.status_code, "headers": headers, "body": _unpacked(reply.get_json(silent=True))}

    def _python(self, model, call, instances, options):
        (path,) = (path for path in self.models.glob(f"{model}*") if path.stem == model and path.suffix != ".toml")
        result = getattr(kernelglass.load(path), call)(instances, **options)
        answer = asdict(result)
        for explanation, fields in zip(
            getattr(result, "explanations", ()), answer.get("explanations", ()), strict=True
        ):
            fields.update({name: getattr(explanation, name) for name in _OF_ONE_FAMILY if name not in fields})
        return json.loads(json.dumps(answer))

    def _command(self, words, data):
        (file := self.folder / "data.csv").write_text(data)
        (output := self.folder / "output").write_text("")
        places = ["--models", str(self.models), "--cache-dir", str(self.cache), "--workers", "1"]
        arguments = [*words, str(file), "-o", str(output), *places]
        result = CliRunner().invoke(surfaces.COMMAND_LINE, arguments, catch_exceptions=False)
        text = output.read_text("utf-8-sig")
        if "--json" in words:
            return {"exit": result.exit_code, "lines": [json.loads(line) for line in text.splitlines()]}
        heading, *rows = list(csv.reader(io.StringIO(text))) or [[]]
        rows = [dict(zip(heading, map(_cell, row), strict=True)) for row in rows]
        return {"exit": result.exit_code, "heading": heading, "rows": rows}


def _cell(text):
    """A fraction is compared as a number, and all else as text."""
    return float(text) if re.fullmatch(r"-?\d+(\.\d+(e[-+]?\d+)?|e[-+]?\d+)", text) else text or None


def _unpacked(value):
    """The Open Inference Protocol carries explanations and warnings as JSON inside strings."""
    if isinstance(value, dict):
        return {key: _unpacked(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_unpacked(inner) for inner in value]
    return {"JSON text": json.loads(value)} if isinstance(value, str) and value.startswith(("{", "[")) else value


def differences(then, now, wording=False, place=""):
    """Where `now` breaks with `then`. It may have more fields and, unless `wording` counts, other prose."""
    if type(then) is not type(now):
        yield f"{place}: was {then!r}, is {now!r}"
    elif isinstance(then, dict):
        for key, value in then.items():
            if key not in now:
                yield f"{place}.{key}: is gone"
            elif wording or key not in PROSE or not (isinstance(value, str) and isinstance(now[key], str) and now[key]):
                yield from differences(value, now[key], wording, f"{place}.{key}")
    elif isinstance(then, list) and len(then) == len(now):
        for index, (old, new) in enumerate(zip(then, now, strict=True)):
            yield from differences(old, new, wording, f"{place}[{index}]")
    elif not (math.isclose(then, now, rel_tol=1e-9, abs_tol=1e-11) if isinstance(then, float) else then == now):
        yield f"{place}: was {then!r}, is {now!r}"


def recorded(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
