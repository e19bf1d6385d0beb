"""The measures that `train` prints, against `sklearn.metrics` on the held-out rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from kernelglass.offline.training import quality, run


@pytest.mark.parametrize("task", ["classes", "threshold", "amounts"])
def test_the_measures_are_those_of_the_held_out_rows(train, monkeypatch, task):
    random, splits = np.random.default_rng(0), []
    monkeypatch.setattr(run, "hold_out", lambda *given: splits.append(quality.hold_out(*given)) or splits[0])
    labels = random.choice(["a", "b"], 60)
    if task == "classes":
        labels[:2] = "c"  # too rare to be held out
    table = pd.DataFrame({"x": random.normal(size=60), "y": random.normal(size=60) if task == "amounts" else labels})
    found = train(table, "--kind knn --k 3" + " --threshold 0.3 --positive a" * (task == "threshold"))
    (learned, held), found = splits[0], found.report["held_out"]
    estimator = (KNeighborsRegressor if task == "amounts" else KNeighborsClassifier)(3)
    answers = estimator.fit(learned.frame, learned.targets).predict(held.frame)
    if task == "threshold":
        answers = np.where(estimator.predict_proba(held.frame)[:, 0] >= 0.3, "a", "b")
    if task == "amounts":
        assert found["r2"] == pytest.approx(metrics.r2_score(held.targets, answers))
        assert found["mae"] == pytest.approx(metrics.mean_absolute_error(held.targets, answers))
        return
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(held.targets, answers))
    assert found["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(held.targets, answers))
    counts = metrics.confusion_matrix(held.targets, answers, labels=estimator.classes_)
    assert found["confusion"]["counts"] == counts.tolist()
