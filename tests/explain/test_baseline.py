"""The baseline that a new version stores."""

from itertools import combinations

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

import kernelglass
from kernelglass.cli import main
from kernelglass.errors import InvalidInputError
from kernelglass.numerics.herding import herd

ROWS = np.random.default_rng(0).lognormal(0, 0.5, (200, 3)).round(2)
AMOUNTS = ROWS[:, 0] * ROWS[:, 1] - ROWS[:, 2]
CURVED = [SVR(), KernelRidge(kernel="rbf"), DecisionTreeRegressor(max_depth=4)]


def attributions(path, instance, **options):
    (found,) = kernelglass.load(path).explain([instance], include=["attributions"], **options).explanations
    return (found.decisions or found.sums or [found])[0].attributions


def test_herding_finds_the_rows_that_brute_force_does():
    points = np.array([-9.0, -4, 1, 2, 3, 7])
    best = min(combinations(range(6), 3), key=lambda rows: abs(points[list(rows)].sum()))
    assert points[herd(np.outer(points, points), 3)].sum() == points[list(best)].sum() == 0


@pytest.mark.parametrize("estimator", CURVED)
def test_the_default_stands_for_all_rows_and_is_the_same_each_time(estimator, tmp_path):
    estimator.fit(ROWS, AMOUNTS)
    first, second = (kernelglass.publish(estimator, "m", tmp_path, ROWS).path for _ in range(2))
    baseline, answers = attributions(first, ROWS[0]).baseline, estimator.predict(ROWS)
    assert (baseline.source, baseline.rows) == ("training", 32)
    # 32 random rows would typically be off by 0.18 of the spread.
    assert abs(baseline.value - answers.mean()) < 0.04 * answers.std()
    assert (first / "manifest.json").read_bytes() == (second / "manifest.json").read_bytes()


def test_a_linear_model_compares_with_the_mean_of_all_rows(tmp_path):
    estimator = LinearRegression().fit(ROWS, AMOUNTS)
    found = attributions(kernelglass.publish(estimator, "m", tmp_path, ROWS).path, ROWS[0])
    assert found.baseline.rows == 200
    assert list(found.values.values()) == pytest.approx(estimator.coef_ * (ROWS[0] - ROWS.mean(axis=0)))


def test_sparse_rows_are_herded(tmp_path):
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in random.integers(900, size=6)) for _ in range(80)]
    rows = TfidfVectorizer().fit_transform(texts)
    estimator = KernelRidge().fit(rows, AMOUNTS[:80])
    baseline = attributions(kernelglass.publish(estimator, "m", tmp_path, rows).path, rows.toarray()[0]).baseline
    assert baseline.rows == 32
    assert baseline.value == pytest.approx(estimator.predict(rows).mean(), abs=0.04 * estimator.predict(rows).std())


def test_a_plain_file_keeps_its_sample(tmp_path):
    estimator = KernelRidge(kernel="rbf").fit(ROWS, AMOUNTS)
    joblib.dump(estimator, tmp_path / "m.joblib")
    sample = ROWS[np.random.RandomState(0).permutation(200)[:16]]
    assert attributions(tmp_path / "m.joblib", ROWS[0]).baseline.value == pytest.approx(
        estimator.predict(sample).mean()
    )


@pytest.mark.parametrize("estimator", [*CURVED, LinearRegression(), make_pipeline(SplineTransformer(), Ridge())])
def test_the_publishers_rows_are_all_used_unless_a_request_has_its_own(estimator, tmp_path):
    path = kernelglass.publish(estimator.fit(ROWS, AMOUNTS), "m", tmp_path, baseline=ROWS[:40]).path
    for rows, source, options in (ROWS[:40], "stored", {}), (ROWS[50:52], "request", {"baseline": ROWS[50:52]}):
        baseline = attributions(path, ROWS[0], **options).baseline
        assert (baseline.source, baseline.rows) == (source, len(rows))
        assert baseline.value == pytest.approx(estimator.predict(rows).mean())


@pytest.mark.parametrize(
    ("estimator", "baseline", "words"),
    [
        (KNeighborsClassifier(), ROWS[:2], "no baseline"),
        (SVR(), ROWS[:2, :2], "baseline"),
        (SVR(), [], "baseline"),
        (SVR(), np.tile(ROWS, (250, 1)), "Give fewer"),
    ],
)
def test_an_unusable_baseline_publishes_nothing(estimator, baseline, words, tmp_path):
    with pytest.raises(InvalidInputError, match=words):
        kernelglass.publish(estimator.fit(ROWS, AMOUNTS.astype(int)), "m", tmp_path, baseline=baseline)
    assert not list(tmp_path.iterdir())


def test_the_commands_take_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(ROWS[:50], columns=["a", "b", "c"]).assign(y=AMOUNTS[:50])
    table.to_csv("all.csv", index=False)
    table[:5].to_csv("few.csv", index=False)
    (tmp_path / "bad.csv").write_text("a,b,c\n1,2,3\n1,x,3\n")
    training = "train all.csv --target y --name m --kind smoother --baseline"
    assert CliRunner().invoke(main, f"{training} few.csv").exit_code == 0
    assert CliRunner().invoke(main, "import models/m/1 --name m").exit_code == 0
    assert CliRunner().invoke(main, "import models/m/1 --name m --baseline all.csv").exit_code == 0
    assert [attributions(f"models/m/{version}", ROWS[0]).baseline.rows for version in (1, 2, 3)] == [5, 5, 50]
    refusal = CliRunner().invoke(main, f"{training} bad.csv").output
    assert "Error: bad.csv" in refusal
    assert "line 3" in refusal.lower()
