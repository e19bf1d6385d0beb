"""Each test solves for a training row's value from an open model's replies, and then tries the same under `redact`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import KNNImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, SplineTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import kernelglass

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame({"age": RANDOM.integers(20, 70, 60).astype(float), "secret": RANDOM.uniform(1, 9, 60).round(3)})
AMOUNTS = 2 * TABLE.secret + TABLE.age / 10


@pytest.fixture
def both(tmp_path):
    def load(estimator, **options):
        for name in "open", "closed":
            kernelglass.publish(estimator, name, tmp_path, **options)
        (tmp_path / "closed.toml").write_text('redact = ["secret"]')
        return kernelglass.load(tmp_path / "open"), kernelglass.load(tmp_path / "closed")

    return load


def explained(model, instance, **options):
    return model.explain([instance], include=["attributions", "features"], top="all", **options).explanations[0]


def test_a_leafs_examples_would_share_the_value_that_the_caller_sent(both):
    table = TABLE.assign(secret=(TABLE.secret > 5).astype(float))
    estimator = DecisionTreeClassifier(max_depth=1).fit(table, table.secret > 0)
    shown, closed = (explained(model, [40, 1]).leaf for model in both(estimator, data=table))
    assert [example.training_row for example in shown.examples] == np.flatnonzero(table.secret).tolist()
    assert closed.examples == []
    assert closed.counts == shown.counts


def test_a_tree_that_never_tests_the_secret_shows_its_examples_and_attributions(both):
    estimator = DecisionTreeClassifier(max_depth=1).fit(TABLE, TABLE.age > 45)
    shown, closed = (explained(model, [40, 1]) for model in both(estimator, data=TABLE))
    assert [example.features for example in closed.leaf.examples] == [
        example.features | {"secret": None} for example in shown.leaf.examples
    ]
    assert closed.attributions == shown.attributions


def test_a_gap_that_is_filled_from_similar_rows_depends_on_the_secret(both):
    table = TABLE.assign(age=TABLE.age.mask(TABLE.index % 5 == 0))
    estimator = make_pipeline(KNNImputer(n_neighbors=1), DecisionTreeClassifier(max_depth=1))
    closed = explained(both(estimator.fit(table, TABLE.age > 45), data=table)[1], [40, 1])
    assert [step.feature for step in closed.path] == ["age"]
    assert closed.leaf.examples == []


def test_a_trees_baseline_would_give_its_rows_leaf(both):
    estimator = DecisionTreeRegressor(random_state=0).fit(TABLE, TABLE.secret)
    shown, closed = both(estimator, data=TABLE, baseline=TABLE[7:8])
    assert explained(shown, [40, 1]).attributions.baseline.value == pytest.approx(TABLE.secret[7])
    assert explained(closed, [40, 1]).attributions is None
    own = {"baseline": [[30, 8]]}
    assert explained(closed, [40, 1], **own).attributions == explained(shown, [40, 1], **own).attributions


def solved_from_a_line(model):
    """The attribution is 0 where the instance has the baseline's value."""
    at_0, at_1 = (explained(model, [40, secret]).sums[0].attributions for secret in (0, 1))
    return at_0 and at_0.values["secret"] / (at_0.values["secret"] - at_1.values["secret"])


def test_a_baseline_of_one_row_would_give_its_value(both):
    shown, closed = both(LinearRegression().fit(TABLE, AMOUNTS), baseline=TABLE[7:8])
    assert solved_from_a_line(shown) == pytest.approx(TABLE.secret[7])
    assert solved_from_a_line(closed) is None
    assert explained(closed, [40, 1], baseline=[[40, 3]]).sums[0].attributions.values["secret"] == pytest.approx(-4)


def test_the_mean_of_all_rows_is_no_rows_value(both):
    closed = both(LinearRegression().fit(TABLE, AMOUNTS), data=TABLE)[1]
    assert solved_from_a_line(closed) == pytest.approx(TABLE.secret.mean())


def test_a_mean_product_with_a_rare_flag_would_give_the_flagged_rows_value(both):
    table = pd.DataFrame({"flag": (TABLE.index == 7).astype(float), "secret": TABLE.secret})
    estimator = make_pipeline(PolynomialFeatures(interaction_only=True, include_bias=False), LinearRegression())
    shown, closed = both(estimator.fit(table, AMOUNTS), data=table)
    at_0, at_1 = (explained(shown, [1, secret]).sums[0].attributions for secret in (0, 1))
    product = list(at_0.values)[-1]
    mean = at_0.values[product] / (at_0.values[product] - at_1.values[product])
    assert mean * at_0.baseline.rows == pytest.approx(TABLE.secret[7])
    assert explained(closed, [1, 0]).sums[0].attributions is None


def test_a_curve_would_begin_and_end_at_training_values(both):
    curves = make_column_transformer((SplineTransformer(), ["age", "secret"]))
    shown, closed = both(make_pipeline(curves, LinearRegression()).fit(TABLE, AMOUNTS), data=TABLE)
    assert shown.card["terms"][1]["shape"]["at"][0][-1] == TABLE.secret.max()
    assert closed.card["terms"][1]["shape"] is None
    said = str([closed.card, explained(closed, [40, 5])])
    assert not any(f"{value}," in said or f"{value}]" in said for value in TABLE.secret)
