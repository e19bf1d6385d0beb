"""Every measure against `sklearn.metrics` on the same answers, and the count of ties against brute force."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, RadiusNeighborsClassifier
from sklearn.svm import SVC, OneClassSVM
from sklearn.tree import DecisionTreeClassifier

import kernelglass

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:sklearn")  # of absent classes, which are the point


@pytest.fixture
def report_of(tmp_path):
    def report(estimator, rows, labels=None, by=None, **options):
        path = kernelglass.publish(estimator, "m", tmp_path, **options).path
        (tmp_path / "m.toml").write_text("explain = false")  # the studies take time
        return kernelglass.evaluate(path, rows, labels, by=by).to_dict()

    return report


def parts(report, groups):
    """The whole and each group, with the mask of its rows."""
    assert len(report["by"]["groups"]) == len(set(groups))
    yield report, np.full(len(groups), True)
    yield from ((group, groups == int(group["value"])) for group in report["by"]["groups"])


def check_counts(found, truth, answers, classes):
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(truth, answers))
    assert found["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(truth, answers))
    assert found["confusion"] == [[np.sum((truth == a) & (answers == b)) for b in classes] for a in classes]
    for name, measure in [("precision", metrics.precision_score), ("recall", metrics.recall_score)]:
        expected = measure(truth, answers, labels=classes, average=None, zero_division=np.nan)
        assert np.array(found[name], dtype=float) == pytest.approx(expected, nan_ok=True)


def check_calibration(found, happened, said):
    observed, stated = calibration_curve(happened, said, n_bins=10, pos_label=True)
    assert [each["observed"] for each in found["calibration"]] == pytest.approx(observed)
    assert [each["probability"] for each in found["calibration"]] == pytest.approx(stated)
    assert sum(each["rows"] for each in found["calibration"]) == len(said)


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.full) for seed in range(6, 36))])
def test_classes_with_unknown_labels_absent_classes_and_thresholds(report_of, seed):
    random, count = np.random.default_rng(seed), 2 if seed % 3 else 4
    train, rows, classes = random.normal(size=(60, 2)), random.normal(size=(50, 2)), np.array(list("abcd"[:count]))
    kinds = [LogisticRegression(), KNeighborsClassifier(7), DecisionTreeClassifier(max_depth=3, random_state=0)]
    estimator = kinds[random.integers(3)].fit(train, random.choice(classes, 60))
    truth = random.choice([*classes[seed % 2 * (count > 2) :], *["x", "y", "z"] * (seed % 6 > 1)], 50)
    groups, chances = np.where(truth == "b", 2, random.integers(2, size=50)), estimator.predict_proba(rows)
    groups[:10] = 0
    answers, positive, options = estimator.predict(rows), 1, {}
    if seed % 3 == 2:
        answers, positive = np.where(chances[:, 0] >= 0.45, "a", "b"), 0
        options = {"threshold": 0.45, "positive": "a"}
    report = report_of(estimator, rows, truth, groups, **options)
    for found, chosen in parts(report, groups):
        labels, said = truth[chosen], chances[chosen]
        check_counts(found, labels, answers[chosen], classes)
        sought = [c for c in ([positive] if count == 2 else range(count)) if 0 < np.mean(labels == classes[c]) < 1]
        areas = [metrics.roc_auc_score(labels == classes[c], said[:, c]) for c in sought]
        assert found["roc_auc"] == (pytest.approx(np.mean(areas)) if areas else None)
        briers = [metrics.brier_score_loss(labels == classes[c], said[:, c], pos_label=True) for c in range(count)]
        assert found["brier"] == pytest.approx(briers[positive] if count == 2 else sum(briers))
        if count == 2:
            check_calibration(found, labels == classes[positive], said[:, positive])
        else:
            check_calibration(found, labels == classes[said.argmax(axis=1)], said.max(axis=1))
    if count == 2:
        curve = metrics.roc_curve(truth == classes[positive], chances[:, positive])
        assert report["roc_curve"] == pytest.approx(np.column_stack(curve[:2]))
        assert report["positive"] == classes[positive]


def test_a_threshold_on_the_score_of_the_first_class(report_of):
    random = np.random.default_rng(0)
    (train, rows), (labels, truth) = random.normal(size=(2, 50, 2)), random.choice(["bad", "good"], (2, 50))
    svm = SVC().fit(train, labels)
    report, scores = report_of(svm, rows, truth, threshold=0.2, positive="bad"), -svm.decision_function(rows)
    check_counts(report, truth, np.where(scores >= 0.2, "bad", "good"), svm.classes_)
    assert report["roc_curve"] == pytest.approx(np.column_stack(metrics.roc_curve(truth, scores, pos_label="bad")[:2]))


def test_the_outlier_label_may_be_the_right_answer(report_of):
    random = np.random.default_rng(0)
    train, rows = random.normal(size=(2, 50, 2))
    estimator = RadiusNeighborsClassifier(0.3, outlier_label="x").fit(train, random.choice(["a", "b"], 50))
    truth, answers = random.choice(["a", "b", "x", "y"], 50), estimator.predict(rows)
    report, chances = report_of(estimator, rows, truth), estimator.predict_proba(rows)
    assert ((truth == "x") & (answers == "x")).any()
    check_counts(report, truth, answers, estimator.classes_)
    assert report["ties"]["rows"] == np.sum(chances[:, 0] == 0.5)


def test_novelty(report_of):
    random = np.random.default_rng(0)
    (train, rows), truth = random.normal(size=(2, 50, 2)), random.choice([-1, 1], 50)
    svm = OneClassSVM(nu=0.3).fit(train)
    report = report_of(svm, rows, truth)
    check_counts(report, truth, svm.predict(rows), [-1, 1])
    assert report["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, svm.decision_function(rows)))


@pytest.mark.parametrize("seed", range(2))
def test_amounts_also_where_a_group_has_one_row_or_equal_labels(report_of, seed):
    random = np.random.default_rng(seed)
    rows, truth = random.normal(size=(30, 2)), random.normal(size=30) * 1000**seed
    estimator, groups = LinearRegression().fit(rows, truth), np.repeat([0, 1, 2], [1, 4, 25])
    truth[groups == 1] = 3
    for found, chosen in parts(report_of(estimator, rows, truth, groups), groups):
        pair = truth[chosen], estimator.predict(rows[chosen])
        assert found["r2"] == (pytest.approx(metrics.r2_score(*pair)) if chosen.sum() > 1 else None)
        assert found["mae"] == pytest.approx(metrics.mean_absolute_error(*pair))
        assert found["rmse"] == pytest.approx(metrics.root_mean_squared_error(*pair))
        assert found["bias"] == pytest.approx(np.mean(pair[1] - pair[0]))


def level(numbers):
    return (numbers == numbers.max(axis=1, keepdims=True)).sum(axis=1) > 1


def test_ties_of_neighbours(report_of):
    random = np.random.default_rng(0)
    (train, rows), labels = random.integers(9, size=(2, 40, 2)), random.integers(3, size=40)
    squares = ((rows[:, None] - train) ** 2).sum(axis=2)
    order, ranked = np.argsort(squares, kind="stable"), np.sort(squares)
    vote, distance = level(np.eye(3)[labels[order[:, :4]]].sum(axis=1)), ranked[:, 3] == ranked[:, 4]
    expected = {"rows": (vote | distance).sum(), "vote": vote.sum(), "distance": distance.sum()}
    assert 0 < expected["vote"] < expected["rows"]
    assert report_of(KNeighborsClassifier(4).fit(train, labels), rows)["ties"] == expected
    alone = {"rows": distance.sum(), "vote": 0, "distance": distance.sum()}
    assert report_of(KNeighborsRegressor(4).fit(train, labels), rows)["ties"] == alone


def test_ties_of_pairs_and_of_leaves(report_of):
    random = np.random.default_rng(0)
    (train, rows), labels = random.normal(size=(2, 100, 2)), random.integers(5, size=100)
    svm = SVC(gamma=2, decision_function_shape="ovo").fit(train, labels)
    winners = np.where(svm.decision_function(rows) > 0, *np.triu_indices(5, 1))
    tree = DecisionTreeClassifier(min_samples_leaf=4, random_state=0).fit(train, labels)
    for estimator, numbers in [(svm, np.eye(5)[winners].sum(axis=1)), (tree, tree.predict_proba(rows))]:
        assert report_of(estimator, rows)["ties"]["vote"] == level(numbers).sum() > 0
    assert report_of(SVC(gamma=2, break_ties=True).fit(train, labels), rows)["ties"]["rows"] == 0
