"""Reasons against the definition: Shapley values of scikit-learn's own lead of the prediction over its rival."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler
from sklearn.svm import SVC, SVR, OneClassSVM
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import kernelglass
from kernelglass.errors import VerificationError
from kernelglass.explain.options import ExplainOptions
from kernelglass.service.budgets.costs import explanation_cost
from tests.frozen.surfaces import http_client
from tests.oracles import shapley_values

RANDOM = np.random.RandomState(0)
ROWS = RANDOM.normal(size=(120, 3))
AMOUNTS = ROWS @ [2, -1, 0.5] + 0.3 * RANDOM.normal(size=120)
TWO = np.where(AMOUNTS > 0, "good", "bad")
FIVE = np.array(list("abcde"))[(np.arctan2(ROWS[:, 0], ROWS[:, 1] + ROWS[:, 2]) * 0.8 % 5).astype(int)]
QUERIES, BASELINE = RANDOM.normal(size=(6, 3)), ROWS[:2]


def explained(model, **options):
    return model.explain(QUERIES.tolist(), include=["reasons"], baseline=BASELINE.tolist(), **options).explanations


def assert_shapley_values_of(lead, x, explanation):
    expected = np.mean([shapley_values(lead, x, z) for z in BASELINE], axis=0)
    found = {each.feature: each.effect for each in explanation.reasons}
    assert [found[f"x{column}"] for column in range(3)] == pytest.approx(expected, abs=1e-7)
    assert [each.effect for each in explanation.reasons] == sorted(found.values(), reverse=True)
    assert {each.feature: each.value for each in explanation.reasons} == {f"x{j}": x[j] for j in range(3)}


def log_odds(estimator):
    return lambda rows: np.diff(estimator.predict_joint_log_proba(rows))[:, 0]


TWO_CLASSES = {
    "svm": (SVC(), lambda fitted: fitted.decision_function),
    "linear": (LogisticRegression(), lambda fitted: fitted.decision_function),
    "additive": (make_pipeline(SplineTransformer(), LogisticRegression()), lambda fitted: fitted.decision_function),
    "one-vs-rest": (OneVsRestClassifier(SVC()), lambda fitted: fitted.decision_function),
    "naive bayes": (GaussianNB(), log_odds),
    "tree": (DecisionTreeClassifier(max_depth=3), lambda fitted: lambda rows: fitted.predict_proba(rows)[:, 1]),
}


@pytest.mark.parametrize("name", TWO_CLASSES)
def test_two_classes(load, name):
    estimator, measure = TWO_CLASSES[name]
    for_good = measure(estimator.fit(ROWS, TWO))
    for x, label, each in zip(QUERIES, estimator.predict(QUERIES), explained(load(estimator)), strict=True):
        sign = 1 if label == "good" else -1
        assert_shapley_values_of(lambda rows, sign=sign: sign * for_good(rows), x, each)
        assert vars(each.reasons_basis) == {
            "rival": "bad" if sign > 0 else "good",
            "baseline": "request",
            "exact": True,
            "arbitrary": None,
        }


@pytest.mark.parametrize("name", ["svm", "linear", "tree"])
def test_the_answer_under_a_threshold_whose_positive_class_sorts_first(load, name):
    estimator, measure = TWO_CLASSES[name]
    method, cut = ("decision_function", -1.05) if name == "svm" else ("predict_proba", 0.002)
    wrapped = FixedThresholdClassifier(estimator, threshold=cut, pos_label="bad", response_method=method)
    inner = wrapped.fit(ROWS, TWO).estimator_
    labels = wrapped.predict(QUERIES)
    assert name == "tree" or (labels != inner.predict(QUERIES)).any()
    for x, label, each in zip(QUERIES, labels, explained(load(wrapped)), strict=True):
        assert_shapley_values_of(lambda rows, good=label == "good": (2 * good - 1) * measure(inner)(rows), x, each)


@pytest.mark.parametrize("name", ["svm", "linear", "tree"])
def test_a_calibration_that_reverses_the_model(load, name):
    estimator, measure = TWO_CLASSES[name]
    estimator.fit(ROWS, np.where(TWO == "good", "bad", "good"))
    calibrated = CalibratedClassifierCV(FrozenEstimator(estimator)).fit(ROWS, TWO)
    for x, label, each in zip(QUERIES, calibrated.predict(QUERIES), explained(load(calibrated)), strict=True):
        assert_shapley_values_of(lambda rows, bad=label == "bad": (2 * bad - 1) * measure(estimator)(rows), x, each)


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        OneVsRestClassifier(SVC()),
        CalibratedClassifierCV(LogisticRegression(C=0.01), cv=2),
        CalibratedClassifierCV(OneVsRestClassifier(SVC()), cv=2),
    ],
)
def test_many_classes_are_set_against_the_runner_up(load, estimator):
    folds = [each.estimator for each in getattr(estimator.fit(ROWS, FIVE), "calibrated_classifiers_", ())]
    ranking = estimator.predict_proba(QUERIES) if folds else estimator.decision_function(QUERIES)
    for x, order, each in zip(QUERIES, np.argsort(-ranking), explained(load(estimator), rivals=1), strict=True):

        def lead(rows, order=order):
            scores = np.mean([fold.decision_function(rows) for fold in folds or [estimator]], axis=0)
            return scores[:, order[0]] - scores[:, order[1]]

        assert_shapley_values_of(lead, x, each)
        assert (each.reasons_basis.rival, each.reasons_basis.exact) == ("abcde"[order[1]], not folds)


def test_one_vs_one_goes_by_the_tightest_decision(load):
    svm = SVC(decision_function_shape="ovo").fit(ROWS, FIVE)
    pairs = [(first, second) for first in "abcde" for second in "abcde" if first < second]
    for x, label, each in zip(QUERIES, svm.predict(QUERIES), explained(load(svm)), strict=True):
        signs = np.array([int(first == label) - int(second == label) for first, second in pairs])
        at = np.where(signs != 0, signs * svm.decision_function([x])[0], np.inf).argmin()
        assert_shapley_values_of(lambda rows, at=at, sign=signs[at]: sign * svm.decision_function(rows)[:, at], x, each)
        assert {label, each.reasons_basis.rival} == set(pairs[at])


def test_a_tree_of_many_classes_sets_the_prediction_against_all_others(load):
    tree = DecisionTreeClassifier(max_depth=4).fit(ROWS, FIVE)
    for x, own, each in zip(QUERIES, tree.predict_proba(QUERIES).argmax(axis=1), explained(load(tree)), strict=True):
        assert_shapley_values_of(lambda rows, own=own: tree.predict_proba(rows)[:, own], x, each)
        assert each.reasons_basis.rival is None


@pytest.mark.parametrize("estimator", [SVR(), Ridge(), KernelRidge(), DecisionTreeRegressor(), KNeighborsRegressor()])
def test_a_regression_also_where_its_target_was_turned_over(load, estimator):
    turned = TransformedTargetRegressor(estimator, func=np.negative, inverse_func=np.negative)
    for fitted in estimator.fit(ROWS, AMOUNTS), turned.fit(ROWS, AMOUNTS):
        for x, each in zip(QUERIES[:2], explained(load(fitted)), strict=False):
            assert_shapley_values_of(fitted.predict, x, each)


def test_a_link_that_falls():
    model = kernelglass.load(Path(__file__).parents[1] / "data" / "additive" / "pygam-0.12.0" / "inverse.pkl")
    low = [0.2] * len(model.card["features"])
    high = [0.2, 0.8, *low[2:]]
    result = model.explain([high], include=["reasons", "attributions", "vectors"], baseline=[low])
    before, after = model.predict([low, high]).predictions
    assert sum(each.effect for each in result.explanations[0].reasons) == pytest.approx(1 / before - 1 / after)
    kernelglass.verify(result, model.card)


def test_novelty(load):
    svm = OneClassSVM(nu=0.5).fit(ROWS)
    assert set(svm.predict(QUERIES)) == {1, -1}
    for x, label, each in zip(QUERIES, svm.predict(QUERIES), explained(load(svm)), strict=True):
        assert_shapley_values_of(lambda rows, label=label: label * svm.decision_function(rows), x, each)
        assert each.reasons_basis.rival == -label


LOANS = pd.DataFrame(
    {
        "checking_status": np.where(ROWS[:, 0] > 0, "healthy", "overdrawn"),
        "duration": (24 + 6 * ROWS[:, 1]).round(),
        "age": (40 + 9 * ROWS[:, 2]).round(),
    }
)
REFUSED = {"checking_status": "overdrawn", "duration": 24, "age": 40}


def lender(estimator):
    encoding = (OneHotEncoder(handle_unknown="ignore"), ["checking_status"])
    return make_pipeline(make_column_transformer(encoding, remainder=StandardScaler()), estimator).fit(LOANS, TWO)


@pytest.mark.parametrize("estimator", [LogisticRegression(), SVC(), DecisionTreeClassifier(max_depth=2), GaussianNB()])
def test_every_kind_gives_a_refusal_the_same_first_reason(tmp_path, estimator):
    model = kernelglass.load(kernelglass.publish(lender(estimator), "loans", tmp_path, data=LOANS).path)
    (alone,) = model.explain([REFUSED], include=["reasons"]).explanations
    first = alone.reasons[0]
    assert (alone.prediction, first.feature, first.value) == ("bad", "checking_status", "overdrawn")
    assert first.effect > 0
    (both,) = model.explain([REFUSED], include=["reasons", "attributions"]).explanations
    assert both.reasons == alone.reasons
    assert not any(part.attributions for part in [alone, *(alone.sums or alone.decisions or ())])


def test_a_knn_classifier_goes_by_the_gaps_to_each_class(load):
    knn = KNeighborsClassifier(3).fit(ROWS, TWO)
    for x, each in zip(QUERIES, load(knn).explain(QUERIES.tolist(), include=["reasons"]).explanations, strict=True):
        own, rival = ((ROWS[side] - x) ** 2 for side in (each.prediction == TWO, each.prediction != TWO))
        near, far = (gaps[np.argsort(gaps.sum(axis=1))[:3]].mean(axis=0) for gaps in (own, rival))
        expected = dict(zip(["x0", "x1", "x2"], far - near, strict=True))
        assert {reason.feature: reason.effect for reason in each.reasons} == pytest.approx(expected)
        assert not each.reasons_basis.exact
        assert not any(neighbor.distance_by_feature for neighbor in each.neighbors)


def test_words_mixed_columns_and_unseen_categories(load):
    texts = ["late again", "paid early", "late fee", "paid in full"]
    text = make_pipeline(CountVectorizer(), LogisticRegression()).fit(texts, ["bad", "good"] * 2)
    (found,) = load(text).explain(["late"], include=["reasons"], baseline=["paid"]).explanations
    weights = dict(zip(text[0].get_feature_names_out(), text[1].coef_[0], strict=True))
    assert {(each.word, each.absent): each.effect for each in found.reasons} == pytest.approx(
        {("late", None): -weights["late"], ("paid", True): weights["paid"]}
    )
    mixed = explained(load(make_pipeline(PCA(2), LogisticRegression()).fit(ROWS, TWO)))[0]
    assert [(each.feature, bool(each.column)) for each in mixed.reasons] == [(None, True)] * 2
    (new,) = load(lender(SVC())).explain([REFUSED | {"checking_status": "new"}], include=["reasons"]).explanations
    assert "new" in [each.value for each in new.reasons]


def test_without_attributions_the_warning_says_what_to_do(load):
    result = load(DecisionTreeClassifier().fit(ROWS, TWO)).explain(QUERIES.tolist(), include=["reasons"])
    assert result.explanations[0].reasons is None
    assert [each.message.split(":")[0] for each in result.warnings] == ["reasons"]
    assert "baseline" in result.warnings[0].message


def test_redaction_hides_the_value_and_what_it_hides_of_attributions(load):
    (svm,) = load(lender(SVC()), 'redact = ["age"]').explain([REFUSED], include=["reasons"]).explanations
    assert {each.feature: each.value for each in svm.reasons} == REFUSED | {"age": None}
    for estimator in KNeighborsClassifier(), GaussianNB():
        result = load(lender(estimator), 'redact = ["age"]').explain([REFUSED], include=["reasons"])
        assert result.explanations[0].reasons is None
        assert "reasons:" in result.warnings[0].message


@pytest.mark.parametrize(
    "estimator", [SVC(), KNeighborsClassifier(), GaussianNB(), DecisionTreeClassifier(max_depth=2)]
)
def test_each_protocol_gives_them_to_a_key_that_may_see_no_examples(tmp_path, estimator):
    kernelglass.publish(lender(estimator), "loans", tmp_path / "models", data=LOANS)
    (tmp_path / "keys").write_text("clerk-key name=clerk may=predict,explain\n")
    http = http_client(tmp_path / "models", tmp_path / "cache", api_keys_file=tmp_path / "keys")

    def post(path, **body):
        return http.post(path, json=body, headers={"Authorization": "Bearer clerk-key"}).json

    (native,) = post("/explain", model="loans", instances=[REFUSED], include=["reasons"])["explanations"]
    assert native["examples_withheld"]
    assert native["reasons_basis"]["baseline"] == "average"
    assert {each["feature"]: each["value"] for each in native["reasons"]} == REFUSED
    assert "attributions" not in native
    assert post("/v1/models/loans:explain", instances=[REFUSED], include=["reasons"])["explanations"] == [native]
    inputs = [
        {"name": name, "datatype": "BYTES" if isinstance(value, str) else "FP64", "shape": [1], "data": [value]}
        for name, value in REFUSED.items()
    ]
    asked = {"outputs": [{"name": "explanation"}], "parameters": {"include": ["reasons"]}}
    (tensor,) = post("/v2/models/loans/infer", inputs=inputs, **asked)["outputs"]
    assert json.loads(tensor["data"][0]) == native


def test_they_count_against_the_limit_on_work_as_attributions_do(load):
    model = load(SVC().fit(ROWS, TWO))._served.model
    plain, shared, ranked = (
        explanation_cost(model, ExplainOptions(include=names)).work for names in ([], ["attributions"], ["reasons"])
    )
    assert plain < shared <= ranked


@pytest.mark.parametrize("labels", [TWO, FIVE], ids=["two", "five"])
@pytest.mark.parametrize("estimator", [SVC(), LogisticRegression(), DecisionTreeClassifier(max_depth=3)])
def test_verify_refuses_reasons_that_are_turned_or_out_of_order(tmp_path, estimator, labels):
    kernelglass.publish(estimator.fit(ROWS, labels), "m", tmp_path / "models", data=ROWS)
    http = http_client(tmp_path / "models", tmp_path / "cache")
    body = {"model": "m", "instances": QUERIES.tolist(), "include": ["vectors", "attributions", "reasons"]}
    reply, card = http.post("/explain", json=body).json, http.get("/models/m").json
    kernelglass.verify(reply, card)
    reasons = reply["explanations"][0]["reasons"]
    reasons.reverse()
    with pytest.raises(VerificationError, match="strongest support first"):
        kernelglass.verify(reply, card)
    for each in reasons:
        each["effect"] *= -1
    with pytest.raises(VerificationError, match="not the attributions"):
        kernelglass.verify(reply, card)
