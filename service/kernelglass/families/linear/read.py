"""scikit-learn's linear regressors and classifiers."""

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.families.linear.model import LinearModel
from kernelglass.formats.sklearn.fitted import Fitted, shown
from kernelglass.formats.sklearn.readers import Reader


def _classes(**names_by_module: str) -> tuple[str, ...]:
    modules = names_by_module.items()
    return tuple(f"sklearn.linear_model._{module}.{name}" for module, names in modules for name in names.split())


_LOGISTIC = _classes(logistic="LogisticRegression LogisticRegressionCV")
_GENERALIZED = _classes(glm="glm.PoissonRegressor glm.GammaRegressor glm.TweedieRegressor")
CLASSIFIERS = (
    *_LOGISTIC,
    *_classes(
        passive_aggressive="PassiveAggressiveClassifier",
        perceptron="Perceptron",
        ridge="RidgeClassifier RidgeClassifierCV",
        stochastic_gradient="SGDClassifier",
    ),
    "sklearn.svm._classes.LinearSVC",
)
REGRESSORS = (
    *_GENERALIZED,
    *_classes(
        base="LinearRegression",
        bayes="ARDRegression BayesianRidge",
        coordinate_descent="ElasticNet ElasticNetCV Lasso LassoCV "
        "MultiTaskElasticNet MultiTaskElasticNetCV MultiTaskLasso MultiTaskLassoCV",
        huber="HuberRegressor",
        least_angle="Lars LarsCV LassoLars LassoLarsCV LassoLarsIC",
        omp="OrthogonalMatchingPursuit OrthogonalMatchingPursuitCV",
        passive_aggressive="PassiveAggressiveRegressor",
        quantile="QuantileRegressor",
        ridge="Ridge RidgeCV",
        stochastic_gradient="SGDRegressor",
        theil_sen="TheilSenRegressor",
    ),
    "sklearn.svm._classes.LinearSVR",
)
_LINKS_BY_LOSS = {"log": "logistic", "log_loss": "logistic", "modified_huber": "modified_huber"}
_ONE_TARGET = "Fit one model for each target column."


def map_regressor(fitted: Fitted) -> tuple[LinearModel, None]:
    coefficients = _coefficients(fitted)
    if len(coefficients) > 1:
        fitted.refuse("more than one output", _ONE_TARGET)
    link = _generalized_link(fitted) if fitted.class_name in _GENERALIZED else "identity"
    return LinearModel("regression", link, _intercepts(fitted, 1), coefficients), None


def map_classifier(fitted: Fitted) -> tuple[LinearModel, None]:
    coefficients = _coefficients(fitted)
    binarizer = fitted.get("_label_binarizer")
    if binarizer and fitted.child("_label_binarizer", binarizer)["y_type_"] not in ("binary", "multiclass"):
        fitted.refuse("more than one label for a row", _ONE_TARGET)
    if (count := len(fitted.classes())) < 2:
        fitted.refuse("a single class", "Fit it on rows of two or more classes.")
    fitted.expect(len(coefficients) == (count if count > 2 else 1), "coef_")
    intercepts = _intercepts(fitted, len(coefficients))
    return LinearModel("classification", _link(fitted, count), intercepts, coefficients), None


def _coefficients(fitted: Fitted) -> Dense:
    flat = getattr(fitted["coef_"], "ndim", None) == 1
    return fitted.floats("coef_", None)[None] if flat else fitted.floats("coef_", None, None)


def _intercepts(fitted: Fitted, count: int) -> Vector:
    value = fitted["intercept_"]
    if isinstance(value, np.ndarray) and value.size > 1:
        return fitted.floats("intercept_", count)
    return np.full(count, fitted.number("intercept_"))


def _link(fitted: Fitted, class_count: int) -> str:
    if fitted.class_name in _LOGISTIC:
        return "softmax" if _is_multinomial(fitted, class_count) else "logistic"
    if fitted.title != "SGDClassifier":
        return "identity"
    fitted.expect(isinstance(fitted["loss"], str), "loss")
    return _LINKS_BY_LOSS.get(fitted["loss"], "identity")


def _is_multinomial(fitted: Fitted, class_count: int) -> bool:
    """As `predict_proba` decides it in the release that saved the file."""
    if fitted.release >= (1, 8):
        return class_count > 2
    way = fitted.option("multi_class", ("auto", "deprecated", "multinomial", "ovr", "warn"))
    if way not in ("auto", "deprecated"):
        return way == "multinomial"
    fitted.expect(isinstance(fitted["solver"], str), "solver")
    binary_solvers = ("liblinear", "newton-cholesky") if fitted.release < (1, 6) else ("liblinear",)
    return class_count > 2 and fitted["solver"] not in binary_solvers


def _generalized_link(fitted: Fitted) -> str:
    """The fitted link object decides, whatever the parameters were set to afterwards."""
    loss = fitted.get("_base_loss")
    link = fitted["_link_instance"] if loss is None else fitted.child("_base_loss", loss)["link"]
    name = {"IdentityLink": "identity", "LogLink": "log"}.get(fitted.child("link", link).title)
    if name is None or not link.name.startswith("sklearn."):
        fitted.refuse(f"the link {shown(link)}", 'Use "identity" or "log".')
    return name


READERS = dict.fromkeys(CLASSIFIERS, Reader(map_classifier)) | dict.fromkeys(REGRESSORS, Reader(map_regressor))
