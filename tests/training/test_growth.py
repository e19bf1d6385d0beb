"""Training's work grows with its rows, and no faster."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.pipeline import Pipeline

from kernelglass.cli import main


@pytest.mark.parametrize("kind", ["linear", "tree"])
def test_held_out_rows_are_not_split_by_the_number_of_training_rows(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sizes, predict = [], Pipeline.predict
    monkeypatch.setattr(Pipeline, "predict", lambda self, X: sizes.append(len(X)) or predict(self, X))
    x = np.random.default_rng(0).integers(100, size=10_000)
    pd.DataFrame({"x": x, "y": 2.5 * x}).to_csv("data.csv", index=False)
    result = CliRunner().invoke(main, f"train data.csv --target y --name m --kind {kind}")
    assert result.exit_code == 0, result.output
    assert sizes[0] == 2000  # all the held-out rows at once
