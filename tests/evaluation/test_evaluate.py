"""`kernelglass evaluate`, against scikit-learn, SciPy and planted faults."""

import json
import re
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import ks_2samp
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, OneClassSVM

import kernelglass
from kernelglass.cli import main
from kernelglass.offline.evaluation import quality
from kernelglass.offline.evaluation.sampling import Sample
from kernelglass.offline.scoring import chunks
from kernelglass.tables.labels import ClassFinder


def rows(seed, count=200):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(count, 3)).round(5), columns=["a", "b", "c"])
    return table, 3 * table.a + table.b + random.normal(size=count)


(TRAIN, AMOUNTS), (TEST, TRUE_AMOUNTS) = rows(0), rows(1)
LABELS, TRUTH = (np.where(amounts > 1, "bad", "good") for amounts in (AMOUNTS, TRUE_AMOUNTS))
LOGISTIC, OLDER = LogisticRegression().fit(TRAIN, LABELS), KNeighborsClassifier(1).fit(TRAIN, LABELS)
REGIONS = np.where(TEST.c > 0, "north", "south")


@pytest.fixture
def evaluate(tmp_path, tmp_path_factory, monkeypatch):
    """Evaluates in chunks of 64 rows."""
    monkeypatch.setattr(chunks, "_MOST_ROWS", 64)
    monkeypatch.chdir(tmp_path)
    places = ["--models", ".", "--cache-dir", str(tmp_path_factory.mktemp("cache"))]

    def run(estimator, table, *flags, data=None, settings="", as_json=True, status=0, **options):
        if data is None:
            name = "bare"
            joblib.dump(estimator, "bare.joblib")
        else:
            kernelglass.publish(estimator, name := "attached", ".", data=data, **options)
        (tmp_path / name).with_suffix(".toml").write_text(settings or "explain = true")
        (tmp_path / "rows.csv").write_text(table if isinstance(table, str) else table.to_csv(index=False))
        arguments = ["evaluate", name, "rows.csv", *places, *flags, *["--json"] * as_json]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if as_json and not status else result.output

    return run


def test_the_quality_of_two_classes_whole_and_by_group(evaluate):
    report = evaluate(LOGISTIC, TEST.assign(y=TRUTH, region=REGIONS), "--target", "y", "--by", "region")
    parts = [(report, np.full(200, True)), *((group, group["value"] == REGIONS) for group in report["by"]["groups"])]
    assert len(parts) == 3
    for found, chosen in parts:
        truth, answers, chances = TRUTH[chosen], LOGISTIC.predict(TEST[chosen]), LOGISTIC.predict_proba(TEST[chosen])
        assert found["rows"] == chosen.sum()
        assert found["confusion"] == metrics.confusion_matrix(truth, answers).tolist()
        assert found["accuracy"] == pytest.approx(metrics.accuracy_score(truth, answers))
        assert found["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(truth, answers))
        assert found["precision"] == pytest.approx(metrics.precision_score(truth, answers, average=None))
        assert found["recall"] == pytest.approx(metrics.recall_score(truth, answers, average=None))
        assert found["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, chances[:, 1]))
        assert found["brier"] == pytest.approx(metrics.brier_score_loss(truth == "good", chances[:, 1]))
        observed = calibration_curve(truth == "good", chances[:, 1], n_bins=10)[0]
        assert [each["observed"] for each in found["calibration"]] == pytest.approx(observed)


def test_quality_follows_the_threshold(evaluate):
    report = evaluate(LOGISTIC, TEST.assign(y=TRUTH), "--target", "y", data=TRAIN, threshold=0.1, positive="bad")
    answers = np.where(LOGISTIC.predict_proba(TEST)[:, 0] >= 0.1, "bad", "good")
    assert (answers != LOGISTIC.predict(TEST)).any()
    assert report["confusion"] == metrics.confusion_matrix(TRUTH, answers).tolist()
    assert report["threshold"] == {"value": 0.1, "positive": "bad", "on": "probability"}


def test_a_category_drifts_by_the_share_of_rows_that_moved(evaluate):
    before, now = (pd.DataFrame({"job": list(jobs * 20)}) for jobs in ("aaaaabbbbb", "aaaabbzzzz"))
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression()).fit(before, LABELS)
    assert evaluate(model, now, data=before)["drift"] == {"job": pytest.approx(0.4)}


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_rounding_in_the_training_rows_is_no_drift(evaluate, precision):
    table = TRAIN.assign(a=np.log1p(TRAIN.a.abs().round()), b=TRAIN.b.round() / 3, c=0.1 + 0.2)
    model = make_pipeline(StandardScaler(), KNeighborsClassifier()).fit(table.astype(precision), LABELS)
    for data in (None, table.astype(precision)):
        assert evaluate(model, table, data=data)["drift"] == {"a": 0, "b": 0, "c": 0}


def test_a_small_move_of_large_values_is_drift(evaluate):
    times = TRAIN + 1e9
    report = evaluate(KNeighborsClassifier().fit(times, LABELS), times + 100)
    assert report["drift"] == {"a": 1, "b": 1, "c": 1}


def test_three_classes(evaluate):
    model, truth = LogisticRegression().fit(TRAIN, np.digitize(AMOUNTS, [-1, 1])), np.digitize(TRUE_AMOUNTS, [-1, 1])
    report, chances = evaluate(model, TEST.assign(y=truth * 1.0), "--target", "y"), model.predict_proba(TEST)
    assert report["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, chances, multi_class="ovr"))
    assert report["brier"] == pytest.approx(metrics.brier_score_loss(truth, chances))


def test_regression_far_from_zero_without_names(evaluate):
    model, truth = LinearRegression().fit(TRAIN.to_numpy(), AMOUNTS + 1e9), TRUE_AMOUNTS + 1e9
    report = evaluate(model, TEST.assign(y=truth, region=REGIONS), "--target", "y", "--by", "region")
    answers, north = model.predict(TEST.to_numpy()), REGIONS == "north"
    assert report["r2"] == pytest.approx(metrics.r2_score(truth, answers))
    assert report["rmse"] == pytest.approx(metrics.root_mean_squared_error(truth, answers))
    assert report["by"]["groups"][0]["r2"] == pytest.approx(metrics.r2_score(truth[north], answers[north]))
    # Two standard normal values lie 2 / sqrt(pi) apart on average.
    expected = dict(zip(["x0", "x1", "x2"], np.abs(model.coef_) * 2 / np.pi**0.5, strict=True))
    assert report["importance"] == pytest.approx(expected, rel=0.15)


def test_novelty_takes_words_and_refuses_zero_and_one(evaluate):
    model, odd = OneClassSVM(nu=0.2).fit(TRAIN), TEST.a.abs() > 1.5
    report = evaluate(model, TEST.assign(y=np.where(odd, "Outlier", "normal")), "--target", "y")
    assert report["roc_auc"] == pytest.approx(metrics.roc_auc_score(~odd, model.decision_function(TEST)))
    assert "could mean normal or novel" in evaluate(model, TEST.assign(y=odd * 1), "--target", "y", status=1)


def test_a_search_has_distances_and_no_quality(evaluate):
    model = NearestNeighbors().fit(TRAIN)
    assert evaluate(model, TEST)["mean_distance"] == pytest.approx(model.kneighbors(TEST)[0][:, 0].mean())
    assert "no right answers" in evaluate(model, TEST.assign(y=1), "--target", "y", status=1)


@pytest.mark.parametrize(
    ("classes", "cell", "position"),
    [
        ((0, 1), "1.0", 1),
        ((0.0, 1.0), "TRUE", 1),
        ((False, True), "0", 0),
        (("1", "2"), "2.0", 1),
        (("bad", "good"), " Good ", 1),
        (("caf\xe9", "tea"), "cafe\u0301", 0),
        (("a", "A"), "A", 1),
        (("ab", "AB"), "Ab", None),
        ((1, 2), "3", None),
    ],
)
def test_a_label_finds_its_class_in_any_spelling(classes, cell, position):
    assert ClassFinder(classes).find(cell) == position


def test_bad_rows_and_labels_are_counted(evaluate):
    text = "a,b,c,y\n9,0,0,bad\nabc,0,0,bad\n1,2\n-9,0,0,\n-9,0,0,goood\n-9,0,0,GOOD\n"
    report = evaluate(LOGISTIC, text, "--target", "y")
    assert (report["rows"], report["bad_rows"], report["labelled"]) == (4, 2, 3)
    assert report["accuracy"] == pytest.approx(2 / 3)
    assert report["label_faults"] == {"missing": 1, "unreadable": 0, "unknown": 1}
    assert re.findall(r"line (\d)", " ".join(report["remarks"])) == ["3", "5", "6"]
    assert "no label that fits" in evaluate(LOGISTIC, TEST.assign(y=7), "--target", "y", status=1)
    assert "is a feature" in evaluate(LOGISTIC, TEST, "--target", "a", status=1)
    assert "could answer no row" in evaluate(LOGISTIC, "a,b,c\nx,1,1\n", status=1)


@pytest.mark.parametrize("against", ["1", "older.joblib"])
def test_changes_against_a_version_or_a_file(evaluate, against):
    kernelglass.publish(OLDER, "attached", ".")
    joblib.dump(OLDER, "older.joblib")
    found = evaluate(LOGISTIC, TEST.assign(y=TRUTH), "--target", "y", "--against", against, data=TRAIN)["against"]
    differ = np.flatnonzero(OLDER.predict(TEST) != LOGISTIC.predict(TEST))
    assert found["changed"] == len(differ) == sum(move["rows"] for move in found["moves"])
    assert found["first_lines"] == (differ[:20] + 2).tolist()
    assert found["accuracy"] == pytest.approx(OLDER.score(TEST, TRUTH))


def test_drift_from_attached_rows_examples_or_a_file(evaluate):
    moved = TEST.assign(b=TEST.b + 1)
    expected = {name: ks_2samp(TRAIN[name], moved[name]).statistic for name in "abc"}
    TRAIN.to_csv("before.csv", index=False)
    for report in (
        evaluate(LOGISTIC, moved, data=TRAIN),
        evaluate(OLDER, moved),
        evaluate(LOGISTIC, moved, "--reference", "before.csv"),
    ):
        assert report["drift"] == pytest.approx(expected)
        assert [name for name, each in report["drift_details"]["features"].items() if each["beyond_chance"]] == ["b"]
    assert "--reference" in evaluate(LOGISTIC, moved)["unavailable"]["drift"]


@pytest.mark.parametrize("estimator", [SVC(C=0.5), KNeighborsClassifier()], ids=["svm", "knn"])
def test_a_planted_wrong_label_is_found(evaluate, estimator):
    labels, planted = np.where(TRAIN.a > 0, "bad", "good"), int((TRAIN.a - 1.6).abs().argmin())
    labels[planted] = "good"
    first = evaluate(estimator.fit(TRAIN, labels), TEST[:20])["mislabelled"]["examples"][0]
    assert (first["training_row"], first["label"], first["looks_like"]) == (planted, "good", "bad")


def test_the_weightiest_support_vector(evaluate):
    model = SVC(gamma=0.5).fit(TRAIN[:40], LABELS[:40])
    terms = np.abs(metrics.pairwise.rbf_kernel(TEST[:30].to_numpy(), model.support_vectors_, 0.5) * model.dual_coef_)
    shares = (terms / terms.sum(axis=1, keepdims=True)).mean(axis=0)
    first = evaluate(model, TEST[:30])["weightiest"]["examples"][0]
    assert (first["training_row"], first["weight"]) == (model.support_[shares.argmax()], pytest.approx(shares.max()))


@pytest.mark.parametrize("settings", ["", 'redact = ["b"]', "explain = false"])
def test_settings_keep_training_values_out(evaluate, tmp_path, settings):
    secret = TRAIN.assign(b=[7000.0, 8000.0] + [7654.0] * 198)
    model = KNeighborsClassifier().fit(secret, LABELS)
    report = evaluate(model, TEST[:20].assign(b=7600.0), "-o", "r.html", data=secret, settings=settings)
    del report["digest"]
    page = re.sub("Digest.*", "", (tmp_path / "r.html").read_text())
    assert [bool(re.search(r"\b7654\b", text)) for text in (json.dumps(report), page)] == [not settings] * 2
    assert bool(report["importance"]) == bool(report["weightiest"]) == ("explain" not in settings)


def test_text_stays_text_and_a_poor_model_is_warned_of(evaluate, tmp_path):
    odd = "<img src=x>\x1b[31m"
    model = LogisticRegression().fit(TRAIN, np.where(LABELS == "bad", "ok", odd))
    table = TEST.assign(y=np.where(TRUTH == "bad", odd, "ok"), region=odd)
    printed = evaluate(model, table, "--target", "y", "--by", "region", "-o", "r.html", as_json=False)
    page = (tmp_path / "r.html").read_text()
    assert "\x1b" not in printed
    assert "no better than" in printed
    assert all(text in page for text in ("&lt;img src=x&gt;", "<polyline", "no better than"))
    assert not re.search("<img|<script|<link|https?:", page)


def test_a_long_file_is_counted_whole_and_ranked_by_a_sample(evaluate, monkeypatch):
    monkeypatch.setattr(quality, "_MOST_VALUES", 600)
    report = evaluate(LOGISTIC, TEST.assign(y=TRUTH, row=range(200)), "--target", "y", "--by", "row")
    assert (report["sampled"], report["accuracy"]) == (100, pytest.approx(LOGISTIC.score(TEST, TRUTH)))
    assert [(group["value"], group["rows"]) for group in report["by"]["groups"][-2:]] == [("99", 1), (None, 100)]


def test_a_sample_is_drawn_evenly_from_the_stream():
    sample = Sample(1000)
    for piece in np.split(np.arange(50_000), 100):
        sample.add(piece)
    assert len(set(sample.rows())) == 1000
    assert ks_2samp(sample.rows(), np.arange(50_000)).pvalue > 0.01


def test_without_scikit_learn_it_says_what_to_install(tmp_path, monkeypatch):
    TEST.to_csv(tmp_path / "rows.csv", index=False)
    monkeypatch.setitem(sys.modules, "sklearn", None)
    result = CliRunner().invoke(main, ["evaluate", "m", str(tmp_path / "rows.csv"), "--models", str(tmp_path)])
    assert result.exit_code == 1
    assert '".[train]"' in result.stderr
