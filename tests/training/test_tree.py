import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tests.oracles import blobs

ROWS, LABELS, QUERIES = blobs(rows=80, width=3)
X = pd.DataFrame(ROWS.round(2), columns=list("abc"))


def test_the_depth_is_that_of_a_grid_search(train):
    report = train(X.assign(y=LABELS), "--kind tree --min-leaf 3 --search --holdout 0").report
    pipeline = make_pipeline(StandardScaler(), DecisionTreeClassifier(min_samples_leaf=3, random_state=0))
    grid = {"decisiontreeclassifier__max_depth": [1, 2, 3, 4, 5, 6, 8, 10]}
    expected = GridSearchCV(pipeline, grid, cv=StratifiedKFold(shuffle=True, random_state=0)).fit(X, LABELS)
    tree = expected.best_estimator_[-1]
    assert report["parameters"] == {"max_depth": tree.max_depth, "min_leaf": 3}
    assert (report["leaves"], report["search"]["score"]) == (tree.get_n_leaves(), pytest.approx(expected.best_score_))


def test_rows_without_a_target_are_in_no_leaf(train):
    y = X.sum(axis=1).mask(X.index % 4 == 0)
    model = train(X.assign(y=y), "--kind tree --max-depth 2 --skip-missing-target").model
    tree = DecisionTreeRegressor(max_depth=2).fit(X[y.notna()], y.dropna())
    leaves = tree.apply(X)
    for leaf, each in zip(leaves, model.explain(X[:8], top="all").explanations, strict=False):
        rows = np.flatnonzero((leaves == leaf) & y.notna())
        assert [example.training_row for example in each.leaf.examples] == rows.tolist()
        assert each.prediction == pytest.approx(y[rows].mean())
