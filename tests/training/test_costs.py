"""A threshold that `train` is given, or chooses from costs."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from kernelglass.cli import main
from kernelglass.offline.training.thresholds import cheapest_cut

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=300)
LOANS = pd.DataFrame({"x": X, "y": np.where(RANDOM.random(300) < 1 / (1 + np.exp(1 - 1.5 * X)), "bad", "good")})


@pytest.mark.parametrize("seed", range(20))
def test_no_cut_is_cheaper(seed):
    random = np.random.default_rng(seed)
    chances, gains = random.integers(6, size=12) / 5, random.choice([seed / 4 + 0.1, -1], size=12)
    cut = cheapest_cut(chances, gains, are_probabilities=True)
    assert 0 < cut <= 1
    best = max(gains[chances >= each].sum() for each in np.linspace(0.01, 1, 100))
    assert gains[chances >= cut].sum() == pytest.approx(best)


@pytest.mark.parametrize(
    "flags", ["--kind linear", "--kind tree --max-depth 2", "--kind knn --k 15", "--kernel linear"]
)
def test_costs_move_the_threshold_and_the_report_follows(train, flags):
    trained = train(LOANS, f"{flags} --cost bad=5")
    account, threshold = trained.report["threshold"], trained.model.card["threshold"]
    assert threshold["positive"] == "bad"
    assert threshold["value"] < (0.4 if threshold["on"] == "probability" else 0)
    assert account["out_of_fold"]["after"] < account["out_of_fold"]["before"]
    (_, missed), (lost, _) = trained.report["held_out"]["confusion"]["counts"]
    assert account["held_out"]["after"] == 5 * missed + lost
    assert "cost of the mistakes" in trained.output


def test_a_search_goes_by_the_costs(train):
    report = train(LOANS, "--kind tree --max-depth 3 --no-scale --holdout 0 --cost bad=5 --search").report
    folds, bad, costs = StratifiedKFold(5, shuffle=True, random_state=0), LOANS.y == "bad", {}
    for leaf in (50, 20, 10, 5, 2, 1):
        tree = DecisionTreeClassifier(max_depth=3, min_samples_leaf=leaf)
        chances = cross_val_predict(tree, LOANS[["x"]], LOANS.y, cv=folds, method="predict_proba")[:, 0]
        costs[leaf] = min(np.where(chances >= cut, ~bad, 5 * bad).mean() for cut in {*chances, 1} - {0})
    assert report["parameters"]["min_leaf"] == min(costs, key=costs.get)
    assert report["search"]["score"] == pytest.approx(min(costs.values()))


def test_a_given_threshold_names_a_numbered_class_as_text(train):
    model = train(LOANS.assign(y=(LOANS.y == "good").astype(int)), "--probabilities --threshold 0.2 --positive 0").model
    reply = model.predict(X[:50, None])
    assert reply.predictions == [int(bad < 0.2) for bad, _ in reply.probabilities]


@pytest.mark.parametrize("kind", ["svm", "knn"])
def test_strings_take_costs_too(train, kind):
    words = ["".join(RANDOM.choice(list("AACGT" if row % 3 else "ACGTT"), size=12)) for row in range(60)]
    table = pd.DataFrame({"dna": words, "y": ["common" if row % 3 else "rare" for row in range(60)]})
    model = train(table, f"--kind {kind} --kernel spectrum --cost rare=9").model
    assert model.predict(words).predictions.count("rare") > 20
    assert model.explain(words[:1]).explanations[0].decided_by == "threshold"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--cost ugly=5", "not a class"),
        ("--cost bad=0", "above 0"),
        ("--cost bad=5 --threshold 0.2", "not both"),
        ("--threshold 0.2", "positive class"),
        ("--positive bad", "--threshold or --cost"),
        ("--kind linear --threshold 20 --positive bad", "at most 1"),
    ],
)
def test_flags_that_do_not_fit_are_refused(refusal, flags, message):
    assert message in refusal(LOANS, flags)


@pytest.mark.parametrize("flags", ["", "--cost bad=5"])
def test_importing_a_version_with_another_threshold_drops_what_was_measured_before(train, flags):
    chances = train(LOANS, f"--kind linear {flags}").model.predict(X[:, None]).probabilities
    result = CliRunner().invoke(main, "import models/m/1 --name m --threshold 0.3 --positive good")
    assert result.exit_code == 0, result.output
    model = kernelglass.load("models/m/2")
    assert model.predict(X[:, None]).predictions == ["good" if good >= 0.3 else "bad" for _, good in chances]
    report = model.card["provenance"]["training"]
    assert report["held_out"] is None
    assert "threshold" not in report
