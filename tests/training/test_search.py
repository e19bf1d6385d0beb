import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from sklearn.svm import SVC

from kernelglass.offline.training import search
from tests.oracles import blobs

ROWS, LABELS, _ = blobs(rows=80, width=3)
X = pd.DataFrame(ROWS**3, columns=list("abc"))  # skewed, so that scaling outside the folds would show


def test_k_and_p_are_those_of_a_grid_search_over_the_whole_pipeline(train):
    y = ROWS.sum(axis=1)
    report = train(X.assign(y=y), "--kind knn --weights distance --search --holdout 0 --seed 3").report
    grid = {"kneighborsregressor__n_neighbors": [51, 31, 21, 15, 11, 7, 5, 3, 1], "kneighborsregressor__p": [2, 1]}
    pipeline = make_pipeline(StandardScaler(), KNeighborsRegressor(weights="distance"))
    folds = KFold(shuffle=True, random_state=3)
    expected = GridSearchCV(pipeline, grid, cv=folds, scoring="neg_mean_squared_error").fit(X, y)
    assert [report["parameters"][name] for name in "kp"] == list(expected.best_params_.values())
    assert report["search"]["score"] == pytest.approx(-expected.best_score_, rel=1e-9)


def test_a_linear_models_penalty_is_that_of_a_grid_search(train):
    tried, y = np.array([0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100, 1000]), ROWS.sum(axis=1)
    trained = train(X.assign(y=y), "--kind linear --search --holdout 0")
    pipeline, folds = make_pipeline(StandardScaler(), Ridge()), KFold(shuffle=True, random_state=0)
    expected = GridSearchCV(pipeline, {"ridge__alpha": 1 / tried}, cv=folds, scoring="neg_mean_squared_error").fit(X, y)
    assert trained.report["parameters"] == {"C": tried[expected.best_index_]}
    assert trained.model.predict(X).predictions == pytest.approx(expected.predict(X))


def test_classes_get_a_logistic_regression(train):
    model = train(X[:70].assign(y=LABELS[:70]), "--kind linear --C 3 --class-weight balanced").model
    expected = make_pipeline(StandardScaler(), LogisticRegression(C=3, class_weight="balanced"))
    expected.fit(X[:70], LABELS[:70])
    np.testing.assert_allclose(model.predict(X).probabilities, expected.predict_proba(X), atol=1e-6)


def test_a_given_parameter_stays_fixed(train):
    report = train(X.assign(y=LABELS), "--search --gamma 0.5 --holdout 0").report
    pipeline, folds = make_pipeline(StandardScaler(), SVC(gamma=0.5)), StratifiedKFold(shuffle=True, random_state=0)
    expected = GridSearchCV(pipeline, {"svc__C": np.logspace(-2, 3, 6)}, cv=folds).fit(X, LABELS)
    assert report["parameters"] == {"kernel": "rbf", "gamma": 0.5, "C": expected.best_params_["svc__C"]}


def test_trials_travel_in_any_order_and_never_see_held_out_rows(train, monkeypatch):
    table, seen = X.assign(y=ROWS.sum(axis=1)), set()
    flags = "--search --kernel laplacian --C 5"
    usual = train(table, flags)

    def backwards(tasks):
        for function, arguments, _ in reversed(pickle.loads(pickle.dumps(list(tasks)))):
            for fold in function.args[0]:
                seen.update(fold.targets, fold.test_targets)
            yield function(*arguments)

    monkeypatch.setattr(search, "Parallel", lambda *_, **__: backwards)
    assert train(table, flags).model.card["digest"] == usual.model.card["digest"]
    assert len(seen) == 80 - usual.report["held_out"]["rows"] == 64


@pytest.mark.parametrize("flags", ["", "--kind knn", "--probabilities", "--class-weight balanced", "--hard-margin"])
def test_the_smallest_classes_get_through(train, flags):
    model = train("a,y\n1,p\n2,p\n3,p\n4,p\n5,p\n6,p\n20,q\n21,q\n", f"--search {flags}").model
    assert model.predict([[3], [20.5]]).predictions == ["p", "q"]


def test_a_gam_is_a_ridge_regression_on_splines(train):
    y = np.sin(2 * ROWS).sum(axis=1)
    trained = train(X.assign(y=y), "--kind gam --knots 5 --search --holdout 0")
    expected = make_pipeline(SplineTransformer(5, knots="quantile"), Ridge(1 / trained.report["parameters"]["C"]))
    assert trained.model.card["kind"] == "additive"
    assert trained.report["parameters"]["C"] > 1  # there is no noise to smooth away
    assert trained.model.predict(X).predictions == pytest.approx(expected.fit(X, y).predict(X))
