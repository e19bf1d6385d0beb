"""Default explanations for a batch, against the first release, which is taken from git."""

import io
import json
import os
import shutil
import statistics
import subprocess
import sys
import tarfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

import kernelglass
from benchmarks.report import Target, block, conditions, duration, targets_table
from benchmarks.workloads import DATA, SVC_SATELLITE

RELEASE = "8ffb05a"
# Two releases cannot share a process. Each prints its reply, and then the seconds of one call for each line it is sent.
CONTENDER = """
import dataclasses, json, sys, time
import kernelglass, numpy
assert kernelglass.__file__.startswith(sys.argv[1])
model, rows = kernelglass.load(sys.argv[2]), numpy.array(json.loads(input()))
print(json.dumps(dataclasses.asdict(model.explain(rows))), flush=True)
for _ in sys.stdin:
    start = time.process_time()
    model.explain(rows)
    print(time.process_time() - start, flush=True)
"""


def released_source() -> Path:
    folder = DATA / f"release-{RELEASE}"
    if not folder.exists():
        archive = subprocess.run(["git", "archive", RELEASE, "service"], cwd=DATA.parents[1], capture_output=True)
        if archive.returncode:
            raise SystemExit(f"This needs commit {RELEASE}. Run it in a clone that has the whole history.")
        unfinished = folder.with_suffix(".partial")
        shutil.rmtree(unfinished, ignore_errors=True)
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(unfinished, filter="data")
        unfinished.rename(folder)
    return folder / "service"


def check_same(then: object, now: object, place: str = "reply") -> None:
    """Replies may gain fields and reword their prose. Numbers may differ by rounding."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then.keys() - {"message", "summary"}:
            check_same(then[key], now[key], f"{place}.{key}")
    elif isinstance(then, list) and isinstance(now, list):
        for position, pair in enumerate(zip(then, now, strict=True)):
            check_same(*pair, f"{place}[{position}]")
    elif then != now and not (isinstance(then, float) and np.isclose(then, now, rtol=0, atol=1e-9)):
        raise SystemExit(f"{place} was {then!r} in {RELEASE}, and is {now!r}.")


def ask(process: subprocess.Popen, line: str = "") -> object:
    print(line, file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())


def run(quick: bool) -> str:
    model, rows = SVC_SATELLITE.model_file(), SVC_SATELLITE.batch()
    with ExitStack() as stack:
        processes = []
        for source in (released_source(), Path(kernelglass.__file__).parents[1]):
            command, environment = [sys.executable, "-c", CONTENDER, source, model], {"PYTHONPATH": str(source)}
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            processes.append(
                stack.enter_context(subprocess.Popen(command, env=os.environ | environment, text=True, **pipes))
            )
        check_same(*(ask(process, json.dumps(rows.tolist())) for process in processes))
        turns = [[ask(process) for process in processes] for _ in range(7 if quick else 41)]
    # The mean, since the garbage collector's longest passes fall in only some of the calls.
    then, now = map(statistics.mean, zip(*turns, strict=True))
    work = f"Default explanations, {SVC_SATELLITE.name}, {len(rows)} rows"
    return block(targets_table([Target(work, RELEASE, duration(then), duration(now), then / now, 3)]), conditions())
