"""What recording to SQLite costs a server, with wrk on loopback."""

import shutil
import sqlite3
import tempfile
from pathlib import Path

import joblib
import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.report import block, conditions, duration, table, verdict
from benchmarks.throughput import Call, Load, our_request, race, without_c_parser
from benchmarks.workloads import mixed_pipeline
from tests.servers import serving

_ONE_ROW_SHARE = 0.6
_BATCH_SHARE, _BATCH_RATE = 0.5, 20_000
_HEADINGS = ["Work", "Rows, without", "Rows, recording", "Share", "p99, without", "p99, recording", "Target"]


def _figures(rows: int, plain: Load, recording: Load) -> list[str]:
    share, records = recording.rate / plain.rate, recording.rate * rows
    if rows == 1:
        target = f"{_ONE_ROW_SHARE:.0%}: {verdict(share >= _ONE_ROW_SHARE)}"
    else:
        target = f"{_BATCH_RATE:,}/s or {_BATCH_SHARE:.0%}: {verdict(records >= _BATCH_RATE or share >= _BATCH_SHARE)}"
    rates = f"{plain.rate * rows:,.0f}/s", f"{records:,.0f}/s"
    return [*rates, f"{int(share * 100)}%", duration(plain.p99), duration(recording.p99), target]


def run(quick: bool) -> str:
    if not shutil.which("wrk"):
        raise SystemExit("The benchmark of records needs wrk. On Debian or Ubuntu: apt-get install wrk")
    pipeline, mixed_rows = mixed_pipeline()
    numbers = np.random.default_rng(0).normal(size=(100, 20))
    estimators = {"linear": LogisticRegression().fit(numbers, numbers[:, 0] > 0), "pipeline": pipeline}
    cases = [
        ("linear, one row", "linear", numbers[:1]),
        ("pipeline, one row", "pipeline", mixed_rows[:1]),
        ("pipeline, 256 rows", "pipeline", mixed_rows.sample(256, replace=True, random_state=0)),
    ]
    figures = []
    # Not in the temporary folder, which may be in memory, where a commit waits for no disk.
    with tempfile.TemporaryDirectory(dir=Path(__file__).parent, prefix=".records-") as scratch:
        models = Path(scratch, "models")
        models.mkdir()
        for name, estimator in estimators.items():
            joblib.dump(estimator, models / f"{name}.joblib")
            joblib.dump(estimator, models / f"{name}-recording.joblib")
            (models / f"{name}-recording.toml").write_text("record = true\n")
        with serving(models, workers=2, environment=without_c_parser(Path(scratch))) as server:
            for work, name, rows in cases:
                plain, recording = (Call(server, *our_request(model, rows)) for model in (name, f"{name}-recording"))
                if recording.reply()["records"] == recording.reply()["records"]:
                    raise SystemExit("Equal requests were taken for repeats, so the load would write nothing.")
                loads = race({"plain": plain, "recording": recording}, estimators[name].predict(rows), quick)
                figures.append([work, *_figures(len(rows), **loads)])
    return block(table(_HEADINGS, figures), conditions("sqlalchemy", also=f"SQLite {sqlite3.sqlite_version}"))
