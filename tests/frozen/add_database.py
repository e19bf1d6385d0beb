"""`python -m tests.frozen.add_database` freezes a database of records, unless the latest migration has one."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from kernelglass.core.settings import Settings
from kernelglass.records import Outcome, open_store
from kernelglass.records.migrations import LATEST
from tests.frozen.artifacts import FOLDER
from tests.frozen.surfaces import http_client

SETTINGS = """
record = true
immutable = ["age"]
redact = ["home"]
counterfactual = {directions = {debt = "down"}, margin = 0.05}
"""
TABLE = pd.DataFrame({"age": [25, 31, 38, 44, 52, 60], "debt": [9, 2, 8, 1, 7, 3], "home": ["own", "rent"] * 3})
LABELS = ["bad", "good", "bad", "good", "bad", "good"]
INSTANCES = [{"age": 30.1, "debt": 8.5, "home": "own"}, {"age": None, "debt": -0.0, "home": "r\0ent"}]
QUESTIONS = [
    ("/predict", {"instances": INSTANCES, "ids": [4711, "Zoë"]}),
    ("/explain", {"instances": INSTANCES[:1], "top": 1, "counterfactual": {"target": "good"}}),
]


def record(folder):
    """Each reply as it was sent, beside scikit-learn's own probabilities."""
    steps = make_column_transformer(
        (SimpleImputer(), ["age", "debt"]), (OneHotEncoder(handle_unknown="ignore"), ["home"])
    )
    pipeline = make_pipeline(steps, LogisticRegression()).fit(TABLE, LABELS)
    models = folder / "models"
    models.mkdir()
    joblib.dump(pipeline, models / "credit.joblib")
    (models / "credit.toml").write_text(SETTINGS)
    client = http_client(models, folder / "cache")
    asked = []
    for path, body in QUESTIONS:
        reply = client.post(path, json={"model": "credit", **body})
        assert reply.status_code == 200, reply.text
        probabilities = pipeline.predict_proba(pd.DataFrame(body["instances"])).tolist()
        asked.append({"path": path, "body": body, "reply": reply.json, "probabilities": probabilities})
    with closing(open_store(Settings(models=models))) as store:
        store.attach("credit", [Outcome(id=4711, outcome="good")])
    return asked


if __name__ == "__main__":
    frozen = FOLDER / f"records-{LATEST}.db"
    if not frozen.exists():
        with TemporaryDirectory() as scratch:
            asked = record(Path(scratch))
            with closing(sqlite3.connect(Path(scratch, "models.db"))) as database:
                database.execute("VACUUM INTO ?", [str(frozen)])
        frozen.with_suffix(".json").write_text(json.dumps(asked, indent=1) + "\n")
        print("added", frozen.name)
