"""A threshold or a calibration chooses the label, and no part of an explanation says otherwise."""

import re
from copy import deepcopy

import joblib
import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from kernelglass.cli import main
from kernelglass.client.verification import verify
from kernelglass.errors import InvalidInputError, VerificationError

RANDOM = np.random.default_rng(3)
ROWS, QUERIES = RANDOM.normal(size=(150, 2)), RANDOM.normal(size=(40, 2))
LABELS = np.where(ROWS @ [1, 0.5] + RANDOM.normal(size=150) > -0.8, "good", "bad")


def cut(estimator, threshold, positive=None, method="auto"):
    return FixedThresholdClassifier(estimator, threshold=threshold, pos_label=positive, response_method=method)


def calibrated(estimator, method="sigmoid", ensemble=False):
    return CalibratedClassifierCV(estimator, method=method, cv=3, ensemble=ensemble)


def tree():
    return DecisionTreeClassifier(max_depth=3, random_state=0)


WITH_RADIUS = {
    "svm score": cut(SVC(), -0.9, "bad"),
    "svm coupled": cut(SVC(kernel="linear", probability=True, random_state=0), 0.2, "bad"),
    "logistic": cut(LogisticRegression(), 1 / 6, "bad"),
    "logistic score": cut(LogisticRegression(), 1.5, method="decision_function"),
    "huber": cut(SGDClassifier("modified_huber", alpha=0.1, random_state=0), 1),
    "ridge": cut(RidgeClassifier(), "auto", "bad"),
    "knn": cut(KNeighborsClassifier(5), 0.2, "bad"),
    "tree": cut(tree(), 0.15, "bad"),
}
ESTIMATORS = WITH_RADIUS | {
    "splines": make_pipeline(SplineTransformer(n_knots=3), cut(LogisticRegression(), 0.8)),
    "weighted knn": cut(KNeighborsClassifier(7, weights="distance"), 0.8),
    "one-vs-rest": cut(OneVsRestClassifier(LogisticRegression()), 0.2, "bad"),
    "cut sigmoid": cut(calibrated(LogisticRegression()), 0.2, "bad"),
    "cut folds": cut(calibrated(SVC(), ensemble=True), 0.2, "bad"),
    "cut knn folds": cut(calibrated(KNeighborsClassifier(), ensemble=True), 0.2, "bad"),
    "cut tree sigmoid": cut(calibrated(tree()), 0.2, "bad"),
    "tuned": TunedThresholdClassifierCV(LogisticRegression(), scoring=make_scorer(f1_score, pos_label="bad"), cv=2),
    "sigmoid": calibrated(SVC(class_weight="balanced")),
    "isotonic": calibrated(SVC(kernel="linear"), "isotonic"),
    "temperature": calibrated(RidgeClassifier(), "temperature"),
}


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("thresholds")
    published = {name: kernelglass.publish(each.fit(ROWS, LABELS), "m", folder) for name, each in ESTIMATORS.items()}
    return {name: kernelglass.load(each.path) for name, each in published.items()}


def summary_implies(summary):
    """Each label that a reader can work out from the summary's own words and numbers."""
    other = {"good": "bad", "bad": "good"}
    labels = re.findall(r'Predicted "(\w+)"', summary)
    percent = r"(?:under |over )?(\S+?)%"
    for label, own, limit in re.findall(rf'of "(\w+)" is {percent}, which .*? threshold of {percent}', summary):
        labels.append(label if float(own) >= float(limit) else other[label])
    for own, label, bound, limit in re.findall(r'score is (\S+), and "(\w+)" needs at (\w+) (\S+\d|\d)\.', summary):
        is_met = float(own) >= float(limit) if bound == "least" else float(own) <= float(limit)
        labels.append(label if is_met else other[label])
    for own in re.findall(f"with a probability of {percent}", summary):
        labels.append(labels[0] if float(own) > 50 else other[labels[0]])
    if "in a tie with" in summary:
        labels.append(min(other))
    return labels


@pytest.mark.parametrize("name", ESTIMATORS)
def test_summary_and_label_agree_on_every_row(loaded, name):
    model, expected = loaded[name], ESTIMATORS[name].predict(QUERIES).tolist()
    reply = model.explain(QUERIES, include=["vectors", "attributions"], top=1)
    assert model.predict(QUERIES).predictions == [each.prediction for each in reply.explanations] == expected
    assert "probability_disagrees" not in {warning.code for warning in reply.warnings}
    verify(reply, model.card)
    for each, label in zip(reply.explanations, expected, strict=True):
        assert summary_implies(each.summary) == [label] * 2
        assert {decision.winner for decision in each.decisions or ()} <= {label}
        assert each.votes is None


def test_verify_refuses_a_winner_that_goes_by_the_sign(loaded):
    model = loaded["svm score"]
    reply = model.explain(QUERIES, include=["vectors"])
    overruled = next(each for each in reply.explanations if each.prediction == "bad" and each.decisions[0].value > 0)
    overruled.decisions[0].winner = "good"
    with pytest.raises(VerificationError, match="winner is 'good'"):
        verify(reply, model.card)


def test_a_threshold_breaks_no_tie_of_votes(load):
    model = load(cut(KNeighborsClassifier(2), 0.5, "good").fit([[0], [1]], ["bad", "good"]))
    reply = model.explain([[0.25]], include=["vectors"])
    assert (reply.explanations[0].prediction, reply.explanations[0].tie.vote) == ("good", False)
    verify(reply, model.card)


@pytest.mark.parametrize("name", WITH_RADIUS)
def test_no_point_within_the_radius_gets_another_label(loaded, name):
    found = loaded[name].explain(QUERIES, include=["robustness"]).explanations
    radii = np.array([each.robustness.radius for each in found])
    angles = np.linspace(0, 2 * np.pi, 60)
    rim = np.stack([np.cos(angles), np.sin(angles)], axis=1)

    def keeps_label(scale):
        points = QUERIES[:, None] + scale * radii[:, None, None] * rim
        return [each.prediction for each in found] == ESTIMATORS[name].predict(points.reshape(-1, 2)).reshape(40, -1).T

    assert np.median(radii) > 0.01
    assert keeps_label(0.999).all()
    if name in ("logistic", "logistic score", "huber", "ridge"):  # there it is the true distance
        assert not keeps_label(1.01).all(axis=0).any()


@pytest.mark.parametrize("name", ["svm score", "logistic", "knn", "tree", "cut folds"])
def test_a_counterfactual_crosses_the_threshold(loaded, name):
    for each in loaded[name].explain(QUERIES[:4], include=["counterfactual"]).explanations:
        assert ESTIMATORS[name].predict([list(each.counterfactual.instance.values())]) != [each.prediction]


def test_the_label_turns_at_the_logit_of_the_threshold(loaded):
    assert loaded["logistic"].explain(QUERIES[0]).explanations[0].sums[0].turns_at == pytest.approx(np.log(5))
    assert loaded["svm score"].explain(QUERIES[0]).explanations[0].decisions[0].turns_at == 0.9
    assert loaded["logistic"].card["threshold"] == {"value": 1 / 6, "positive": "bad", "on": "probability"}


def test_a_calibration_that_runs_backwards_says_so(tmp_path):
    backwards = deepcopy(ESTIMATORS["sigmoid"].fit(ROWS, LABELS))
    backwards.calibrated_classifiers_[0].calibrators[0].a_ *= -1
    model = kernelglass.load(kernelglass.publish(backwards, "m", tmp_path).path)
    verify(reply := model.explain(QUERIES, include=["vectors"]), model.card)
    for each in reply.explanations:
        assert each.decisions[0].reversed
        assert summary_implies(each.summary) == [each.prediction] * 2


@pytest.mark.parametrize("name", ["logistic", "svm score", "sigmoid", "knn", "tree"])
def test_verify_catches_a_wrong_last_step(loaded, name):
    model = loaded[name]
    flipped, moved = (model.explain(QUERIES[0], include=["vectors"]) for _ in range(2))
    first, second = flipped.explanations[0], moved.explanations[0]
    first.prediction = "good" if first.prediction == "bad" else "bad"
    if sums := second.sums or second.decisions:
        sums[0].turns_at += 1e-4
    else:
        second.threshold.value += 1e-4
    for reply in flipped, moved:
        with pytest.raises(VerificationError):
            verify(reply, model.card)


def test_the_digest_covers_a_threshold_that_is_published(tmp_path):
    fitted = LogisticRegression().fit(ROWS, LABELS)
    paths = [kernelglass.publish(fitted, "m", tmp_path, threshold=t, positive="bad").path for t in (0.2, 0.3)]
    first, second = map(kernelglass.load, paths)
    assert first.card["digest"] != second.card["digest"]
    assert second.predict(QUERIES).predictions == cut(fitted, 0.3, "bad").predict(QUERIES).tolist()


@pytest.mark.parametrize(
    ("estimator", "targets", "threshold", "positive", "message"),
    [
        (LogisticRegression(), LABELS, 20, "bad", "at most 1"),
        (LogisticRegression(), LABELS, 0.2, None, "needs its positive class"),
        (LogisticRegression(), LABELS, 0.2, "ugly", "not a class"),
        (LogisticRegression(), LABELS, None, "bad", "Give the threshold too"),
        (SVC(), LABELS, np.nan, "bad", "finite"),
        (SVC(), np.arange(150) % 3, 0, 1, "has 3"),
        (SVR(), ROWS[:, 0], 0, 1, "regression"),
        (RadiusNeighborsClassifier(outlier_label="bad"), LABELS, 0.2, "bad", "outlier label"),
    ],
)
def test_a_threshold_that_does_not_fit_is_refused(tmp_path, estimator, targets, threshold, positive, message):
    with pytest.raises(InvalidInputError, match=message):
        kernelglass.publish(estimator.fit(ROWS, targets), "m", tmp_path, threshold=threshold, positive=positive)


def test_a_metric_about_class_1_makes_it_positive_though_it_is_the_earlier(tmp_path):
    tuned = TunedThresholdClassifierCV(LogisticRegression(), scoring="f1", cv=2).fit(ROWS, 1 + (LABELS == "good"))
    joblib.dump(tuned, tmp_path / "m.joblib")
    assert kernelglass.load(tmp_path / "m.joblib").predict(QUERIES).predictions == tuned.predict(QUERIES).tolist()


def gain(truth, answers):
    return np.mean(truth == answers)


@pytest.mark.parametrize("in_a_bundle", [True, False])
def test_a_threshold_without_its_class_gives_the_command_that_settles_it(tmp_path, monkeypatch, in_a_bundle):
    monkeypatch.chdir(tmp_path)
    tuned = TunedThresholdClassifierCV(LogisticRegression(), scoring=make_scorer(gain), cv=2)
    whole = make_pipeline(StandardScaler(), cut(LogisticRegression(), 0.8) if in_a_bundle else tuned).fit(ROWS, LABELS)
    bundle = {"scaler": whole[0], "model": whole[1].estimator_, "threshold": 0.8}
    joblib.dump(bundle if in_a_bundle else whole, "m.joblib")
    refusal = CliRunner().invoke(main, ["import", "m.joblib", "--name", "m"]).stderr
    assert CliRunner().invoke(main, refusal.partition(": kernelglass ")[2].split()).exit_code == 0
    kernelglass.publish(whole, "live")
    for name in "NAME", "live":
        assert kernelglass.load(f"models/{name}").predict(QUERIES).predictions == whole.predict(QUERIES).tolist()
