"""scikit-learn's feature selectors. Most store scores, and work out from them which columns they keep."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.formats.records import Record
from kernelglass.formats.sklearn.columns import Column, Tracer
from kernelglass.formats.sklearn.fitted import Fitted, shown
from kernelglass.formats.sklearn.steps.importances import coefficients, tree_importances
from kernelglass.formats.sklearn.steps.numeric import Mapped
from kernelglass.inputs.steps.selection import Select

_INPUT_RECORD = ("n_features_in_", "feature_names_in_")
_BY_HAND = "Keep the columns of its get_support() with a ColumnTransformer instead, or use RFE."


def _stored(selector: Fitted, name: str) -> Vector:
    """The attribute in its stored type, since a comparison can come out otherwise in a wider one."""
    values = selector.floats(name, None)
    return values.astype(np.float32) if selector[name].dtype == np.float32 else values


def _scores(selector: Fitted) -> Vector:
    scores = _stored(selector, "scores_")
    return np.where(np.isnan(scores), np.finfo(scores.dtype).min, scores)


def _k_best(selector: Fitted, k: Any) -> Vector:
    """Of equal scores, the later column wins."""
    ranks = np.argsort(np.argsort(_scores(selector), kind="stable"))
    return ranks >= (0 if k == "all" else len(ranks) - k)


def _percentile(selector: Fitted, percent: Any) -> Vector:
    """Of equal scores, the earlier column wins."""
    scores = _scores(selector)
    if percent == 100:
        return np.ones(len(scores), dtype=bool)
    with np.errstate(all="ignore"):
        cut = np.percentile(scores, 100 - percent)
    mask = scores > cut
    room = int(len(scores) * percent / 100) - mask.sum()
    mask[np.flatnonzero(scores == cut)[:room]] = True
    return mask


def _false_positive_rate(selector: Fitted, alpha: Any) -> Vector:
    return _stored(selector, "pvalues_") < alpha


def _family_wise_error(selector: Fitted, alpha: Any) -> Vector:
    p_values = _stored(selector, "pvalues_")
    return p_values < alpha / len(p_values)


def _false_discovery_rate(selector: Fitted, alpha: Any) -> Vector:
    """The Benjamini-Hochberg procedure."""
    p_values = _stored(selector, "pvalues_")
    rising = np.sort(p_values)
    passing = rising <= alpha / len(rising) * np.arange(1, len(rising) + 1)
    return p_values <= rising[passing].max(initial=-1)


_MODES = {
    "k_best": _k_best,
    "percentile": _percentile,
    "fpr": _false_positive_rate,
    "fwe": _family_wise_error,
    "fdr": _false_discovery_rate,
}


def _support(selector: Fitted) -> Vector:
    return selector.floats("support_", None) != 0


def _judge(selector: Fitted) -> Fitted:
    """The estimator whose importances a SelectFromModel goes by."""
    estimator = selector.child("estimator", selector.get("estimator_") or selector["estimator"])
    return estimator.child("estimator", estimator["estimator"]) if estimator.title == "FrozenEstimator" else estimator


def with_record_of_input(selector: Fitted) -> Fitted:
    """A SelectFromModel leaves it to its estimator to count the columns, and at times to name them."""
    judge = _judge(selector)
    known = {name: judge.get(name) for name in _INPUT_RECORD if judge.get(name) is not None}
    return replace(selector, record=Record(selector.class_name, state=known | selector.record.state))


def _from_model(selector: Fitted, width: int, tracer: Tracer) -> Vector:
    estimator, getter = _judge(selector), selector.get("importance_getter", "auto")
    if not isinstance(getter, str) or getter not in ("auto", "coef_", "feature_importances_"):
        selector.refuse(f"importance_getter={shown(getter)}", _BY_HAND)
    selector.expect(estimator.get("n_features_in_", width) == width, "the number of its inputs")
    weights = coefficients(estimator)
    if weights is None:
        weights = tree_importances(estimator, width, tracer)
    if weights is None:
        selector.refuse(f"selecting by {estimator.title}, whose importances are not in the file,", _BY_HAND)
    importances = np.abs(weights) if weights.ndim == 1 else np.linalg.norm(weights, selector["norm_order"], axis=0)
    mask = ~(importances < _threshold(selector, estimator, importances))
    most = selector.get("max_features_", selector["max_features"])
    if most is not None:
        if not isinstance(most, int):
            selector.refuse(f"max_features={shown(most)}", "Give a number.")
        mask[np.argsort(-importances, kind="stable")[most:]] = False
    return mask


def _threshold(selector: Fitted, estimator: Fitted, importances: Vector) -> Any:
    threshold = selector["threshold"]
    if threshold is None:
        threshold = 1e-5 if _has_l1_penalty(estimator) else "mean"
    if not isinstance(threshold, str):
        return float(threshold)
    factor, _, statistic = threshold.rpartition("*")
    selector.expect(statistic.strip() in ("mean", "median"), "threshold")
    return float(factor or 1) * (np.mean(importances) if statistic.strip() == "mean" else np.median(importances))


def _has_l1_penalty(estimator: Fitted) -> bool:
    """Releases differ on this. A wrong guess keeps the same columns or another number of them, which is refused."""
    if estimator.get("penalty") == "l1" or "Lasso" in estimator.title:
        return True
    ratio = estimator.get("l1_ratio_" if estimator.title.endswith("CV") else "l1_ratio")
    if estimator.title.startswith("LogisticRegression"):
        by_ratio = estimator.release >= (1, 8)
    else:
        by_ratio = estimator.title in ("ElasticNet", "ElasticNetCV") and estimator.release >= (1, 2)
    return by_ratio and bool(np.allclose(np.array(ratio, dtype=float), 1))


_MASKS: dict[str, Callable[[Fitted], Vector]] = {
    "_rfe.RFE": _support,
    "_rfe.RFECV": _support,
    "_sequential.SequentialFeatureSelector": _support,
    "_univariate_selection.GenericUnivariateSelect": lambda s: _MODES[s.option("mode", _MODES)](s, s["param"]),
    "_univariate_selection.SelectFdr": lambda s: _false_discovery_rate(s, s.number("alpha")),
    "_univariate_selection.SelectFpr": lambda s: _false_positive_rate(s, s.number("alpha")),
    "_univariate_selection.SelectFwe": lambda s: _family_wise_error(s, s.number("alpha")),
    "_univariate_selection.SelectKBest": lambda s: _k_best(s, s["k"]),
    "_univariate_selection.SelectPercentile": lambda s: _percentile(s, s["percentile"]),
    "_variance_threshold.VarianceThreshold": lambda s: _stored(s, "variances_") > s.number("threshold"),
}
_PACKAGE = "sklearn.feature_selection."
FROM_MODEL = f"{_PACKAGE}_from_model.SelectFromModel"
SELECTORS = (FROM_MODEL, *(_PACKAGE + name for name in _MASKS))


def select(selector: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    if selector.class_name == FROM_MODEL:
        mask = _from_model(selector, len(columns), tracer)
    else:
        mask = _MASKS[selector.class_name.removeprefix(_PACKAGE)](selector)
    selector.expect(mask.shape == (len(columns),), "its choice of columns")
    is_term = np.array([column.owner >= 0 and tracer.uses[column.owner].as_text for column in columns])
    kept = np.flatnonzero(mask)
    return Select(len(columns), kept, np.flatnonzero(~mask & ~is_term)), [columns[j] for j in kept.tolist()]
