"""The work of training and publishing grows with the data, and no faster."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

import kernelglass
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


def test_many_classes_take_no_more_memory_to_publish(tmp_path):
    X = np.random.default_rng(0).normal(size=(600, 3))
    tree = DecisionTreeClassifier(max_depth=8, random_state=0).fit(X, np.arange(600) % 150)
    tracemalloc.start()
    try:
        kernelglass.publish(tree, "m", tmp_path, data=X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 150 * 2**20  # a share of each class for each row in each of 256 trials is 176 MiB alone
