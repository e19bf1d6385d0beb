"""SelectFromModel over trees and planes, selectors as the first step, and selectors that keep nothing."""

import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn import ensemble, linear_model, tree
from sklearn import feature_selection as selection
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import kernelglass
from kernelglass.errors import ModelFileError
from tests.oracles import assert_same_answers, assert_same_predictions, blobs
from tests.parity.test_pipelines import assert_examples_are_true

pytestmark = pytest.mark.filterwarnings("ignore")
_rows, LABELS, _queries = blobs(width=9)
TABLE, QUERIES = (pd.DataFrame(each.round(2), columns=list("abcdefghi")) for each in (_rows, _queries))
FEW = {"n_estimators": 5, "random_state": 0}


@pytest.mark.parametrize(
    "judge",
    [
        tree.DecisionTreeClassifier(random_state=0),
        tree.ExtraTreeRegressor(max_depth=3, random_state=0),
        ensemble.RandomForestClassifier(class_weight="balanced", **FEW),
        ensemble.ExtraTreesRegressor(**FEW),
        ensemble.RandomForestRegressor(min_samples_split=999, **FEW),
        ensemble.GradientBoostingClassifier(subsample=0.7, **FEW),
        ensemble.GradientBoostingRegressor(**FEW),
        ensemble.AdaBoostClassifier(**FEW),
        linear_model.ElasticNet(0.05),
        linear_model.ElasticNetCV(l1_ratio=[0.5, 1], cv=2, alphas=[0.01, 0.1]),
        linear_model.LogisticRegression(penalty="elasticnet", l1_ratio=1, solver="saga", tol=0.1, random_state=0),
        linear_model.LogisticRegression(l1_ratio=0.5, solver="saga", tol=0.1, random_state=0),
        linear_model.LogisticRegressionCV(Cs=2, cv=2, l1_ratios=(0,)),
        linear_model.SGDClassifier(penalty="elasticnet", l1_ratio=1, random_state=0),
        SVC(kernel="linear"),
        SVR(kernel="linear"),
    ],
    ids=lambda judge: type(judge).__name__,
)
def test_selecting_by_a_model(load, judge):
    for options in ({}, {"threshold": "median"}, {"threshold": -np.inf, "max_features": 2}):
        pipeline = make_pipeline(selection.SelectFromModel(judge, **options), SVC()).fit(TABLE, LABELS)
        assert_same_predictions(load(pipeline), pipeline, QUERIES, QUERIES.iloc[:, ::-1].to_dict("records"))


def test_trees_are_read_from_every_kind_of_file(tmp_path):
    selector = selection.SelectFromModel(ensemble.RandomForestClassifier(**FEW))
    pipeline = make_pipeline(selector, SVC()).fit(_rows, LABELS)
    files = {f"{protocol}.pkl": pickle.dumps(pipeline, protocol) for protocol in (0, 2, 4, 5)}
    for name, content in (files | {"model.skops": skops.io.dumps(pipeline)}).items():
        (tmp_path / name).write_bytes(content)
        assert_same_predictions(kernelglass.load(tmp_path / name), pipeline, _queries)


def test_a_split_on_a_column_that_is_not_there_is_damage(load):
    pipeline = make_pipeline(selection.SelectFromModel(tree.DecisionTreeClassifier()), SVC()).fit(TABLE, LABELS)
    pipeline[0].estimator_.tree_.feature[0] = 9
    with pytest.raises(ModelFileError, match=r"nodes.*damaged"):
        load(pipeline)


@pytest.mark.parametrize("wrap", [FrozenEstimator, make_pipeline, make_union])
@pytest.mark.parametrize("threshold", [-np.inf, "mean"])
def test_a_first_selector_matches_columns_by_name(load, wrap, threshold):
    selector = selection.SelectFromModel(linear_model.Ridge(), threshold=threshold).fit(TABLE, LABELS)
    pipeline = make_pipeline(wrap(selector), StandardScaler(), SVC()).fit(TABLE, LABELS)
    assert_same_predictions(load(pipeline), pipeline, QUERIES, QUERIES.iloc[:, ::-1])


def test_a_branch_whose_selector_keeps_nothing(load):
    nothing = make_pipeline(StandardScaler(), selection.SelectKBest(k=0))
    branches = make_column_transformer(
        (nothing, ["a", "b"]), (selection.SelectFpr(alpha=0), ["c"]), ("passthrough", ["d"])
    )
    pipeline = make_pipeline(branches, SVC()).fit(TABLE, LABELS)
    model = load(pipeline)
    assert_same_answers(model, pipeline, QUERIES)
    assert assert_examples_are_true(model, TABLE, QUERIES) == {"d"}
