"""Summaries: worked examples, and that what they print gives scikit-learn's answer."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC, OneClassSVM
from sklearn.tree import DecisionTreeClassifier

import kernelglass

LINE = [[0], [1], [2], [6], [7]]


def summary_of(model, instance, **options):
    return model.explain([instance], **options).explanations[0].summary


@pytest.mark.parametrize(
    ("estimator", "answers", "instance", "expected"),
    [
        (
            KNeighborsClassifier(3),
            list("abbaa"),
            0.25,
            'Predicted "b": 2 of the 3 nearest examples voted for it, and 1 for "a". '
            "The nearest example with that answer is row 1.",
        ),
        (KNeighborsClassifier(2), list("baaaa"), 0.25, "voted for it, a tie that the order of the classes settled."),
        (KNeighborsClassifier(3, weights="distance"), list("abbaa"), 0, "only by the example that it matches exactly."),
        (
            KNeighborsRegressor(2),
            [1.5171, 1.5189, 0, 0, 0],
            0.25,
            "Predicted 1.518, the average of the 2 nearest examples, which range from 1.5171 to 1.5189.",
        ),
        (
            SVC(kernel="linear"),  # the boundary is at 4, and the margin ends at 2 and 6
            list("aaabb"),
            3,
            'Predicted "a", a close call against "b": its lead is 0.5, and 1 or more counts as clear.',
        ),
        (
            FixedThresholdClassifier(SVC(kernel="linear"), threshold=-0.9, pos_label="a"),
            list("aaabb"),
            6.88,
            'Predicted "b": the score is 1.44, and "a" needs at most 0.9.',
        ),
        (
            DecisionTreeClassifier(max_depth=1),
            list("abacc"),
            1,
            'Predicted "a", like 2 of the 3 training examples that the tree groups it with. '
            'The rule is that "x0" is at most 4.',
        ),
    ],
)
def test_worked_examples(load, estimator, answers, instance, expected):
    assert expected in summary_of(load(estimator.fit(LINE, answers)), [instance])


def test_an_amount_names_what_raised_and_lowered_it(load):
    table = pd.DataFrame({"rooms": [1, 3, 1, 3], "age": [100, 100, 102, 102]})
    model = load(make_pipeline(StandardScaler(), LinearRegression()).fit(table, 500 + 10 * table.rooms - table.age))
    expected = 'Predicted 433. Above all, it was raised by "rooms" (4) and lowered by "age" (107).'
    for include in [], ["attributions"], ["reasons"]:
        assert summary_of(model, [4, 107], include=include) == expected


@pytest.mark.parametrize("classes", [2, 3])
def test_an_unscaled_sum_is_measured_from_the_mean(classes, tmp_path, load):
    random = np.random.default_rng(classes)
    rows = random.normal(size=(90, 3)) + np.array([40, 0, 0])
    labels = np.digitize(rows @ [1, 1, -1] - 40 + random.normal(size=90), [0, 1.5][: classes - 1])
    fitted = LogisticRegression(max_iter=2000).fit(rows, labels)
    model = kernelglass.load(kernelglass.publish(fitted, "m", tmp_path, data=rows, targets=labels).path)
    weights = fitted.coef_ if classes > 2 else np.vstack([np.zeros(3), fitted.coef_])
    for include in [], ["attributions"], ["reasons"]:
        found = model.explain(rows[:30], include=include).explanations
        for row, each, shares in zip(rows, found, fitted.predict_proba(rows[:30]), strict=False):
            *_, rival, own = np.argsort(shares)
            effects = (weights[own] - weights[rival]) * (row - rows.mean(axis=0))
            named = re.findall(r'for it was "x(\d)"', each.summary)
            assert named == [str(effects.argmax())] * bool(effects.max() > 0)
    assert '"x' not in summary_of(load(fitted), rows[0])  # without the data, no mean is known


def test_a_text_is_told_by_its_own_words(load):
    texts, labels = ["win money", "win a prize", "lunch today", "lunch money"], ["spam", "spam", "ham", "ham"]
    model = load(make_pipeline(CountVectorizer(), MultinomialNB()).fit(texts, labels))
    # (3/9 * 2/9) against (1/9 * 2/9)
    assert summary_of(model, "win money") == (
        'Predicted "spam" with a probability of 75%, against 25% for "ham". What spoke most for it was the word "win".'
    )


def test_terms_that_redaction_withholds_are_not_ranked(load):
    fitted = GaussianNB().fit([[0, 1], [1, 3], [2, 2], [6, 1], [7, 3]], list("aaabb"))
    assert '"x0" (1)' in summary_of(load(fitted), [1, 2])
    assert '"x' not in summary_of(load(fitted, 'redact = ["x0"]'), [1, 2])


@pytest.mark.parametrize(
    "estimator",
    [
        SVC(),
        SVC(probability=True, random_state=0),
        RidgeClassifier(),
        GaussianNB(),
        OneVsRestClassifier(SVC()),
        CalibratedClassifierCV(SVC(), cv=2),
        KNeighborsClassifier(4),
        KNeighborsClassifier(4, weights="distance"),
        DecisionTreeClassifier(min_samples_leaf=4, random_state=0),
    ],
    ids=str,
)
def test_the_printed_figures_give_the_answer(load, estimator):
    random = np.random.default_rng(5)
    rows, queries = random.normal(size=(80, 5)), random.normal(size=(60, 5))
    estimator.fit(rows, np.array(list("abcd"))[(rows[:, :4] + random.normal(size=(80, 4))).argmax(axis=1)])
    for each, label in zip(load(estimator).explain(queries).explanations, estimator.predict(queries), strict=True):
        assert each.summary.startswith(f'Predicted "{label}"')
        assert not re.search(r"intercept|support vector|(by|of) [-+]", each.summary)
        for own, other in re.findall(r"([\d.]+)%, against (?:under )?([\d.]+)%", each.summary):
            assert float(own) > float(other)
        for own, other in re.findall(r"(\d) of the 4 nearest examples voted for it, and (\d)", each.summary):
            assert int(own) > int(other) or estimator.weights == "distance"
        for call, lead in re.findall(r"a (\w+) call against \S+ its lead is ([^,]+),", each.summary):
            assert (call == "clear") == (lead == "about 1" or float(lead) >= 1)
        disagrees = each.probabilities and each.probabilities["abcd".index(label)] < max(each.probabilities)
        assert bool(disagrees) == ("The probabilities disagree" in each.summary)


def test_novelty_compares_a_likeness_with_its_limit(load):
    rows = np.random.default_rng(0).normal(size=(60, 2))
    fitted = OneClassSVM(nu=0.3).fit(rows)
    for each, score in zip(
        load(fitted).explain(rows * 1.1).explanations, fitted.score_samples(rows * 1.1), strict=True
    ):
        likeness, limit = map(float, re.search(r"is ([\d.]+), .* limit of ([\d.]+)\.", each.summary).groups())
        assert likeness == pytest.approx(score, rel=0.005)
        assert each.summary.startswith("An inlier" if likeness > limit else "An outlier")
        assert (likeness > limit) == (score > fitted.offset_[0])


@pytest.mark.parametrize(("scaler", "is_fair"), [(None, False), (MinMaxScaler(), False), (StandardScaler(), True)])
def test_reasons_from_an_arbitrary_zero_are_marked_and_stay_out_of_the_summary(scaler, is_fair):
    X, y = load_iris(return_X_y=True)
    model = kernelglass.load(make_pipeline(scaler, RidgeClassifier()).fit(X, y == 2))
    result = model.explain(X[-1:], include=["reasons"])
    (explanation,) = result.explanations
    assert len(explanation.reasons) == 4
    assert explanation.reasons_basis.arbitrary is (None if is_fair else True)
    assert [each.code for each in result.warnings] == ([] if is_fair else ["zero_baseline"])
    assert ("spoke most" in explanation.summary) == is_fair
    assert ("spoke most" in summary_of(model, X[-1], include=["attributions"])) == is_fair
    assert "spoke most" in summary_of(model, X[-1], include=["reasons"], baseline=X[:100])


def test_a_trees_summary_names_only_features_on_its_path():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    tree = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, y)
    explanations = kernelglass.load(tree, data=X).explain(X, include=["reasons"]).explanations
    led_from_elsewhere = 0
    for explanation, nodes in zip(explanations, tree.decision_path(X), strict=True):
        tested = set(X.columns[tree.tree_.feature[nodes.indices[:-1]]])
        assert set() < set(re.findall('"(.*?)"', explanation.summary)) <= tested
        led_from_elsewhere += explanation.reasons[0].feature not in tested
    assert led_from_elsewhere
