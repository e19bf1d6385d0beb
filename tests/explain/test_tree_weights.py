"""A weighted tree's shares are never told as shares of rows. The true counts come from scikit-learn's own leaves."""

import re
from dataclasses import asdict

import joblib
import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.calibration import CalibratedClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from kernelglass.cli import main
from kernelglass.errors import VerificationError

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(size=(300, 3)).round(2)
THREE = np.digitize(ROWS[:, 0] + RANDOM.normal(size=300), [0.3, 1.2])
TWO = np.where(THREE == 2, "bad", "good")
WEIGHTS = RANDOM.integers(1, 4, 300)


def tree(**options):
    return DecisionTreeClassifier(**{"max_depth": 2, "min_samples_leaf": 25, "random_state": 0} | options)


def served(estimator, folder, **options):
    return kernelglass.load(kernelglass.publish(estimator, "m", folder, **options).path)


def true_counts(estimator, node, labels):
    inside = labels[estimator.apply(ROWS) == node]
    return [int((inside == label).sum()) for label in estimator.classes_]


@pytest.mark.parametrize(
    ("options", "weights", "attached"),
    [
        ({"class_weight": "balanced"}, None, False),
        ({"class_weight": {0: 0.3, 1: 2, 2: 5}}, None, False),
        ({"class_weight": "balanced"}, WEIGHTS, True),
        ({"min_samples_leaf": 200, "class_weight": "balanced"}, None, True),
        ({}, WEIGHTS, True),
    ],
)
def test_counts_are_of_rows_and_shares_are_called_weighted(options, weights, attached, tmp_path):
    estimator = tree(**options).fit(ROWS, THREE, sample_weight=weights)
    model = served(estimator, tmp_path, **({"data": ROWS, "targets": THREE} if attached else {}))
    reply = model.explain(ROWS[:20], include=["vectors"])
    kernelglass.verify(reply, model.card)
    for each in reply.explanations:
        counts = true_counts(estimator, each.leaf.node, THREE)
        assert each.leaf.counts == counts
        told = "of the weight that training gave them"
        assert re.search(f"like (all|{counts[each.prediction]} of the) {sum(counts)} training", each.summary)
        differs = each.leaf.shares != pytest.approx(np.divide(counts, sum(counts)))
        assert bool(each.leaf.weighted) == (told in each.summary) == differs


@pytest.mark.parametrize("seed", range(12))
def test_a_count_is_true_or_absent(seed, tmp_path):
    random = np.random.default_rng(seed)
    weights = random.integers(1, 3, 300) if seed % 2 else None
    estimator = tree(max_depth=seed % 4 + 1, min_samples_leaf=2, class_weight=[None, "balanced", {2: 4}][seed % 3])
    estimator.fit(ROWS, THREE, sample_weight=weights)
    for each in served(estimator, tmp_path).explain(ROWS[:40]).explanations:
        counts = true_counts(estimator, each.leaf.node, THREE)
        assert each.leaf.counts in (counts, None)
        if each.leaf.weighted:
            assert "of the weight that training gave" in each.summary
        else:
            assert each.leaf.shares == pytest.approx(np.divide(counts, sum(counts)))
            assert each.leaf.counts == counts


def test_members_count_their_own_classes_and_a_fold_does_not_guess(tmp_path):
    several = OneVsRestClassifier(tree(class_weight="balanced")).fit(ROWS, THREE)
    (each,) = served(several, tmp_path).explain(ROWS[:1]).explanations
    assert "with a probability of" in each.summary
    for own in each.trees:
        assert own.leaf.counts == true_counts(several.estimators_[own.member], own.leaf.node, own.positive == THREE)
    folds = CalibratedClassifierCV(tree(), cv=2).fit(ROWS, THREE, sample_weight=WEIGHTS)
    (each,) = served(folds, tmp_path, data=ROWS, targets=THREE).explain(ROWS[:1]).explanations
    assert [(own.leaf.counts, own.leaf.weighted) for own in each.trees] == [(None, True)] * 2


@pytest.mark.parametrize("change", [{"weighted": None}, {"counts": [1, 1]}])
def test_verify_checks_the_counts(change, tmp_path):
    joblib.dump(tree(class_weight="balanced").fit(ROWS, TWO), tmp_path / "m.joblib")
    model = kernelglass.load(tmp_path / "m.joblib")
    reply = asdict(model.explain([[2, 0, 0]], include=["vectors"]))
    reply["explanations"][0]["leaf"] |= change
    with pytest.raises(VerificationError, match="counts"):
        kernelglass.verify(reply, model.card)


def test_the_terminal_ends_the_path_in_the_answer_under_a_threshold_and_gives_the_counts(tmp_path):
    estimator = tree(class_weight={"bad": 2, "good": 1}).fit(ROWS, TWO)
    chances = estimator.predict_proba(ROWS)[:, 0]
    row = np.flatnonzero((chances > 0.05) & (chances < 0.5))[0]
    kernelglass.publish(estimator, "m", tmp_path, threshold=0.05, positive="bad")
    (tmp_path / "q.csv").write_text("x0,x1,x2\n" + ",".join(map(str, ROWS[row])) + "\n")
    result = CliRunner().invoke(main, ["explain", "m", str(tmp_path / "q.csv"), "--models", str(tmp_path)])
    bad, good = true_counts(estimator, estimator.apply(ROWS)[row], TWO)
    said = " ".join(result.output.split())
    assert f"=> bad {chances[row]:.0%}" in said
    assert "That share goes by the weights of the fit" in said
    assert f"The leaf's rows are: bad {bad}, good {good}." in said
