"""SplineTransformer, inside and outside its knots."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

from kernelglass.errors import InvalidInputError, UnsupportedModelError
from tests.oracles import assert_same_answers, assert_same_predictions

random = np.random.default_rng(0)
# Quantiles of the last three columns coincide: at the low end, at the high end, and throughout.
ROWS = np.column_stack([random.normal(size=60), random.poisson(0.5, 60), -random.poisson(0.5, 60), np.ones(60)])
AMOUNTS = np.sin(2 * ROWS[:, 0]) + ROWS[:, 1] - ROWS[:, 2] ** 2
QUERIES = np.vstack([ROWS[:20], ROWS.min(axis=0), ROWS.max(axis=0), random.normal(0, 3, (20, 4))])


def fitted(rows=ROWS, **options):
    return make_pipeline(SplineTransformer(**options), Ridge()).fit(rows, AMOUNTS)


@pytest.mark.parametrize("knots", ["uniform", "quantile"])
@pytest.mark.parametrize("extrapolation", ["constant", "linear", "continue", "periodic"])
@pytest.mark.parametrize("degree", [0, 1, 2, 3])
def test_every_extrapolation_gives_the_same_answers(load, degree, extrapolation, knots):
    chosen = [1] if extrapolation == "linear" and degree < 2 else slice(None)
    queries = QUERIES[:, chosen]
    if (degree, extrapolation) == (0, "constant"):  # scikit-learn fails above the knots
        queries = np.minimum(queries, ROWS.max(axis=0))
    options = {"degree": degree, "extrapolation": extrapolation, "knots": knots, "include_bias": degree != 2}
    estimator = fitted(ROWS[:, chosen], **options)
    assert_same_predictions(load(estimator), estimator, queries)


@pytest.mark.parametrize(
    ("extrapolation", "sparse"), [("constant", True), ("linear", True), ("continue", False), ("periodic", False)]
)
def test_a_missing_value_becomes_zeros(load, extrapolation, sparse):
    estimator = fitted(ROWS[:, :2], extrapolation=extrapolation, handle_missing="zeros", sparse_output=sparse)
    queries = np.where(np.random.default_rng(1).random((len(QUERIES), 2)) < 0.2, np.nan, QUERIES[:, :2])
    assert_same_answers(load(estimator), estimator, queries)


def test_a_missing_value_is_refused_where_its_answer_depends_on_the_batch(load):
    estimator = fitted(ROWS[:, :2], extrapolation="continue", handle_missing="zeros", sparse_output=True)
    assert estimator.predict([[0, np.nan], [0, 1]])[0] != estimator.predict([[0, np.nan], [0, 2]])[0]
    with pytest.raises(InvalidInputError, match="missing"):
        load(estimator).predict([[0, None]])


def test_a_features_splines_make_one_contribution(load):
    estimator = fitted(ROWS[:, :2])
    reply = load(estimator).explain(QUERIES[:1, :2])
    expected = (estimator[0].transform(QUERIES[:1, :2]) * estimator[1].coef_).reshape(2, -1).sum(axis=1)
    assert reply.kind == "additive"
    found = {tuple(each.features): each.value for each in reply.explanations[0].sums[0].contributions}
    assert found == pytest.approx({("x0",): expected[0], ("x1",): expected[1]})


def test_what_scikit_learn_refuses_is_refused(load):
    estimator = fitted(ROWS[:, :2], extrapolation="error")
    model = load(estimator)
    assert_same_predictions(model, estimator, ROWS[:, :2])
    with pytest.raises(InvalidInputError, match=r"x1.*outside the range"):
        model.predict([[0, -0.01]])
    with pytest.raises(InvalidInputError, match="missing"):
        model.predict([[0, None]])


def test_straight_lines_of_several_columns_are_refused(load):
    with pytest.raises(UnsupportedModelError, match='Use extrapolation="continue"'):
        load(fitted(degree=1, extrapolation="linear"))
