"""Drift is measured only from rows that stand for the training data."""

import json

import pytest
from click.testing import CliRunner
from sklearn.datasets import load_iris
from sklearn.svm import SVC

import kernelglass
from kernelglass.cli import main


@pytest.mark.parametrize("attached", [False, True])
def test_an_svms_own_training_rows_never_seem_to_have_drifted(attached, tmp_path):
    rows, labels = load_iris(return_X_y=True, as_frame=True)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    kernelglass.publish(SVC().fit(rows, labels), "m", tmp_path, data=rows if attached else None)
    arguments = ["evaluate", "m", str(tmp_path / "rows.csv"), "--models", str(tmp_path), "--json"]
    report = json.loads(CliRunner().invoke(main, arguments).stdout)
    if attached:
        assert report["drift"] == dict.fromkeys(rows, 0)
    else:
        assert not report["drift"]
        assert "support vectors are no fair sample" in report["unavailable"]["drift"]
