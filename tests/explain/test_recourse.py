"""Directions, allowed categories and margins, held to scikit-learn's scores and to brute force."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from kernelglass.errors import InvalidInputError, SettingsError

RANDOM = np.random.default_rng(0)
NUMBERS, JOBS = ["age", "debt"], ["cook", "nurse", "pilot", "smith"]
TABLE = pd.DataFrame({name: RANDOM.integers(1, 13, 240).astype(float) for name in NUMBERS})
TABLE["job"] = RANDOM.choice(JOBS, 240)
SCORE = TABLE.age - TABLE.debt + 4 * TABLE.job.isin(["nurse", "smith"]) + RANDOM.normal(0, 3, 240)
TWO, THREE = np.where(SCORE > 0, "good", "bad"), np.array(["low", "mid", "top"])[np.digitize(SCORE, [0, 4])]
GRID = pd.DataFrame(product(np.arange(1.0, 13), np.arange(1.0, 13), JOBS), columns=list(TABLE))


def fitted(estimator, labels=TWO):
    columns = make_column_transformer((StandardScaler(), NUMBERS), (OneHotEncoder(), ["job"]))
    return make_pipeline(columns, estimator).fit(TABLE, labels)


def dummies(rows, drop_first=False):
    return pd.get_dummies(rows.astype({"job": pd.CategoricalDtype(JOBS)}), dtype=float, drop_first=drop_first)


def random_rules(random):
    ways = {name: str(random.choice(["up", "down"])) for name in NUMBERS if random.random() < 0.7}
    allowed = {"job": random.choice(JOBS, random.integers(3), replace=False).tolist()}
    return {"directions": ways, "allowed": allowed, "margin": float(random.choice([0.03, 0.1, 0.15]))}


def obey(rows, original, rules):
    fits = rows.job.isin([*rules["allowed"]["job"], original.job])
    for name, way in rules["directions"].items():
        fits &= rows[name] >= original[name] if way == "up" else rows[name] <= original[name]
    return fits


def past_the_boundary(pipeline, rows, label, threshold=None):
    at = list(pipeline.classes_).index(label)
    if not hasattr(pipeline, "predict_proba"):
        scores = pipeline.decision_function(rows)
        if scores.ndim == 1:
            return (scores - (threshold or 0)) * (1 if at else -1)
        return np.min([scores[:, p] * s for p, s in [[(0, 1), (1, 1)], [(0, -1), (2, 1)], [(1, -1), (2, -1)]][at]], 0)
    chances = pipeline.predict_proba(rows)
    if threshold is not None:
        return (chances[:, 1] - threshold) * (1 if at else -1)
    return (chances[:, at] - np.delete(chances, at, axis=1).max(axis=1)) / 2


@pytest.mark.parametrize(
    ("estimator", "labels", "threshold", "data"),
    [
        (SVC(), TWO, None, TABLE),
        (SVC(), TWO, 0.4, None),
        (SVC(decision_function_shape="ovo"), THREE, None, None),
        (KNeighborsClassifier(10), TWO, None, None),
        (LogisticRegression(), THREE, None, TABLE),
        (LogisticRegression(), TWO, 0.8, None),
        (RidgeClassifier(), TWO, None, None),
    ],
)
def test_every_suggestion_obeys_the_rules_and_clears_the_margin(estimator, labels, threshold, data, tmp_path):
    pipeline, random, found = fitted(estimator, labels), np.random.default_rng(1), 0
    cut = {} if threshold is None else {"threshold": threshold, "positive": "good"}
    model = kernelglass.load(kernelglass.publish(pipeline, "m", tmp_path, data=data, **cut).path)
    for at in range(14):
        rules = random_rules(random)
        (each,) = model.explain(TABLE[at : at + 1], counterfactual=rules).explanations
        if each.counterfactual.found:
            row, label, found = pd.DataFrame([each.counterfactual.instance]), each.counterfactual.prediction, found + 1
            assert label != each.prediction
            assert obey(row, TABLE.loc[at], rules).all()
            assert past_the_boundary(pipeline, row, label, threshold)[0] >= rules["margin"] - 1e-9
    assert found >= 5


@pytest.mark.filterwarnings("ignore")
def test_an_svm_with_probabilities_clears_the_point_where_its_label_turns(load):
    points = np.random.default_rng(0).normal(size=(200, 1))
    svm = SVC(kernel="linear", probability=True, class_weight={0: 2.5}, random_state=0)
    svm.fit(points, (points[:, 0] + np.random.default_rng(1).normal(size=200) > 0).astype(int))
    at_the_turn = svm.predict_proba(-svm.intercept_[None] / svm.coef_)[0, 1]
    found = load(svm).explain([-1.0], counterfactual={"margin": 0.1}).explanations[0].counterfactual
    assert at_the_turn > 0.6
    assert 0.1 <= svm.predict_proba([[found.instance["x0"]]])[0, 1] - at_the_turn < 0.11


def sizes(rows, original):
    gaps = np.column_stack([(rows[NUMBERS] - original[NUMBERS].astype(float)).abs() / 11, rows.job != original.job])
    return list(zip((gaps > 0).sum(axis=1).tolist(), gaps.sum(axis=1).round(9).tolist(), strict=True))


@pytest.mark.parametrize(
    ("shape", "threshold"), [("encoded", None), ("encoded", 0.77), ("dummies", None), ("drop", 0.3)]
)
def test_a_tree_finds_the_nearest_of_all(shape, threshold, tmp_path):
    tree, random = DecisionTreeClassifier(min_samples_leaf=5, random_state=0), np.random.default_rng(2)
    spelled = (lambda rows: rows) if shape == "encoded" else lambda rows: dummies(rows, shape == "drop")
    pipeline, grid = fitted(tree) if shape == "encoded" else tree.fit(spelled(TABLE), TWO), spelled(GRID)
    cut = {} if threshold is None else {"threshold": threshold, "positive": "good"}
    model = kernelglass.load(kernelglass.publish(pipeline, "m", tmp_path, data=spelled(TABLE), **cut).path)
    past = {label: past_the_boundary(pipeline, grid, label, threshold) for label in ("good", "bad")}
    for at in range(25):
        rules, original = random_rules(random), TABLE.loc[at]
        jobs = ["" if (job, shape) == ("cook", "drop") else job for job in rules["allowed"]["job"]]
        sent = rules | {"allowed": {"job": jobs}}
        (each,) = model.explain(spelled(TABLE[at : at + 1]), counterfactual=sent).explanations
        fits = obey(GRID, original, rules) & (
            past["bad" if each.prediction == "good" else "good"] >= rules["margin"] - 1e-12
        )
        assert (each.counterfactual.exact, each.counterfactual.found) == (True, fits.any())
        if fits.any():
            same = (grid == pd.Series(each.counterfactual.instance)).all(axis=1)
            assert sizes(GRID[same & fits], original) == [min(sizes(GRID[fits], original))]


def test_the_shared_search_keeps_dummies_to_the_allowed_categories(load):
    svm = make_pipeline(StandardScaler(), SVC()).fit(dummies(TABLE), TWO)
    model = load(svm, '[counterfactual]\nallowed = {job = ["smith"]}')
    rows = dummies(GRID[GRID.job == "cook"][::5])
    found = [each.counterfactual for each in model.explain(rows, counterfactual={"immutable": NUMBERS}).explanations]
    changed = {(change.feature, change.to) for each in found for change in each.changes}
    assert changed == {("job_cook", 0), ("job_smith", 1)}


def test_a_request_narrows_the_settings_and_never_loosens_them(load):
    own = '[counterfactual]\ndirections = {age = "down"}\nallowed = {job = ["pilot", "smith"]}\nmargin = 0.1'
    pipeline = fitted(LogisticRegression())
    model, row = load(pipeline, own), {"age": 5, "debt": 8, "job": "cook"}

    def suggested(**rules):
        return model.explain(row, counterfactual=rules).explanations[0].counterfactual.instance

    assert model.card["counterfactual"]["allowed"] == {"job": ["pilot", "smith"]}
    assert pipeline.predict_proba(pd.DataFrame([suggested(margin=0)]))[0, 1] >= 0.6
    assert suggested(immutable=["debt", "job"], directions={"age": "up"}) is None
    assert suggested(immutable=["debt", "job"], bounds={"age": [12, None]}) is None
    assert suggested(allowed={"job": ["nurse"]})["job"] == "cook"


def test_a_redacted_feature_keeps_its_categories_secret(load):
    model = load(fitted(SVC()), 'redact = ["job"]\n[counterfactual]\nallowed = {job = ["pilot"]}')
    assert "pilot" not in str(model.card)
    assert "pilot" not in str(model.explain([5, 8, "cook"], counterfactual={"allowed": {"job": ["spy"]}}))


def test_bad_rules_are_refused(load):
    pipeline = fitted(LogisticRegression())
    model = load(pipeline)
    for rules, line, message in [
        ({"directions": {"aeg": "up"}}, 'directions.aeg = "up"', '"aeg" is no feature'),
        ({"directions": {"age": "left"}}, 'directions.age = "left"', '"up" or "down"'),
        ({"directions": {"job": "up"}}, 'directions.job = "up"', "takes no direction"),
        ({"directions": ["age"]}, 'directions = ["age"]', '"directions" must be'),
        ({"allowed": {"job": ["spy"]}}, 'allowed.job = ["cook", "spy"]', '"spy" is no category of "job"'),
        ({"allowed": {"job": "cook"}}, 'allowed.job = "cook"', "must be a list"),
        ({"allowed": {"age": [1]}}, "allowed.age = [1]", "has no categories"),
        ({"margin": float("nan")}, "margin = -1", "0 or more"),
        ({"margin": 5}, "margin = 5", "below 1"),
        ({"margins": 1}, "margins = 1", "unknown"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            model.explain(TABLE[:1], counterfactual=rules)
        with pytest.raises(SettingsError, match=message):
            load(pipeline, f"[counterfactual]\n{line}")
