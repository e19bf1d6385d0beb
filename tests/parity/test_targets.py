"""Regressions whose target was transformed before the fit."""

from dataclasses import asdict

import numpy as np
import pytest
from sklearn import preprocessing as steps
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR

import kernelglass
from kernelglass.errors import InvalidInputError, UnsupportedModelError, VerificationError
from tests.oracles import assert_same_answers, blobs

ROWS, LABELS, QUERIES = blobs(rows=60)
PRICES = np.exp(ROWS[:, 0] / 2).round(1) + 3  # some are repeated
LOG = {"func": np.log1p, "inverse_func": np.expm1}
TRANSFORMERS = [
    steps.StandardScaler(),
    steps.StandardScaler(with_mean=False),
    steps.RobustScaler(with_scaling=False),
    steps.MinMaxScaler((-1, 2), clip=True),
    steps.MaxAbsScaler(),
    steps.PowerTransformer("box-cox"),
    make_pipeline(steps.RobustScaler(), steps.PowerTransformer(standardize=False)),
    steps.QuantileTransformer(n_quantiles=60),
    steps.QuantileTransformer(n_quantiles=20, output_distribution="normal"),
    steps.FunctionTransformer(np.log1p, np.exp, check_inverse=False),
    steps.FunctionTransformer(np.sqrt),
]


@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=repr)
@pytest.mark.parametrize("regressor", [SVR(C=10), KNeighborsRegressor(2)], ids=repr)
def test_answers_working_and_attached_targets(tmp_path, transformer, regressor):
    fitted = TransformedTargetRegressor(regressor, transformer=transformer, check_inverse=False).fit(ROWS, PRICES)
    model = kernelglass.load(kernelglass.publish(fitted, "m", tmp_path, data=ROWS, targets=PRICES).path)
    assert_same_answers(model, fitted, QUERIES)
    result = model.explain(QUERIES, include=["vectors"])
    kernelglass.verify(result, model.card)
    assert [each.step_back.value for each in result.explanations] == pytest.approx(fitted.regressor_.predict(QUERIES))
    transformed, first = fitted.transformer_.transform(PRICES[:, None]).ravel(), result.explanations[0]
    for example in first.neighbors or first.decisions[0].terms:
        assert example.target == PRICES[example.training_row]
        assert example.label == pytest.approx(transformed[example.training_row])


def test_inside_and_around_pipelines_searches_and_itself(load):
    inner = TransformedTargetRegressor(GridSearchCV(SVR(), {"C": [1, 5]}, cv=2), transformer=steps.StandardScaler())
    outer = TransformedTargetRegressor(make_pipeline(steps.MinMaxScaler(), inner), **LOG)
    fitted = GridSearchCV(make_pipeline(PCA(3), outer), {"pca__whiten": [True]}, cv=2).fit(ROWS, PRICES)
    assert_same_answers(model := load(fitted), fitted, QUERIES)
    assert [step["name"] for step in model.card["step_back"]] == ["rescale", "expm1"]


def test_a_worked_example(load):
    fitted = TransformedTargetRegressor(KNeighborsRegressor(2), func=np.log2, inverse_func=np.exp2)
    model = load(fitted.fit([[0], [1], [9]], [2, 32, 5]))
    result = model.explain([[0.25]], include=["vectors"])
    (explanation,) = result.explanations
    assert [(each.label, each.target) for each in explanation.neighbors] == [(1, 2), (5, 32)]
    assert explanation.summary == "Predicted 8. The nearest example is row 0."
    for change in ({"value": 4, "steps": [{"name": "exp2", "value": 16}]}, {"steps": [{"name": "exp2", "value": 16}]}):
        reply = asdict(result)
        reply["explanations"][0]["step_back"] |= change
        reply["explanations"][0]["prediction"] = 16
        with pytest.raises(VerificationError, match=r"weighted mean is 3|the step gives 8"):
            kernelglass.verify(reply, model.card)


def test_a_result_without_a_way_back_is_refused(load):
    fitted = TransformedTargetRegressor(SVR(kernel="linear"), func=np.square, inverse_func=np.sqrt)
    with pytest.raises(InvalidInputError, match="cannot be taken back"):
        load(fitted.fit([[1], [2], [3]], [1, 1.5, 2])).predict([[-50]])


def test_attached_targets_are_in_the_users_units(tmp_path):
    prices = (PRICES + 5000).astype(np.float32)
    fitted = TransformedTargetRegressor(KNeighborsRegressor(), transformer=steps.StandardScaler()).fit(ROWS, prices)
    assert kernelglass.publish(fitted, "m", tmp_path, data=ROWS, targets=prices).version == 1
    with pytest.raises(InvalidInputError, match="does not match"):
        kernelglass.publish(fitted, "m", tmp_path, data=ROWS, targets=fitted.regressor_._y)


@pytest.mark.parametrize(
    ("estimator", "named"),
    [
        (TransformedTargetRegressor(SVR(), transformer=PCA()), "transforming the target by .*PCA"),
        (TransformedTargetRegressor(SVR(), func=np.arcsinh, inverse_func=np.sinh), "inverse_func=.*sinh"),
        (TransformedTargetRegressor(SVC()), "no regressor"),
    ],
)
def test_refused_by_name(load, estimator, named):
    with pytest.raises(UnsupportedModelError, match=named):
        load(estimator.fit(ROWS, LABELS))
