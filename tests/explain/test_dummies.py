"""Counterfactuals for models fitted on the columns of `pandas.get_dummies`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from kernelglass.explain.counterfactual.dummies import find_dummies
from kernelglass.formats.live import model_of

random = np.random.default_rng(0)
RAW = pd.DataFrame(
    {
        "size": random.normal(size=220).round(2),
        "has_roof": random.integers(0, 2, 220),
        "has_bell": random.integers(0, 2, 220),
        "car_colour": random.choice(["red", "light_blue", "light_green", "black"], 220),
        "car_body": random.choice(["van", "coupe", "estate"], 220),
    }
)
LABELS = (0.4 * RAW["size"] + (RAW.car_colour == "red") + (RAW.car_body == "van") > 0.7).to_numpy()


def counterfactuals(model, estimator, queries, **rules):
    explanations = model.explain(queries, include=["counterfactual"], counterfactual=rules).explanations
    pairs = [(each.prediction, each.counterfactual.instance) for each in explanations if each.counterfactual.found]
    found = pd.DataFrame([instance for _, instance in pairs])
    asked = found if isinstance(queries, pd.DataFrame) else found.to_numpy()
    assert (estimator.predict(asked) != [label for label, _ in pairs]).all()
    return found


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("drop_first", [False, True])
@pytest.mark.parametrize(
    "estimator", [make_pipeline(StandardScaler(), SVC()), KNeighborsClassifier()], ids=["svm", "knn"]
)
def test_one_category_a_row(load, estimator, drop_first, named):
    table = pd.get_dummies(RAW, drop_first=drop_first)
    rows = table if named else table.to_numpy(float)
    estimator.fit(rows[:200], LABELS[:200])
    found = counterfactuals(load(estimator), estimator, rows[200:]).set_axis(table.columns, axis=1)
    assert len(found) == 20
    for prefix in "car_colour", "car_body":
        assert set(found.filter(like=prefix).sum(axis=1)) <= ({0, 1} if drop_first else {1})


def test_flags_that_share_a_prefix_are_no_group():
    model = model_of(SVC().fit(pd.get_dummies(RAW), LABELS))
    assert sorted(group.columns.tolist() for group in find_dummies(model)) == [[3, 4, 5, 6], [7, 8, 9]]


@pytest.mark.parametrize(
    "rules",
    [{"immutable": ["car_colour_red"]}, {"bounds": {"car_colour_red": [1, 1]}}, {"bounds": {"car_colour_red": [0, 0]}}],
)
def test_rules_on_one_dummy_keep_the_group_whole(load, rules):
    table = pd.get_dummies(RAW)
    estimator = SVC().fit(table[:200], LABELS[:200])
    found = counterfactuals(load(estimator), estimator, table[200:], **rules)
    assert len(found) >= 15
    assert set(found.filter(like="car_colour").sum(axis=1)) == {1}
    if "bounds" in rules:
        assert set(found.car_colour_red) == set(rules["bounds"]["car_colour_red"])
